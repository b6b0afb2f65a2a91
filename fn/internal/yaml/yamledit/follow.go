package yamledit

// A Follower does for the copies that Render wrote what YAML does for an alias: it
// gives each the value that its anchor has now. It serves the documents of one
// stream, in their order.
//
// It walks two trees side by side. The parsed one has the aliases, anchors and marks.
// The authored one is the same without the edits that were rendered into the text.
type Follower struct {
	// Predates reports whether a copy holds what its anchor held until somebody changed
	// that. It decides where the copy's mark does not.
	Predates func(copied, anchor *Node) bool
	// Shared returns an anchor's value without the parts that no copy is to have.
	Shared func(*Node) *Node

	anchors map[string]anchored
	copies  []Copy
}

// A Copy is a value that stands in for an alias or a merged key, and differs from its anchor.
type Copy struct {
	// Node is the parsed value or, for the copy of a merge key's alias, the map that has the key.
	Node *Node
	// Followed says that it now has the anchor's value. Otherwise somebody may have changed
	// the copy itself, so it keeps its value.
	Followed bool
}

// anchored is the value behind an anchor, or what a map inherits through its merge key.
type anchored struct {
	parsed, authored *Node
	// moved says that authored has followed another anchor.
	moved bool
}

func (a anchored) field(key string) anchored {
	return anchored{parsed: a.parsed.Get(key), authored: a.authored.Get(key), moved: a.moved}
}

// Follow takes a parsed value, and the same without the edits that were rendered into its
// text. It returns the latter with each alias, merged key and copy at its anchor's value.
//
// Render leaves the mark of a copy alone that Follow did not give its anchor's value.
func (f *Follower) Follow(parsed, authored *Node) (*Node, []Copy) {
	f.copies = nil
	followed := f.value(parsed, authored)
	return followed, f.copies
}

// value returns authored itself unless something in it has to change.
func (f *Follower) value(parsed, authored *Node) *Node {
	if parsed.flags&mustVisit == 0 || authored == nil {
		return authored
	}
	p := parsed.syntax()
	out := authored
	anchor := f.anchorOf(parsed)
	switch {
	case p.alias != "":
		if anchor.authored != nil && !Equal(anchor.authored, authored) {
			out = anchor.authored
		}
	case parsed.kind == Mapping && authored.kind == Mapping:
		out = f.mapping(parsed, authored)
	case parsed.kind == Sequence && authored.kind == Sequence:
		out = f.sequence(parsed, authored)
	}
	if parsed.isCopy() {
		out = f.copied(parsed, parsed, out, anchor)
	}
	if p.anchor != "" {
		if f.anchors == nil {
			f.anchors = map[string]anchored{}
		}
		f.anchors[p.anchor] = anchored{parsed: parsed, authored: out, moved: out != authored}
	}
	return out
}

// anchorOf returns the anchor of an alias or of its copy. It asks both the parser and the
// follower, because each may lack it: the parser if the anchor is in another piece of the
// stream, and the follower if it is outside the values that Follow was given.
func (f *Follower) anchorOf(n *Node) anchored {
	p := n.syntax()
	name := p.alias
	if name == "" {
		name = p.mark.name
	}
	known := f.anchors[name]
	switch {
	case p.target == nil || p.target == known.parsed:
		return known
	case p.alias != "":
		return anchored{parsed: p.target}
	}
	return anchored{parsed: p.target, authored: p.target}
}

// copied returns the value that a marked node should have: the anchor's if it was the anchor
// that changed, and otherwise authored. reportAs becomes the Node of a Copy.
func (f *Follower) copied(marked, reportAs, authored *Node, anchor anchored) *Node {
	m := marked.props.mark
	wanted := f.Shared(anchor.authored)
	if wanted == nil && m.name != override {
		marked.detach() // The anchor is gone.
		return authored
	}
	if Equal(f.Shared(authored), wanted) {
		return authored
	}
	copyIsIntact := m.copySum == checksum(marked)
	anchorIsIntact := !anchor.moved && m.anchorSum == checksum(anchor.parsed)
	if copyIsIntact && anchorIsIntact {
		return authored // They differ by edits that the caller could not take out.
	}
	if copyIsIntact || authored == nil || f.Predates(authored, wanted) {
		f.copies = append(f.copies, Copy{Node: reportAs, Followed: true})
		return wanted
	}
	marked.detach()
	if wanted != nil {
		f.copies = append(f.copies, Copy{Node: reportAs})
	}
	return authored
}

func (f *Follower) sequence(parsed, authored *Node) *Node {
	items := make([]*Node, len(authored.kids()))
	changed := false
	for i, s := range planSequence(parsed, authored) {
		items[i] = s.value
		if s.index != added {
			items[i] = f.value(parsed.kids()[s.index], s.value)
		}
		changed = changed || items[i] != s.value
	}
	if !changed {
		return authored
	}
	return authored.WithItems(items)
}

func (f *Follower) mapping(parsed, authored *Node) *Node {
	written, values := keyIndex{pairs: parsed.written()}, keyIndex{pairs: authored.kids()}
	var inherited anchored
	for i := 0; i < len(written.pairs); i += 2 {
		key, value := written.pairs[i], written.pairs[i+1]
		if key.flags&mergeKey != 0 {
			inherited = f.merged(parsed, value, authored)
			authored = withInherited(authored, inherited, &written)
			continue
		}
		if value.flags&mustVisit == 0 || written.shadowed(i) {
			continue
		}
		own := values.get(key.text())
		out := f.value(value, own)
		if inherited.parsed != nil && value.isOverride() {
			out = f.copied(value, value, out, inherited.field(key.text()))
		}
		if out != own {
			authored = authored.With(key.text(), out)
		}
	}
	return authored
}

// merged returns what a map inherits through the value of its merge key.
func (f *Follower) merged(parsed, value, authored *Node) anchored {
	// hidden holds the keys that a source cannot give: the map's own, and those of earlier sources.
	hidden := map[string]bool{}
	for key := range mappingOf(parsed.written()).Fields() {
		hidden[key] = true
	}
	sources := mergeSources(value)
	values := keyIndex{pairs: authored.kids()}
	followed := make([]*Node, len(sources))
	moved := false
	for i, source := range sources {
		anchor := f.anchorOf(source)
		followed[i] = anchor.authored
		moved = moved || anchor.moved
		if source.style != aliasStyle || anchor.authored == nil {
			shown := shownBy(&values, source, anchor.authored, hidden)
			if source.isCopy() {
				followed[i] = f.copied(source, parsed, shown, anchor)
			} else {
				followed[i] = f.value(source, shown)
			}
			moved = moved || followed[i] != shown
		}
		for key := range source.Fields() {
			hidden[key] = true
		}
	}
	return anchored{
		parsed:   mappingOf(mergedPairs(sources)),
		authored: mappingOf(mergedPairs(onlyMappings(followed))),
		moved:    moved,
	}
}

// shownBy returns a merge's source without the edits. The authored tree has no merge keys, so
// the source is put together from the values of the map that merges it. That map does not show
// the hidden keys. They make no difference, so they are taken from the anchor if there is one.
func shownBy(values *keyIndex, source, anchor *Node, hidden map[string]bool) *Node {
	var fields []Field
	for key, value := range source.Fields() {
		if !hidden[key] {
			fields = append(fields, Field{key, values.get(key)})
		} else if anchor == nil {
			fields = append(fields, Field{key, value})
		}
	}
	for key, value := range anchor.Fields() {
		if hidden[key] {
			fields = append(fields, Field{key, value})
		}
	}
	return Map(fields...)
}

// onlyMappings leaves out a source whose anchor somebody has moved to another kind of value.
func onlyMappings(nodes []*Node) (mappings []*Node) {
	for _, n := range nodes {
		if n.Kind() == Mapping {
			mappings = append(mappings, n)
		}
	}
	return mappings
}

// withInherited gives a map the inherited value of each key that it does not write itself.
func withInherited(authored *Node, inherited anchored, written *keyIndex) *Node {
	have, want := keyIndex{pairs: authored.kids()}, keyIndex{pairs: inherited.authored.kids()}
	for _, keys := range []*Node{inherited.parsed, inherited.authored} {
		for key := range keys.Fields() {
			if written.find(key) < 0 && !Equal(have.get(key), want.get(key)) {
				authored = authored.With(key, want.get(key))
			}
		}
	}
	return authored
}

// isCopy reports whether n stands in for an alias.
func (n *Node) isCopy() bool {
	p := n.syntax()
	return p.alias == "" && p.mark.name != "" && p.mark.name != override
}

// isOverride reports whether n stands in for a merged key's value.
func (n *Node) isOverride() bool { return n.syntax().mark.name == override }

// detach notes that a marked value is the author's now, and no longer follows its anchor.
func (n *Node) detach() { n.props.detached.Store(true) }

func (n *Node) isDetached() bool {
	detached := n.syntax().detached
	return detached != nil && detached.Load()
}
