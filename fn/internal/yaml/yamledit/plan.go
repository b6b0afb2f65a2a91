package yamledit

import (
	"cmp"
	"slices"
)

// added is the index of a step that has no text yet.
const added = -1

// A step is one entry of a collection as it is to be written.
type step struct {
	index int // of the entry whose text it takes, or added
	value *Node
	// key and mark are only for an entry that is added to a mapping. Most have no mark.
	key  *Node
	mark *mark
}

func (s step) addedMark() mark {
	if s.mark == nil {
		return mark{}
	}
	return *s.mark
}

// keepsShape reports whether the steps keep all n entries of a collection in
// their order, and add none.
func keepsShape(steps []step, n int) bool {
	for i, s := range steps {
		if s.index != i {
			return false
		}
	}
	return len(steps) == n
}

// planMapping keeps the wanted keys of old where they are, and puts each new key
// after the one that precedes it in want.
func (r *renderer) planMapping(old, want *Node, indent int) []step {
	p := mappingPlan{own: keyIndex{pairs: old.written()}, values: make([]*Node, old.entries()), merge: -1, after: -1}
	mergeAt := findMerge(old.written())
	if mergeAt >= 0 {
		p.merge = mergeAt / 2
		// A quoted "<<" is an ordinary key and must not find the merge key. So that gets a
		// text which no key can have, because it is not UTF-8.
		p.own.pairs = slices.Clone(p.own.pairs)
		p.own.pairs[mergeAt] = &Node{content: textContent("\xff")}
		p.values[p.merge] = r.planMerge(old, old.entry(p.merge), &p.own, &keyIndex{pairs: want.kids()})
		p.inherited.pairs = mergedPairs(mergeSources(p.values[p.merge]))
	}
	for key, value := range want.distinct() {
		r.planEntry(&p, key, value)
	}

	last := len(p.values) - 1
	if last > p.merge && p.values[last] != nil && r.endsInBlockScalar(old, indent) {
		// Nothing may follow the last entry, so new keys go before it.
		for i := range p.insertions {
			p.insertions[i].after = min(p.insertions[i].after, last-1)
		}
	}
	return p.steps()
}

// A mappingPlan is the state of planMapping. It counts entries from 0, with -1 for none.
type mappingPlan struct {
	own       keyIndex // the pairs in the text
	inherited keyIndex // the pairs that the merge key will give
	merge     int      // the entry that has the merge key

	values     []*Node // the wanted value of each entry in the text, or nil to remove it
	insertions []insertion
	after      int // the entry that the next new key follows
}

// An insertion is a new entry, and the old one that it follows.
type insertion struct {
	step
	after int
}

// planEntry decides where a wanted entry comes from: the merge key, the text, or new text.
func (r *renderer) planEntry(p *mappingPlan, key, value *Node) {
	written := p.own.get(key.text())
	inherited := p.inherited.get(key.text())
	isAuthors := written != nil && !followsMerge(written)
	switch {
	case inherited != nil && !isAuthors && Equal(inherited, value):
		// The merge key gives the value, so any override is removed.
		p.after = max(p.after, p.merge)
	case written != nil:
		p.after = p.own.find(key.text()) / 2
		p.values[p.after] = value
		if written.isOverride() {
			r.inherited[written] = inherited
		}
	default:
		s := step{index: added, key: key, value: value}
		if p.merge >= 0 {
			// The mark lets a later edit remove the key if the anchor gets the same value.
			s.mark = new(newMark(override, inherited, value))
			// Some parsers let a merge overwrite the keys before it.
			p.after = max(p.after, p.merge)
		}
		p.insertions = append(p.insertions, insertion{step: s, after: p.after})
	}
}

// steps returns the entries that stay, with the new ones between them.
func (p *mappingPlan) steps() []step {
	pending := p.insertions
	slices.SortStableFunc(pending, func(a, b insertion) int { return cmp.Compare(a.after, b.after) })
	steps := make([]step, 0, len(p.values)+len(pending))
	for i, value := range p.values {
		for len(pending) > 0 && pending[0].after < i {
			steps = append(steps, pending[0].step)
			pending = pending[1:]
		}
		// Of a repeated key, the last occurrence counts. The others stay as they are, or go with it.
		counts := p.own.find(p.own.pairs[2*i].text()) / 2
		if counts != i {
			value = p.own.pairs[2*i+1]
		}
		if p.values[counts] != nil {
			steps = append(steps, step{index: i, value: value})
		}
	}
	for _, rest := range pending {
		steps = append(steps, rest.step)
	}
	return steps
}

// followsMerge reports whether a value beside a merge key is there only because Render put it there.
func followsMerge(n *Node) bool { return n.isOverride() && !n.isDetached() }

// endsInBlockScalar reports whether n ends the stream with a block scalar that has no
// final line break. A line after it would give it one, and so change its value.
func (r *renderer) endsInBlockScalar(n *Node, indent int) bool {
	if int(n.end) < len(r.src) {
		return false
	}
	for n.style == blockStyle {
		indent = column(r.src, int(n.start))
		n = n.entry(n.entries() - 1)
	}
	return n.isBlockScalar() && scanBlockScalar(r.src, int(n.start), indent).open
}

// planMerge returns the value that a mapping's merge key should have. In
// "<<: *a", the alias stays unless the anchor now has a key that the mapping must
// not have. YAML cannot remove a merged key, so *a then becomes a copy without it.
func (r *renderer) planMerge(mapping, value *Node, own, wanted *keyIndex) *Node {
	sources := slices.Clone(mergeSources(value))
	for i, source := range sources {
		sources[i] = source.derive(Mapping, mergeablePairs(r.currentSource(mapping, source), own, wanted))
	}
	if value.kind == Sequence {
		return value.derive(Sequence, sources)
	}
	return sources[0]
}

// currentSource returns the value that the anchor behind a merge's source has in the output. It
// returns source itself if there is no such anchor to follow.
func (r *renderer) currentSource(mapping, source *Node) *Node {
	p := source.syntax()
	// An anchor within the mapping itself has not been rendered yet.
	anchorIsInside := p.target != nil && p.target.start >= mapping.start
	current := r.anchors[cmp.Or(p.alias, p.mark.name)]
	if source.isDetached() || anchorIsInside || current.Kind() != Mapping {
		return source
	}
	return current
}

// mergeablePairs returns the pairs of source if all its keys are wanted. Otherwise it returns
// those for a copy. That can hold the wanted values too, where the author has not overridden them.
func mergeablePairs(source *Node, own, wanted *keyIndex) []*Node {
	pairs := make([]*Node, 0, len(source.kids()))
	allWanted := true
	for key, value := range source.distinct() {
		if wanted.get(key.text()) == nil {
			allWanted = false
			continue
		}
		written := own.get(key.text())
		if written == nil || followsMerge(written) {
			value = wanted.get(key.text())
		}
		pairs = append(pairs, key, value)
	}
	if allWanted {
		return source.kids()
	}
	return pairs
}
