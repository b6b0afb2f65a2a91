// Package patch expresses berth's edits with kustomize's built-in transformers,
// for the tools that run no plugin.
//
// The transformers are stored, so they may meet manifests that have changed since.
// That must do no harm:
//
//   - An image is set by an ImageTagTransformer whose name matches one exact
//     reference, such as `nginx:1\.27$`. If the tag changes, it matches nothing.
//   - Any other edit is a JSON patch. It first tests the value that it replaces, and
//     that each list index on its path still leads to the same element. If
//     either has changed, the build fails.
package patch

import (
	"cmp"
	"slices"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Change is a resource and the edits to make in it. The functions of this package
// need one for every resource in a build, even without edits, to leave those alone.
type Change struct {
	Resource *resource.Resource
	Edits    []Edit
	// FirstName and FirstNamespace are those in the resource's file, if kustomize
	// has changed them since. A patch's target matches them as well.
	FirstName, FirstNamespace string
	// Variants are the same resource in other builds that use the same transformers.
	// The edits must be right for those too.
	Variants []*resource.Resource
	// Unprinted says that kustomize drops the resource afterwards. The transformers must not
	// fail on it, but what becomes of its images does not matter.
	Unprinted bool
}

// Edit is one difference between a resource and what it should become.
type Edit struct {
	// At is the place in the resource. Its Node is the value before the edit.
	At *fieldpath.Path
	// Value is the new value, or nil to remove the field.
	Value *yamledit.Node
	// Appends says that At is a list, and Value is a new last element for it.
	Appends bool

	place *place
	// overrides says that the digest in the old value is an earlier transformer's: see Overriding.
	overrides bool
}

// Refusal is an edit that the transformers leave out.
type Refusal struct {
	// Change is the index of the edit's Change.
	Change int
	Edit   Edit
	// Reason completes the sentence "The edit is withheld, because".
	Reason string
}

// String returns a text that two edits share only if they do the same to the same
// value in the same place.
func (e Edit) String() string {
	at := e.At.String() + " " + e.place.pointer()
	if e.Appends {
		return at + " += " + e.Value.JSON()
	}
	return at + ": " + e.At.Node.JSON() + " -> " + e.Value.JSON()
}

// WithoutRecord returns an edited resource with the record that it had before the
// edits, which usually is none.
func WithoutRecord(before, after *yamledit.Node) *yamledit.Node {
	old := before.Get("metadata").Get("annotations")
	meta := after.Get("metadata")
	annotations := meta.Get("annotations").With(record.Annotation, old.Get(record.Annotation))
	if annotations == meta.Get("annotations") {
		return after
	}
	if annotations.Len() == 0 && old.Len() == 0 {
		annotations = old
	}
	return after.With("metadata", meta.With("annotations", annotations))
}

// Diff returns the edits that turn one resource into another.
func Diff(before, after *yamledit.Node) []Edit {
	return diff(nil, &place{at: fieldpath.Root(before), after: after})
}

func diff(edits []Edit, p *place) []Edit {
	before, after := p.at.Node, p.after
	old, items := before.Items(), after.Items()
	switch {
	case yamledit.Equal(before, after):
	// During a build kustomize keeps its own annotations in every resource that it
	// patches. So that map is always there, and must be edited key by key.
	case before.Kind() == yamledit.Mapping && after.Kind() == yamledit.Mapping, p.isAnnotations():
		for key := range before.Fields() {
			edits = diff(edits, p.field(key))
		}
		for key := range after.Fields() {
			if before.Get(key) == nil {
				edits = diff(edits, p.field(key))
			}
		}
	case len(old) > 0 && len(old) == len(items):
		for _, item := range p.items() {
			edits = diff(edits, item)
		}
	case before.Kind() == yamledit.Sequence && len(items) > len(old) && slices.EqualFunc(old, items[:len(old)], yamledit.Equal):
		for _, item := range items[len(old):] {
			edits = append(edits, Edit{At: p.at, Value: item, Appends: true, place: p})
		}
	default:
		edits = append(edits, Edit{At: p.at, Value: after, place: p})
	}
	return edits
}

// Result returns the resource with the edits made.
func (c Change) Result() *yamledit.Node {
	root := c.Resource.Node
	for _, e := range c.Edits {
		root = e.place.update(root, func(old *yamledit.Node) *yamledit.Node {
			if e.Appends {
				return old.WithItems(append(old.Items(), e.Value))
			}
			return e.Value
		})
	}
	return root
}

func (c Change) firstName() string { return cmp.Or(c.FirstName, c.Resource.Name) }

func (c Change) firstNamespace() string {
	return cmp.Or(c.FirstNamespace, c.Resource.EffectiveNamespace())
}

// builds returns the resource and its variants.
func (c Change) builds() []*resource.Resource {
	return append([]*resource.Resource{c.Resource}, c.Variants...)
}
