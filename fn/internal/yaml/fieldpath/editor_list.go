package fieldpath

// This file lets an Editor find or change one element of a long list without a pass over all of
// them. Otherwise editing each element would take quadratic time.

import (
	"slices"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// listState is what the editor knows of a long list.
type listState struct {
	// positions leads from a name to the elements that have it. It is nil until it is needed.
	positions map[string][]int
	// items is set if the editor made the list. Until Done, it changes them in place.
	items []*yamledit.Node
}

func (e *Editor) stateOf(list *yamledit.Node) *listState {
	if e.lists == nil {
		e.lists = map[*yamledit.Node]*listState{}
	}
	if e.lists[list] == nil {
		e.lists[list] = &listState{}
	}
	return e.lists[list]
}

// positionsOf returns the positions in a list of the elements with this name.
func (e *Editor) positionsOf(list *yamledit.Node, name string) []int {
	state := e.stateOf(list)
	if state.positions == nil {
		state.positions = positionsByName(list)
	}
	return state.positions[name]
}

// setItem replaces an element that exists, or removes it if v is nil.
func (e *Editor) setItem(p *Path, v *yamledit.Node) {
	list := e.get(p.parent)
	state := e.lists[list]
	isOwn := state != nil && state.items != nil
	if isOwn && v != nil {
		if NameOf(v) != NameOf(state.items[p.index]) {
			state.positions = nil
		}
		state.items[p.index] = v
		return
	}
	items := slices.Clone(list.Items())
	items[p.index] = v
	edited := list.WithItems(items)
	if len(items) >= longList && v != nil {
		e.stateOf(edited).items = items
	}
	e.set(p.parent, edited)
}
