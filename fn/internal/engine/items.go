package engine

import (
	"slices"

	"berth.fn/berth/fn/internal/resource"
	"berth.fn/berth/fn/internal/yamledit"
)

// isWrapper reports whether a resource is a List that can be entered.
func isWrapper(r *resource.Resource) bool {
	kind := r.Node.Get("items").Kind()
	return r.IsList() && !r.IsLocal() && (kind == yamledit.Sequence || kind == yamledit.Null)
}

// unitsOf returns a unit for each resource, those in Lists included.
func unitsOf(items []*resource.Resource) []*unit {
	var units []*unit
	for _, r := range items {
		if !isWrapper(r) {
			units = append(units, &unit{current: r, output: r.Node})
			continue
		}
		units = append(units, unitsOf(r.Members())...)
	}
	return units
}

// assemble puts the outputs of unitsOf(items) back into the shape of items.
func assemble(items []*resource.Resource, units []*unit) []*yamledit.Node {
	var build func([]*resource.Resource) []*yamledit.Node
	build = func(items []*resource.Resource) []*yamledit.Node {
		nodes := make([]*yamledit.Node, len(items))
		for i, r := range items {
			if !isWrapper(r) {
				nodes[i], units = units[0].output, units[1:]
				continue
			}
			nodes[i] = r.Node
			if list, members := r.Node.Get("items"), build(r.Members()); !slices.Equal(members, list.Items()) {
				nodes[i] = r.Node.With("items", list.WithItems(members))
			}
		}
		return nodes
	}
	return build(items)
}
