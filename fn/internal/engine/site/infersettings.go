package site

import (
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file decides which settings of an inferred description berth may write. A schema shows that
// a field exists, but not whether it is in use, or what it inherits while it is empty.
//
// A part is a piece of a custom resource that has settings of its own, such as spec.runner.

// nestParts makes the nearest enclosing part with pod settings the parent of each part. The
// part at spec.runner.initContainers[0] then shares the tolerations at spec.runner.
func (s *search) nestParts() {
	// podAt holds, for each path, the first pod there that has a field for a pod setting.
	podAt := map[string]*Pod{}
	for p := range s.podFields {
		path := p.At.String()
		if podAt[path] == nil {
			podAt[path] = p
		}
	}
	for _, p := range s.Pods {
		// A part that is known to inherit the resource's settings keeps the resource as its parent.
		if !p.isPart() || p.Spec.Fallback {
			continue
		}
		for at := p.At; at != s.At; at = at.Parent() {
			outer := podAt[at.String()]
			if outer != nil && outer != p {
				p.Parent = outer
				break
			}
		}
	}
}

// restrictPullPolicies withholds the pull policies of the parts that are switched off, and removes
// the fields that cannot be written.
func (s *search) restrictPullPolicies() {
	for _, c := range s.Containers {
		field := &c.PullPolicy
		if !field.isSupported() {
			continue
		}
		if s.isSwitchedOff(field.At) {
			field.Withheld = errSwitchedOff
		} else if !canTake(field.At, config.PullPolicy) {
			field.At = nil
		}
	}
}

// restrictPodSettings removes the fields that cannot be written or whose part is switched off, and
// withholds the empty ones that may inherit a value.
func (s *search) restrictPodSettings() {
	for _, setting := range config.PodSettings {
		for _, p := range s.Pods {
			field := p.Fields.Of(setting.Name)
			if !field.isSupported() {
				continue
			}
			if s.isSwitchedOff(field.At) || !canTake(field.At, setting.Name) {
				field.At = nil
			} else if !field.hasEntries() && p.mayInherit(setting.Name) {
				field.Withheld = errMayInherit
			}
		}
	}
}

// mayInherit reports whether writing a setting to a part could hide what the author gave a pod
// around it. Writing spec.worker.podSpec.tolerations could hide spec.podSpec.tolerations. If berth
// has to create spec.worker.podSpec for it, that could hide all of spec.podSpec.
func (p *Pod) mayInherit(setting config.Setting) bool {
	// With Fallback the inheritance is known, and berth copies the inherited entries.
	// Only a part has a Parent, so Spec is not nil.
	if p.Parent == nil || p.Spec.Fallback {
		return false
	}
	// created is the outermost field that berth would have to create. The loop ends at the root at
	// the latest, which is always set.
	created := p.Fields.Of(setting).At
	for !created.Parent().IsSet() {
		created = created.Parent()
	}
	for outer := p.Parent; outer != nil; outer = outer.Parent {
		outerField := outer.Fields.Of(setting).At
		for at := outerField; at != nil && at != outer.At; at = at.Parent() {
			couldBeHidden := at == outerField || at.Field() == created.Field()
			if couldBeHidden && at.Node.Len() > 0 {
				return true
			}
		}
	}
	return false
}

// offSwitches are the fields that switch a part off.
var offSwitches = []struct{ key, value string }{
	{key: "enabled", value: "false"},
	{key: "enable", value: "false"},
	{key: "disabled", value: "true"},
	{key: "disable", value: "true"},
}

// isSwitchedOff reports whether a place lies in a map with enabled: false, or the like.
func (s *search) isSwitchedOff(at *fieldpath.Path) bool {
	for ; at != s.At; at = at.Parent() {
		for _, off := range offSwitches {
			if strings.EqualFold(at.Node.Get(off.key).Text(), off.value) {
				return true
			}
		}
	}
	return false
}

// canTake reports whether what stands at a place, and on the way to it, has the YAML kind that a
// setting needs.
func canTake(at *fieldpath.Path, setting config.Setting) bool {
	var kind yamledit.Kind
	switch setting.Shape() {
	case config.Scalar:
		kind = yamledit.Scalar
	case config.ListEntry:
		kind = yamledit.Sequence
	case config.MapEntry:
		kind = yamledit.Mapping
	}
	obstacle, _ := fieldpath.CanCreate(at, kind)
	return obstacle == nil
}
