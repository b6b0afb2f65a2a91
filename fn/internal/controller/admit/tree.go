package admit

// This file reads and edits the YAML tree of an object. A tree is immutable, so each edit returns a
// new one. A place is a *fieldpath.Path: the way from the root to a field, with the field's Node,
// which is nil if the field does not exist.

import (
	"strings"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// follow goes down from a place, key by key. The fields need not exist.
func follow(at *fieldpath.Path, keys ...string) *fieldpath.Path {
	for _, key := range keys {
		at = at.Key(key)
	}
	return at
}

// recordAt returns the place of the annotation that lists berth's edits.
func recordAt(object *yamledit.Node) *fieldpath.Path { return annotationAt(object, record.Annotation) }

func annotationAt(object *yamledit.Node, key string) *fieldpath.Path {
	return follow(fieldpath.Root(object), "metadata", "annotations", key)
}

// withAnnotation returns an object with an annotation, or without it if value is empty.
func withAnnotation(object *yamledit.Node, key, value string) *yamledit.Node {
	at := annotationAt(object, key)
	switch {
	case fieldpath.Text(at.Node) == value:
		return object
	case value == "":
		return withField(object, at, nil)
	}
	return withField(object, at, yamledit.String(value))
}

// withField returns an object with a new value at a place, or without the field if value is nil.
func withField(object *yamledit.Node, at *fieldpath.Path, value *yamledit.Node) *yamledit.Node {
	editor := fieldpath.NewEditor(object)
	editor.Set(at, value)
	object, _ = editor.Done() // Done fails only for a place inside a string, and this package edits none.
	return object
}

// counterpart translates a place from one tree to another. at lies at or below from, and the result
// lies in the same way at or below to. For example, from a Deployment to a Pod:
//
//	from    spec.template.spec
//	at      spec.template.spec.containers[name=web].image
//	to      spec
//	result  spec.containers[name=web].image
//
// The fields on the way need not exist below to. If a list element is missing there, the result is nil.
func counterpart(at, from, to *fieldpath.Path) *fieldpath.Path {
	if at.Equal(from) {
		return to
	}
	// If the path cannot be parsed or leads nowhere, the search goes on through the parent.
	relative, err := fieldpath.Parse(strings.TrimPrefix(at.String(), from.String()+"."))
	if err == nil {
		found := relative.Find(to, nil)
		if len(found) == 1 {
			return found[0]
		}
	}

	// The place does not exist in the other tree. A field of a map can be added there, but an
	// element of a list cannot.
	isField := at.Parent() != nil && at.Parent().Key(at.Field()).Equal(at)
	if !isField {
		return nil
	}
	parent := counterpart(at.Parent(), from, to)
	if parent == nil {
		return nil
	}
	return parent.Key(at.Field())
}
