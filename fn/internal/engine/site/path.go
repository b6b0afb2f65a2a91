package site

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// placesOf returns the places that a pattern leads to. It silently passes over a value that has the
// wrong YAML kind for the pattern, whereas search.expectAll lists such a value as invalid.
func placesOf(p fieldpath.Pattern, from *fieldpath.Path) []*fieldpath.Path { return p.Find(from, nil) }

// Texts returns the scalars that a pattern leads to. The zero pattern leads to none.
func Texts(p fieldpath.Pattern, from *fieldpath.Path) []string {
	if p.IsZero() {
		return nil
	}
	var texts []string
	for _, at := range placesOf(p, from) {
		texts = append(texts, fieldpath.Text(at.Node))
	}
	return texts
}

// textOf returns the scalar in a field of a map. It returns "" for null and for anything else.
func textOf(n *yamledit.Node, key string) string { return fieldpath.Text(n.Get(key)) }

// encloses reports whether inner is outer, or lies below it.
func encloses(outer, inner *fieldpath.Path) bool {
	for ; inner != nil; inner = inner.Parent() {
		// Comparing the nodes is quick, and rules out nearly every place.
		if inner.Node == outer.Node && inner.Equal(outer) {
			return true
		}
	}
	return false
}

// samePlaceIn returns the place in a document that has the same path as a place from another parse
// of the same text. It reports false if that place lies outside the document.
func samePlaceIn(doc, at *fieldpath.Path) (*fieldpath.Path, bool) {
	if at == nil {
		return nil, false
	}
	if at.Equal(doc) {
		return doc, true
	}
	parent, ok := samePlaceIn(doc, at.Parent())
	if !ok {
		return nil, false
	}
	// The last step of the path leads to a field, to an element of a list or to a document.
	innerDocs, _ := parent.Documents() // Text past a limit has no places.
	children := slices.Concat([]*fieldpath.Path{parent.Key(at.Field())}, parent.Items(), innerDocs)
	i := slices.IndexFunc(children, at.Equal)
	if i < 0 {
		return nil, false
	}
	return children[i], true
}

// relative returns a path as seen from a base that it starts with. Seen from data.pod[doc=0], the
// path data.pod[doc=0].spec.image is spec.image.
func relative(path, base string) string {
	return strings.TrimPrefix(strings.TrimPrefix(path, base), ".")
}

// wholePath returns the path of a field in an inferred description, as seen from the resource.
// partAt is Part.At of the part that has the field, or nil for a field of the resource itself.
// In an inferred description, Part.At has at most one path.
func wholePath(partAt []fieldpath.Pattern, field fieldpath.Pattern) string {
	if partAt == nil {
		return field.String()
	}
	return partAt[0].String() + "." + field.String()
}
