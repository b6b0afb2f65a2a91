package yamledit

import (
	"cmp"
	"hash/maphash"
	"slices"
)

// added is the index of a step that has no text yet.
const added = -1

// A step is one entry of a collection as it is to be written.
type step struct {
	index      int // of the entry whose text it takes, or added
	key, value *Node
	mark       mark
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
	written := old.written()
	own, wanted := keyIndex{pairs: written}, keyIndex{pairs: want.kids}
	values := make([]*Node, len(written)/2) // nil for entries that are removed
	var inherited keyIndex
	merge := -1
	if at := findMerge(written); at >= 0 {
		merge = at / 2
		own.pairs = slices.Clone(written)
		own.pairs[at] = &Node{text: "\xff"} // Hide the merge key behind invalid UTF-8, since a quoted "<<" is an ordinary key.
		values[merge] = r.planMerge(old, written[at+1], &own, &wanted)
		inherited.pairs = mergedPairs(mergeSources(values[merge]))
	}

	type insertion struct {
		after int
		step
	}
	var insertions []insertion
	after := -1
	for key, value := range want.distinct() {
		at, merged := own.find(key.text), inherited.get(key.text)
		redundant := merged != nil && (at < 0 || followsMerge(written[at+1])) && Equal(merged, value)
		switch {
		case redundant:
			after = max(after, merge)
		case at >= 0:
			after, values[at/2] = at/2, value
			if written[at+1].isOverride() {
				r.inherited[written[at+1]] = merged
			}
		case merge >= 0:
			// The mark lets a later edit remove the key if the anchor gets the same value.
			// The key goes after the merge key, since some parsers let a merge
			// overwrite the keys before it.
			after = max(after, merge)
			insertions = append(insertions, insertion{after, step{added, key, value, newMark(override, merged, value)}})
		default:
			insertions = append(insertions, insertion{after, step{added, key, value, mark{}}})
		}
	}

	if last := len(values) - 1; last > merge && values[last] != nil && r.endsInBlockScalar(old, indent) {
		for i := range insertions {
			insertions[i].after = min(insertions[i].after, last-1)
		}
	}
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.after, b.after) })
	steps := make([]step, 0, len(values)+len(insertions))
	for i := -1; i < len(values); i++ {
		if i >= 0 {
			switch last := own.find(own.pairs[2*i].text) / 2; {
			case values[last] == nil:
			case last == i:
				steps = append(steps, step{index: i, value: values[i]})
			default: // a repeated key, hidden by its last occurrence
				steps = append(steps, step{index: i, value: written[2*i+1]})
			}
		}
		for ; len(insertions) > 0 && insertions[0].after == i; insertions = insertions[1:] {
			steps = append(steps, insertions[0].step)
		}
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
		indent, n = column(r.src, int(n.start)), n.entry(n.entries()-1)
	}
	return n.isBlockScalar() && scanBlockScalar(r.src, int(n.start), indent).open
}

// planMerge returns the value that a mapping's merge key should have. In
// "<<: *a", the alias stays unless the anchor now has a key that the mapping must
// not have. YAML cannot remove a merged key, so *a then becomes a copy without it.
func (r *renderer) planMerge(mapping, value *Node, own, wanted *keyIndex) *Node {
	sources := slices.Clone(mergeSources(value))
	for i, source := range sources {
		base, p := source, source.syntax()
		// An anchor within the mapping itself has not been rendered yet.
		if !source.isDetached() && (p.target == nil || p.target.start < mapping.start) {
			if now := r.anchors[cmp.Or(p.alias, p.mark.name)]; now.Kind() == Mapping {
				base = now
			}
		}
		pairs := make([]*Node, 0, len(base.kids))
		complete := true
		for key, v := range base.distinct() {
			w := wanted.get(key.text)
			if w == nil {
				complete = false
				continue
			}
			if written := own.get(key.text); written == nil || followsMerge(written) {
				v = w
			}
			pairs = append(pairs, key, v)
		}
		if complete {
			pairs = base.kids
		}
		sources[i] = source.derive(Mapping, pairs)
	}
	if value.kind == Sequence {
		return value.derive(Sequence, sources)
	}
	return sources[0]
}

// planSequence pairs each wanted element with an old one, whose text and comments
// it keeps. It prefers the element that it is an edited copy of, then an equal
// one, then a similar one in the same position.
func planSequence(old, want *Node) []step {
	steps := make([]step, len(want.kids))
	inOrder := len(want.kids) == len(old.kids)
	for i, item := range want.kids {
		steps[i] = step{index: i, value: item}
		inOrder = inOrder && item.source() == old.kids[i]
	}
	if inOrder || Equal(old, want) {
		return steps
	}
	for i := range steps {
		steps[i].index = added
	}
	a := alignment{old: old.kids, steps: steps, taken: make([]bool, len(old.kids))}
	a.byOrigin()
	a.byValue()
	a.byPlace()
	return steps
}

// An alignment pairs the steps of a sequence with its old elements.
type alignment struct {
	old   []*Node
	steps []step
	taken []bool
}

func (a *alignment) take(s *step, i int) { s.index, a.taken[i] = i, true }

func (a *alignment) byOrigin() {
	index := make(map[*Node]int, len(a.old))
	for i, item := range a.old {
		index[item] = i
	}
	for j := range a.steps {
		if i, ok := index[a.steps[j].value.source()]; ok && !a.taken[i] {
			a.take(&a.steps[j], i)
		}
	}
}

func (a *alignment) byValue() {
	// Of several equal elements, the one that need not move is the best match.
	for j := 0; j < len(a.old) && len(a.old) == len(a.steps); j++ {
		if s := &a.steps[j]; s.index == added && !a.taken[j] && Equal(a.old[j], s.value) {
			a.take(s, j)
		}
	}
	seed := maphash.MakeSeed()
	free := make(map[uint64][]int)
	for i, item := range a.old {
		if !a.taken[i] {
			h := hash(seed, item)
			free[h] = append(free[h], i)
		}
	}
	for j := range a.steps {
		if s := &a.steps[j]; s.index == added && len(free) > 0 {
			h := hash(seed, s.value)
			if same := free[h]; len(same) > 0 && Equal(a.old[same[0]], s.value) {
				a.take(s, same[0])
				free[h] = same[1:]
			}
		}
	}
}

func (a *alignment) byPlace() {
	next := 0
	for j := range a.steps {
		s := &a.steps[j]
		if s.index == added && next < len(a.old) && !a.taken[next] && similar(a.old[next], s.value) {
			a.take(s, next)
		}
		if s.index != added {
			next = s.index + 1
		}
	}
}

// similar reports whether b is probably an edited a. Two mappings are if they
// agree on a's first field, which is usually a name.
func similar(a, b *Node) bool {
	if a.kind == Mapping && b.kind == Mapping && len(a.kids) > 0 && len(b.kids) > 0 {
		return Equal(a.kids[1], b.Get(a.kids[0].text))
	}
	return a.kind == b.kind || a.kind == Null || b.kind == Null
}
