package yamledit

import "hash/maphash"

// planSequence pairs each wanted element with an old one, whose text and comments
// it keeps. It prefers the element that it is an edited copy of, then an equal
// one, then a similar one in the same position.
func planSequence(old, want *Node) []step {
	steps := make([]step, len(want.kids()))
	inOrder := len(want.kids()) == len(old.kids())
	for i, item := range want.kids() {
		steps[i] = step{index: i, value: item}
		inOrder = inOrder && item.descendsFrom(old.kids()[i])
	}
	if inOrder || Equal(old, want) {
		return steps
	}
	for i := range steps {
		steps[i].index = added
	}
	a := alignment{old: old.kids(), steps: steps, taken: make([]bool, len(old.kids()))}
	a.byOrigin()
	if len(old.kids()) == len(steps) {
		a.byValueInPlace()
	}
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

func (a *alignment) take(s *step, i int) {
	s.index = i
	a.taken[i] = true
}

// isFree reports whether there is an i-th old element, and no step has it yet.
func (a *alignment) isFree(i int) bool { return i < len(a.old) && !a.taken[i] }

// byOrigin pairs each old element with itself, or with an edited copy of it.
func (a *alignment) byOrigin() {
	index := make(map[span]int, len(a.old))
	for i, item := range a.old {
		index[item.span] = i
	}
	for j := range a.steps {
		s := &a.steps[j]
		i, ok := index[s.value.span]
		if ok && a.isFree(i) && s.value.descendsFrom(a.old[i]) {
			a.take(s, i)
		}
	}
}

// byValueInPlace pairs equal elements in the same position. Of several equal elements, the
// one that need not move is the best match.
func (a *alignment) byValueInPlace() {
	for i := range a.steps {
		s := &a.steps[i]
		if s.index == added && a.isFree(i) && Equal(a.old[i], s.value) {
			a.take(s, i)
		}
	}
}

func (a *alignment) byValue() {
	seed := maphash.MakeSeed()
	free := make(map[uint64][]int)
	for i, item := range a.old {
		if a.isFree(i) {
			h := hash(seed, item)
			free[h] = append(free[h], i)
		}
	}
	if len(free) == 0 {
		return
	}
	for j := range a.steps {
		s := &a.steps[j]
		if s.index != added {
			continue
		}
		h := hash(seed, s.value)
		same := free[h]
		if len(same) > 0 && Equal(a.old[same[0]], s.value) {
			a.take(s, same[0])
			free[h] = same[1:]
		}
	}
}

// byPlace pairs a step with the old element after that of the step before, if they are similar.
func (a *alignment) byPlace() {
	next := 0
	for j := range a.steps {
		s := &a.steps[j]
		if s.index == added && a.isFree(next) && similar(a.old[next], s.value) {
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
	if len(a.pairs()) > 0 && len(b.pairs()) > 0 {
		return Equal(a.kids()[1], b.Get(a.kids()[0].text()))
	}
	return a.kind == b.kind || a.kind == Null || b.kind == Null
}
