package fieldpath

import (
	"slices"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Locate returns the first path at or below p whose value is the very node n, or nil.
func (p *Path) Locate(n *yamledit.Node) *Path {
	if p.Node == n {
		return p
	}
	children := p.Items()
	for key, value := range p.Node.Fields() {
		children = append(children, p.Child(key, value))
	}
	for _, child := range children {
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
	if p.move == toRoot {
		return Root(root)
	}
	parent := p.parent.In(root)
	if parent == nil {
		return nil
	}
	if p.move == toKey {
		return parent.Key(p.key)
	}
	siblings, name := parent.Items(), NameOf(p.Node)
	if p.move == toDocument {
		siblings, _ = parent.Documents() // Text past a limit has none.
	}
	if int(p.index) < len(siblings) && NameOf(siblings[p.index].Node) == name {
		return siblings[p.index]
	}
	i := slices.IndexFunc(siblings, func(s *Path) bool { return NameOf(s.Node) == name })
	if name == "" || i < 0 {
		return nil
	}
	return siblings[i]
}

// HasTexts reports whether the editor has looked into a string of YAML or JSON.
func (e *Editor) HasTexts() bool { return len(e.texts) > 0 }

// EditTexts lets edit replace each document in those strings. It is given the document as
// it was parsed and as it is now, and for each string it is made anew.
func (e *Editor) EditTexts(newEdit func() func(parsed *Path, now *yamledit.Node) *yamledit.Node) {
	for _, t := range e.texts {
		if t.stream == nil {
			continue
		}
		edit := newEdit()
		for i, parsed := range t.at.children(t.stream.Docs(), toDocument) {
			t.docs[i] = edit(parsed, t.docs[i])
		}
	}
}
