package patch

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Overriding returns the change for a resource in which earlier transformers have pinned images.
// authored is the resource without their edits.
//
// Each such image gets an edit, even if it has the right digest already, and its retag takes any
// digest. So the result stays the same when the earlier pin moves or goes.
func (c Change) Overriding(authored *yamledit.Node) Change {
	c.Edits = slices.Clone(c.Edits)
	original := fieldpath.NewEditor(authored)
	root := &place{at: fieldpath.Root(c.Resource.Node), after: c.Resource.Node}
	new(images).walk(root, imageField{}, c.Resource.Kind, func(f *imageField) {
		before := original.Get(f.place.at)
		// Without a tag in its name, the retag would also take the pins of other tags.
		pinned := imageref.Split(f.value)
		if pinned.Digest == "" || pinned.Tag == "" || !before.IsString() || imageref.Split(before.Text()).Digest != "" {
			return
		}
		i := slices.IndexFunc(c.Edits, func(e Edit) bool { return strings.HasPrefix(f.place.pointer()+"/", e.place.pointer()+"/") })
		if i < 0 {
			c.Edits = append(c.Edits, Edit{At: f.place.at, Value: f.place.at.Node, place: f.place, overrides: true})
		} else if c.Edits[i].At.Equal(f.place.at) {
			c.Edits[i].overrides = true
		}
	})
	return c
}

func withoutDigest(reference string) string {
	name, _, _ := strings.Cut(reference, "@")
	return name
}

// changesNothing reports whether an edit only holds a value where it is. No patch can do that.
func (e Edit) changesNothing() bool { return e.overrides && yamledit.Equal(e.At.Node, e.Value) }
