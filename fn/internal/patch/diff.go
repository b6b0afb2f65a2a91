package patch

import (
	"slices"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Diff returns the edits that turn one resource into another.
func Diff(before, after *yamledit.Node) []Edit {
	return appendDiff(nil, rootPlace(before, after))
}

// appendDiff appends the edits at and below a place.
func appendDiff(edits []Edit, p *place) []Edit {
	before, after := p.at.Node, p.after
	if yamledit.Equal(before, after) {
		return edits
	}
	// During a build kustomize keeps its own annotations in every resource that it
	// patches. So that map is always there, and must be edited key by key.
	if areBoth(yamledit.Mapping, before, after) || p.isAnnotations() {
		return appendFieldDiffs(edits, p)
	}
	if areBoth(yamledit.Sequence, before, after) && before.Len() == after.Len() {
		for _, item := range p.items() {
			edits = appendDiff(edits, item)
		}
		return edits
	}
	if areBoth(yamledit.Sequence, before, after) && startsWith(after.Items(), before.Items()) {
		for _, added := range after.Items()[before.Len():] {
			edits = append(edits, Edit{At: p.at, Value: added, Appends: true, place: p})
		}
		return edits
	}
	return append(edits, Edit{At: p.at, Value: after, place: p})
}

// appendFieldDiffs appends the edits of a map's old keys, and then those that add its new ones.
func appendFieldDiffs(edits []Edit, p *place) []Edit {
	before := p.at.Node
	for key := range before.Fields() {
		edits = appendDiff(edits, p.field(key))
	}
	for key := range p.after.Fields() {
		if before.Get(key) == nil {
			edits = appendDiff(edits, p.field(key))
		}
	}
	return edits
}

func areBoth(kind yamledit.Kind, a, b *yamledit.Node) bool {
	return a.Kind() == kind && b.Kind() == kind
}

func startsWith(items, prefix []*yamledit.Node) bool {
	return len(items) >= len(prefix) && slices.EqualFunc(items[:len(prefix)], prefix, yamledit.Equal)
}
