package fieldpath

import "berth.fn/berth/fn/internal/yaml/yamledit"

// Obstacle is called for a value that a search cannot enter, because it is
// null or not of the kind that the pattern expects.
type Obstacle func(at *Path, want yamledit.Kind)

// Find returns the places below from that the pattern describes and that hold
// a value, null included. blocked may be nil.
func (p Pattern) Find(from *Path, blocked Obstacle) []*Path {
	var s search
	s.walk(from, p.steps, blocked)
	return s.found
}

// Follow returns the one place that a pattern of keys names, whether or not
// the tree has it. See IsKeys.
func (p Pattern) Follow(from *Path) *Path {
	for _, s := range p.steps {
		from = from.Key(s.names[0])
	}
	return from
}

// A search collects the places that a pattern describes.
type search struct {
	// editor is set for Editor.Find. It has the edited documents of each string, and an index of
	// each long list.
	editor *Editor
	found  []*Path
}

func (s *search) walk(at *Path, steps []step, blocked Obstacle) {
	if at.Node == nil {
		return
	}
	if len(steps) == 0 {
		s.found = append(s.found, at)
		return
	}
	first, rest := steps[0], steps[1:]
	// From * or ** on, values of any shape match, so those that do not fit are no mistakes.
	if first.kind == anyKey || first.kind == anyDepth {
		blocked = nil
	}
	if first.kind == anyDepth {
		s.walkAtEachDepth(at, rest)
		return
	}
	want := first.needs()
	if want != yamledit.Absent && at.Node.Kind() != want {
		if blocked != nil {
			blocked(at, want)
		}
		return
	}
	for _, next := range s.take(at, first) {
		s.walk(next, rest, blocked)
	}
}

func (s *search) walkAtEachDepth(at *Path, steps []step) {
	s.walk(at, steps, nil)
	for _, child := range at.children() {
		s.walkAtEachDepth(child, steps)
	}
}

// needs returns the kind of collection that a step leads into, or Absent if it needs none.
func (s step) needs() yamledit.Kind {
	switch s.kind {
	case givenKeys, anyKey:
		return yamledit.Mapping
	case anyItem, itemAt, itemNamed:
		return yamledit.Sequence
	default:
		return yamledit.Absent
	}
}

// take returns the places that one step leads to.
func (s *search) take(at *Path, next step) []*Path {
	switch next.kind {
	case givenKeys:
		return fieldsNamed(at, next.names)
	case itemNamed:
		return s.itemsNamed(at, next.names[0])
	case itemAt:
		if next.index >= at.Node.Len() {
			return nil
		}
		return []*Path{at.item(next.index)}
	case documentAt:
		docs := s.documents(at)
		if next.index >= len(docs) {
			return nil
		}
		return []*Path{docs[next.index]}
	default:
		return at.children()
	}
}

func fieldsNamed(at *Path, keys []string) []*Path {
	var fields []*Path
	for _, key := range keys {
		value := at.Node.Get(key)
		if value != nil {
			fields = append(fields, at.Child(key, value))
		}
	}
	return fields
}

func (s *search) itemsNamed(list *Path, name string) []*Path {
	var items []*Path
	if s.editor != nil && list.Node.Len() >= longList {
		positions := s.editor.positionsOf(list.Node, name)
		for _, i := range positions {
			item := list.item(i)
			item.hasUniqueName = len(positions) == 1
			items = append(items, item)
		}
		return items
	}
	for i, item := range list.Node.Items() {
		if NameOf(item) == name {
			items = append(items, list.item(i))
		}
	}
	return items
}

func (s *search) documents(at *Path) []*Path {
	if s.editor == nil {
		return at.documentsWithinLimits()
	}
	return at.numbered(s.editor.textAt(at).docs, documentPath)
}

// Locate returns the first path at or below p whose value is the very node n, or nil.
func (p *Path) Locate(n *yamledit.Node) *Path {
	if p.Node == n {
		return p
	}
	for _, child := range p.children() {
		found := child.Locate(n)
		if found != nil {
			return found
		}
	}
	return nil
}

// In returns the same place in another tree, where a list's element with a name may have
// another position. It returns nil if an element or a document on the way is gone.
func (p *Path) In(root *yamledit.Node) *Path {
	if p.kind == rootPath {
		return Root(root)
	}
	parent := p.parent.In(root)
	switch {
	case parent == nil:
		return nil
	case p.kind == keyPath:
		return parent.Key(p.key)
	case p.kind == documentPath:
		return p.counterpartAmong(parent.documentsWithinLimits())
	default:
		return p.counterpartAmong(parent.Items())
	}
}

// counterpartAmong returns the candidate that has p's name, preferring the one in p's position.
// Without a name, only that position counts.
func (p *Path) counterpartAmong(candidates []*Path) *Path {
	name := NameOf(p.Node)
	if int(p.index) < len(candidates) && NameOf(candidates[p.index].Node) == name {
		return candidates[p.index]
	}
	if name == "" {
		return nil
	}
	for _, candidate := range candidates {
		if NameOf(candidate.Node) == name {
			return candidate
		}
	}
	return nil
}
