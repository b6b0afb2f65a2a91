package compile

import (
	"bytes"
	"maps"
	"slices"

	"berth.fn/berth/fn/internal/core/patch"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// build is one deployment of a unit.
type build struct {
	unit *unit
	// given is the build without any generated file, and so defines the right result.
	given *kustomize.Result
	// result is what kustomize would print for that, once it is needed.
	result []*resource.Resource
	// last is the latest view.
	last *view
	// changes has an entry for each resource of the view that the unit was planned on.
	changes []plannedChange
}

// view is a build with the files that the included units have at one moment.
type view struct {
	overlay kustomize.Overlay
	input   *kustomize.Result
	// want is what the policy makes of the input, without any change to the record.
	want []*yamledit.Node
	// authored has each resource of the input without the edits of the included units. It is
	// nil unless there are such edits, and the unit can override them.
	authored []*yamledit.Node
	err      error
}

// look returns the present view. It runs kustomize only if the files have changed.
func (b *build) look() *view {
	u := b.unit
	own := u.bare
	if u.stored == nil {
		own = u.overlay
	}
	overlay := u.surroundings(own)
	if b.last != nil && maps.EqualFunc(b.last.overlay, overlay, bytes.Equal) {
		return b.last
	}
	v := &view{overlay: overlay, input: b.given, want: slices.Clone(b.given.File.Nodes())}
	if b.last = v; b.hasEditsInInput() {
		if v.input, v.err = b.given.Rebuild(overlay); v.err != nil {
			return v
		}
		switch {
		case u.hasLastWord():
			b.override(v)
		case u.stored == nil:
			// Nothing runs after this build, so nothing corrects an edit by its record.
			v.want, v.err = u.Run(withoutRecords(v.input.File.Resources))
		default:
			v.want, v.err = u.Run(v.input.File.Resources)
		}
		if v.err != nil {
			return v
		}
	}
	for i, r := range v.input.File.Resources {
		v.want[i] = patch.WithoutRecord(r.Node, v.want[i])
	}
	return v
}

// changes returns what turns the input into what the policy wants.
func (v *view) changes() []patch.Change {
	changes := v.input.Changes(v.want)
	for i, authored := range v.authored {
		changes[i] = changes[i].Overriding(authored)
	}
	return append(changes, v.input.Unprinted()...)
}

// hasEditsInInput reports whether berth's files make the input differ from the given one.
func (b *build) hasEditsInInput() bool {
	u := b.unit
	replaced := map[string]bool{u.path: true}
	for _, inner := range u.includes {
		if replaced[inner.path] = inner.isCompiled(); inner.isCompiled() && (inner.content != nil || inner.Loose != nil) {
			return true
		}
	}
	return u.Loose != nil || slices.ContainsFunc(b.given.Compiled, func(dir string) bool { return !replaced[dir] })
}

// edited returns the input with the edits that are on.
func (b *build) edited() []*yamledit.Node {
	var nodes []*yamledit.Node
	for _, c := range b.changes {
		if !c.Unprinted {
			nodes = append(nodes, c.current().Result())
		}
	}
	return nodes
}

// deployed returns the resources as they reach the cluster. A generated name keeps
// the hash of the unedited resource, since the right one would take another build.
func (b *build) deployed() ([]*resource.Resource, error) {
	v := b.look()
	if v.err != nil {
		return nil, v.err
	}
	if v.input.RunsBerth() {
		return v.input.Output(v.want)
	}
	resources := slices.Clone(v.input.File.Resources)
	for i, n := range b.edited() {
		resources[i] = resources[i].As(n)
	}
	return resources, nil
}

// difference is a field that is not as it should be. field is empty if a whole
// resource is missing or unexpected.
type difference struct {
	resource *resource.Resource
	field    string
	value    string
}

// place leaves out the name of a whole resource, which a chart may make up as well.
func (d difference) place() string {
	if d.field == "" {
		return d.resource.Kind
	}
	return d.resource.String() + " " + d.field
}

// differences compares two outputs of kustomize, apart from their records.
func differences(got, want []*resource.Resource) []difference {
	wanted := map[string]*resource.Resource{}
	for _, r := range want {
		wanted[idOf(r)] = r
	}
	var found []difference
	for _, r := range got {
		other := wanted[idOf(r)]
		if delete(wanted, idOf(r)); other == nil {
			found = append(found, difference{resource: r})
			continue
		}
		for _, e := range patch.Diff(r.Node, patch.WithoutRecord(r.Node, other.Node)) {
			found = append(found, difference{r, e.At.String(), e.Value.JSON()})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		found = append(found, difference{resource: wanted[key]})
	}
	return found
}
