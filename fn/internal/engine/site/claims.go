package site

import (
	"slices"

	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// claims is the set of places that the steps of a search have dealt with. A step claims a place so
// that later steps leave it alone. Without that, the image of a container would be pinned by one
// step, and reported as uncovered by another.
//
// A claim holds for a whole string or map. So a step that claims a string with several images must
// deal with all of them.
//
// The key is the node at the place. A YAML alias puts one node in several places, so each node has
// a list of paths.
type claims map[*yamledit.Node][]*fieldpath.Path

// add claims a place. It does nothing if the place is claimed already.
func (c claims) add(at *fieldpath.Path) {
	if !c.has(at) {
		c[at.Node] = append(c[at.Node], at)
	}
}

// remove leaves a place to the later steps again.
func (c claims) remove(at *fieldpath.Path) {
	c[at.Node] = slices.DeleteFunc(c[at.Node], at.Equal)
}

// has reports whether this very place is claimed. That test is enough for a step that walks down
// from the root, and turns back at each claimed place.
func (c claims) has(at *fieldpath.Path) bool {
	return slices.ContainsFunc(c[at.Node], at.Equal)
}

// hasAtOrAbove reports whether a place is claimed, or any map or list that it lies in. It is the
// test for a step that goes straight to a place, such as the value of a variable.
func (c claims) hasAtOrAbove(at *fieldpath.Path) bool {
	for ; at != nil; at = at.Parent() {
		if c.has(at) {
			return true
		}
	}
	return false
}
