package patch

// This file puts retags in order, and hides fields from them.
//
// Say that one workload's nginx:1.27 is to be pinned, and another's is exempt. The retag would
// change both. So a patch before it renames the exempt field to image-hidden-by-berth, and a patch
// after it gives the field its name back.

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// hiddenSuffix is added to the key of a hidden place.
const hiddenSuffix = "-hidden-by-berth"

// round is a set of retags that do not affect each other, and the places that have
// to be hidden from them.
type round struct {
	retags []retag
	hidden []hiddenPlace
}

type hiddenPlace struct {
	change int
	place  *place
	// from is the reference of the retag that would change the place. With fromAll, every retag
	// would fail on it.
	from    string
	fromAll bool
}

// rounds orders the retags, and follows the fields' values through them.
func (a *retagAttempt) rounds() []round {
	var rounds []round
	waiting := a.retags()
	for len(waiting) > 0 {
		var r round
		r.retags, waiting = a.takeIndependent(waiting)
		r.hidden = append(a.apply(r.retags), a.unreadable...)
		rounds = append(rounds, r)
	}
	return rounds
}

// retags returns, sorted, one retag for each pair of an old value and a wanted one.
func (a *retagAttempt) retags() []retag {
	type replacement struct{ from, to string }
	specs := map[replacement][]fieldSpec{}
	for _, f := range a.fields {
		if !f.needsRetag {
			continue
		}
		key := replacement{from: a.matchedAs(f.value), to: f.want}
		known := specs[key]
		if !f.isContainerImage() && !slices.Contains(known, f.spec) {
			known = append(known, f.spec)
		}
		specs[key] = known
	}
	var retags []retag
	for key, needed := range specs {
		slices.SortFunc(needed, func(a, b fieldSpec) int {
			return cmp.Or(strings.Compare(a.kind, b.kind), strings.Compare(a.path, b.path))
		})
		retags = append(retags, retag{from: key.from, to: key.to, anyDigest: a.overridden[key.from], specs: needed})
	}
	slices.SortFunc(retags, func(a, b retag) int {
		return cmp.Or(strings.Compare(a.from, b.from), strings.Compare(a.to, b.to))
	})
	return retags
}

// takeIndependent takes the retags for one round. A retag has to wait if an earlier one of the
// round matches the same reference, or writes a value that it would match.
func (a *retagAttempt) takeIndependent(retags []retag) (taken, waiting []retag) {
	inUse := map[string]bool{}
	for _, t := range retags {
		if inUse[t.from] {
			waiting = append(waiting, t)
			continue
		}
		inUse[t.from] = true
		inUse[a.matchedAs(t.to)] = true
		taken = append(taken, t)
	}
	return taken, waiting
}

// apply gives the fields the values that they have after a round. It returns those to which a
// retag would give a wrong value.
func (a *retagAttempt) apply(retags []retag) []hiddenPlace {
	byReference := map[string]retag{}
	for _, t := range retags {
		byReference[t.from] = t
	}
	var hidden []hiddenPlace
	for i, f := range a.fields {
		t, matches := byReference[a.matchedAs(f.value)]
		if !matches || !t.reaches(f.imageField) {
			continue
		}
		if t.to == f.want {
			a.fields[i].value = t.to
		} else {
			hidden = append(hidden, hiddenPlace{change: f.change, place: f.place, from: t.from})
		}
	}
	return hidden
}

// hidingSections returns the sections that rename the round's hidden places, and those
// that give them their names back.
func (r round) hidingSections() (hide, restore []section) {
	byChange := map[int][]*place{}
	for _, h := range r.hidden {
		byChange[h.change] = append(byChange[h.change], h.place)
	}
	for _, change := range slices.Sorted(maps.Keys(byChange)) {
		tests, moves := hidingOperations(byChange[change])
		hide = append(hide, section{change: change, purpose: "hide", operations: append(tests, moves...)})
		restore = append(restore, section{change: change, purpose: "restore", operations: movesBack(moves)})
	}
	return hide, restore
}

// hidingOperations returns the moves that hide some places of one resource, and the tests of the
// list elements on the way to them.
func hidingOperations(places []*place) (tests, moves []operation) {
	seen := map[string]bool{} // Variants of a resource bring the same places again.
	for _, p := range places {
		for _, element := range p.elements() {
			if !seen[element.pointer()] {
				seen[element.pointer()] = true
				tests = append(tests, identityTests(element)...)
			}
		}
		pointer := p.pointer()
		if !seen[pointer] {
			seen[pointer] = true
			moves = append(moves, operation{op: "move", from: pointer, path: pointer + hiddenSuffix})
		}
	}
	return tests, moves
}

func movesBack(moves []operation) []operation {
	var back []operation
	for _, move := range slices.Backward(moves) {
		back = append(back, operation{op: "move", from: move.path, path: move.from})
	}
	return back
}
