package resource

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// isHostAnnotation reports whether kpt sets an annotation for the time of a run.
func isHostAnnotation(key string) bool {
	return strings.HasPrefix(key, "internal.config.kubernetes.io/") ||
		key == "config.kubernetes.io/path" || key == "config.kubernetes.io/index" || key == "config.k8s.io/id"
}

// ConfineHostAnnotations removes kpt's annotations from everywhere in an edited
// item but its own metadata.annotations.
//
// kpt adds annotations to each item, and removes them after the run. With
// "annotations: &a" on the object and "annotations: *a" on its pod template, they
// show up in the template too. That is harmless while the alias stays. But adding
// the record to the anchor turns the alias into a copy, which kpt does not clean.
func ConfineHostAnnotations(item *yamledit.Node) *yamledit.Node {
	cleaned := WithoutHostAnnotations(item, item)
	if cleaned == item {
		return item
	}
	return cleaned.With("metadata", cleaned.Get("metadata").With("annotations", item.Get("metadata").Get("annotations")))
}

// WithoutHostAnnotations returns a part of an item without the annotations that kpt has added to that item.
func WithoutHostAnnotations(part, item *yamledit.Node) *yamledit.Node {
	var added []*yamledit.Node
	for key, value := range item.Get("metadata").Get("annotations").Fields() {
		if isHostAnnotation(key) {
			added = append(added, value)
		}
	}
	if added == nil {
		return part
	}
	return without(part, added)
}

// without returns n without the map entries, at any depth, that have one of the
// given nodes as their value. An alias shares its anchor's nodes, so this finds
// the entries that came through one, and none that the author wrote.
func without(n *yamledit.Node, values []*yamledit.Node) *yamledit.Node {
	out := n
	for key, value := range n.Fields() {
		if slices.Contains(values, value) {
			out = out.With(key, nil)
		} else if cleaned := without(value, values); cleaned != value {
			if key == "annotations" && cleaned.Len() == 0 {
				cleaned = nil // kpt made this map, as under "metadata: *a".
			}
			out = out.With(key, cleaned)
		}
	}
	var items []*yamledit.Node
	for i, item := range n.Items() {
		if cleaned := without(item, values); cleaned != item {
			if items == nil {
				items = slices.Clone(n.Items())
			}
			items[i] = cleaned
		}
	}
	if items != nil {
		return n.WithItems(items)
	}
	return out
}
