package crd

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// The steps of a path that lead to each element of a list, and to each value of a map.
const (
	everyItem = "[]"
	everyKey  = "*"
)

// place is where an object stands in a resource. It refers to the objects on the way there by
// their depth, which is the number of steps that lead to them.
//
// Take spec.api.template.spec, where template only groups fields and the last spec requires
// containers. The part is api, at depth 2. berth could create spec.api.template, but not a valid
// spec in it, so for a field of that spec the depth that must exist is 4.
type place struct {
	// steps are in the syntax of fieldpath.Parse, such as spec, pools and [].
	steps []string
	// key is the last key on the way: pools, for spec.pools[].
	key string
	// partDepth is the depth of the nearest object that does more than group fields, and partName
	// is its key. Both are zero if that object is the resource as a whole.
	partDepth int
	partName  string
	// mustExistDepth is the depth of the nearest object that berth must not create. That is the
	// part, or an object within it.
	mustExistDepth int
	// immutable says that a validation forbids any change to the object, or to one around it.
	immutable bool
}

// groupingKeys are the keys, in lower case, of objects that only group fields, so that berth may
// create them. Any other object may be a component that an operator starts as soon as it is there.
var groupingKeys = []string{
	"spec", "template", "override", "overrides", "overlay", "unsupported", "deployment", "statefulset", "container",
	"pod", "podspec", "podtemplate", "podtemplatespec", "podconfig", "podoptions", "podpolicy",
	"scheduling", "podscheduling", "schedulingconfig", "placement", "nodeplacement", "podplacement", "affinity",
}

func (p place) depth() int { return len(p.steps) }

func (p place) isRoot() bool { return p.depth() == 0 }

// isSpec reports whether the place is the resource's own spec.
func (p place) isSpec() bool { return p.depth() == 1 && p.steps[0] == "spec" }

// pathTo returns the path of the object at some depth on the way to the place.
func (p place) pathTo(depth int) string { return joinSteps(p.steps[:depth]) }

func (p place) withStep(step string) place {
	p.steps = append(slices.Clip(p.steps), step)
	return p
}

// mustExist returns the place with its own object as one that berth must not create.
func (p place) mustExist() place {
	p.mustExistDepth = p.depth()
	return p
}

// asPart returns the place with its own object as the part.
func (p place) asPart() place {
	p.partDepth = p.depth()
	p.partName = p.key
	return p.mustExist()
}

// enterElements returns the place of the elements of a list or a map, each of which is a part.
// step is everyItem or everyKey.
func (p place) enterElements(step string) place { return p.withStep(step).asPart() }

// enterField returns the place of a field of o, which stands at p.
func (p place) enterField(o object, key string, field schema) place {
	p = p.forField(o, key).withStep(stepTo(key))
	p.key = key
	switch {
	case p.isSpec():
		return p
	case key == "image":
		// An operator may take an image object without a name for an empty name.
		return p.mustExist()
	case !onlyGroupsFields(o, key, field):
		return p.asPart()
	case isHarmfulToCreate(o, key, field):
		return p.mustExist()
	}
	return p
}

// onlyGroupsFields reports whether a field of o is an object whose presence means nothing.
func onlyGroupsFields(o object, key string, field schema) bool {
	if !slices.Contains(groupingKeys, strings.ToLower(key)) {
		return false
	}
	hasSwitch := field.hasFields("enabled") || field.hasFields("enable")
	return !hasSwitch && !o.offersChoiceOfWorkload(key)
}

// isHarmfulToCreate reports whether creating a field of o would drop its default, or could break
// a validation.
func isHarmfulToCreate(o object, key string, field schema) bool {
	hasDefault := field.Get("default").Len() > 0
	isValidated := field.Get("oneOf") != nil || field.validations() != nil
	return hasDefault || isValidated || o.validatesPresenceOf(key)
}

// forField returns the place of o, which stands at p, for the purpose of writing one of its
// fields. If o requires other fields, berth could not create a valid one, so it must exist.
func (p place) forField(o object, key string) place {
	if p.isSpec() || o.requiresOnly(key) {
		return p
	}
	return p.mustExist()
}

// stepTo returns the step that leads to a key, such as image or ["a.b"]. Given several keys, which
// must need no quotes, it returns a step to any of them: {initContainers,containers}.
func stepTo(keys ...string) string {
	if len(keys) > 1 {
		return "{" + strings.Join(keys, ",") + "}"
	}
	return fieldpath.Root(nil).Key(keys[0]).String()
}

// joinSteps returns the path that takes some steps, such as spec.pools[].image.
func joinSteps(steps []string) string {
	var path strings.Builder
	for _, step := range steps {
		if path.Len() > 0 && step[0] != '[' {
			path.WriteByte('.')
		}
		path.WriteString(step)
	}
	return path.String()
}

// parsePath compiles what joinSteps has written, which cannot fail.
func parsePath(path string) fieldpath.Pattern {
	pattern, _ := fieldpath.Parse(path)
	return pattern
}
