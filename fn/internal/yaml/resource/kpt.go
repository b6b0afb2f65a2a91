package resource

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// The annotations that kpt, as the host of a function, sets for the time of a run. It sets both
// the present ones and the legacy ones.
const (
	internalPrefix = "internal.config.kubernetes.io/"
	internalPath   = internalPrefix + "path"
	internalIndex  = internalPrefix + "index"
	legacyPath     = "config.kubernetes.io/path"
	legacyIndex    = "config.kubernetes.io/index"
	legacyID       = "config.k8s.io/id"
)

func isHostAnnotation(key string) bool {
	return strings.HasPrefix(key, internalPrefix) || key == legacyPath || key == legacyIndex || key == legacyID
}

// originInKpt returns the place that kpt's annotations give, or zero if there are none.
func originInKpt(annotations Strings) Origin {
	file := cmp.Or(annotations.Get(internalPath), annotations.Get(legacyPath))
	if file == "" {
		return Origin{}
	}
	// A missing or malformed index counts as 0.
	index, _ := strconv.Atoi(cmp.Or(annotations.Get(internalIndex), annotations.Get(legacyIndex)))
	return Origin{File: file, Index: index}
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
	own := item.Get("metadata").Get("annotations")
	metadata := cleaned.Get("metadata").With("annotations", own)
	return cleaned.With("metadata", metadata)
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
	if n.Kind() == yamledit.Sequence {
		return listWithout(n, values)
	}
	out := n
	for key, value := range n.Fields() {
		if slices.Contains(values, value) {
			out = out.With(key, nil)
			continue
		}
		cleaned := without(value, values)
		if cleaned == value {
			continue
		}
		if key == "annotations" && cleaned.Len() == 0 {
			cleaned = nil // kpt made this map, as under "metadata: *a".
		}
		out = out.With(key, cleaned)
	}
	return out
}

// listWithout is without for a list, which it copies only if an element changes.
func listWithout(list *yamledit.Node, values []*yamledit.Node) *yamledit.Node {
	var items []*yamledit.Node
	for i, item := range list.Items() {
		cleaned := without(item, values)
		if cleaned == item {
			continue
		}
		if items == nil {
			items = slices.Clone(list.Items())
		}
		items[i] = cleaned
	}
	if items == nil {
		return list
	}
	return list.WithItems(items)
}
