package patch

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Overriding returns the change for a resource in which earlier transformers have pinned images.
// authored is the resource without their edits.
//
// Each such image gets an edit, even if it has the right digest already, and its retag takes any
// digest. So the result stays the same when the earlier pin moves or goes.
func (c Change) Overriding(authored *yamledit.Node) Change {
	if c.Resource.Node == authored {
		return c // This saves a search through each large resource that has no edits.
	}
	c.Edits = slices.Clone(c.Edits)
	original := fieldpath.NewEditor(authored)
	for _, field := range findImageFields(c.Resource.Node, c.Resource.Kind).fields {
		at := field.place.at
		if !wasPinned(original.Get(at), field.value) {
			continue
		}
		i := slices.IndexFunc(c.Edits, func(e Edit) bool { return field.place.isWithin(e.place) })
		if i < 0 {
			c.Edits = append(c.Edits, Edit{At: at, Value: at.Node, place: field.place, overrides: true})
		} else if c.Edits[i].At.Equal(at) {
			c.Edits[i].overrides = true
		}
	}
	return c
}

// wasPinned reports whether a transformer has given an image its digest. An image without a tag
// does not count, since its retag would also take the pins of other tags.
func wasPinned(authored *yamledit.Node, image string) bool {
	if !authored.IsString() || imageref.Split(authored.Text()).Digest != "" {
		return false
	}
	ref := imageref.Split(image)
	return ref.Digest != "" && ref.Tag != ""
}

func withoutDigest(reference string) string {
	name, _, _ := strings.Cut(reference, "@")
	return name
}

// changesNothing reports whether an edit only holds a value where it is. No patch can do that.
func (e Edit) changesNothing() bool { return e.overrides && yamledit.Equal(e.At.Node, e.Value) }
