package generated

// When a build with all edits comes out wrong, this file finds the edits at fault by bisection. So
// one edit that cannot work costs a unit only that edit, and not all of its pins.

import (
	"slices"

	"berth.fn/berth/fn/internal/problem"
)

// maxTrials bounds the builds of one search. Edits that are still untried then are withheld.
const maxTrials = 100

// A trial builds something with the edits that are enabled, and compares that with what it should be.
type trial func() trialResult

type trialResult struct {
	differences []difference
	// err says that the build failed.
	err error
}

// isClean reports whether the build succeeded, and gave what it should.
func (r trialResult) isClean() bool { return r.err == nil && len(r.differences) == 0 }

// withholdFailing keeps as many of the edits enabled as it can without the trial finding a difference,
// and withholds the others. If the build fails even with all the edits disabled, it leaves them
// disabled and returns that error.
func withholdFailing(edits []*edit, why *problem.Error, run trial) error {
	withAll := run()
	if withAll.isClean() {
		return nil
	}
	edits = enabledAmong(edits)
	disable(edits)
	withNone := run()
	if withNone.err != nil {
		return withNone.err
	}
	s := search{run: run, why: why, differsAnyway: map[string]bool{}}
	for _, d := range withNone.differences {
		s.differsAnyway[d.place()] = true
	}

	// The edits to the fields that differ are most likely at fault. So all others are tried first
	// and at once, and then the suspects value by value.
	differing := fieldsOf(withAll.differences...)
	var suspects, others []*edit
	for _, e := range edits {
		if differing.overlap(e) {
			suspects = append(suspects, e)
		} else {
			others = append(others, e)
		}
	}
	s.bisect(byValue(others))
	for _, group := range byValue(suspects) {
		s.bisect([][]*edit{group})
	}
	return nil
}

// search is the state of one call of withholdFailing.
type search struct {
	run trial
	why *problem.Error
	// trialCount counts the calls of bisect.
	trialCount int
	// differsAnyway holds the places that differ without any edit, such as a password that a chart
	// makes up. Those are not the fault of an edit.
	differsAnyway map[string]bool
}

// bisect enables the groups of edits that work, and withholds the others. All of them must be disabled
// at first. A group is enabled or withheld as a whole.
func (s *search) bisect(groups [][]*edit) {
	edits := slices.Concat(groups...)
	s.trialCount++
	if len(edits) == 0 || s.trialCount > maxTrials {
		s.withhold(edits)
		return
	}
	enable(edits)
	if s.passes() {
		return
	}
	disable(edits)
	if len(groups) == 1 {
		s.withhold(edits)
		return
	}
	half := len(groups) / 2
	s.bisect(groups[:half])
	s.bisect(groups[half:])
}

// passes runs the trial, and reports whether the enabled edits cause no difference.
func (s *search) passes() bool {
	result := s.run()
	isNew := func(d difference) bool { return !s.differsAnyway[d.place()] }
	return result.err == nil && !slices.ContainsFunc(result.differences, isNew)
}

func (s *search) withhold(edits []*edit) {
	for _, e := range edits {
		e.withhold(s.why)
	}
}

// byValue groups the edits that write one value in one unit.
func byValue(edits []*edit) [][]*edit {
	type groupKey struct {
		unit  *unit
		value string
	}
	var groups [][]*edit
	indexOf := map[groupKey]int{}
	for _, e := range edits {
		key := groupKey{unit: e.unit, value: e.value}
		index, isKnown := indexOf[key]
		if !isKnown {
			index = len(groups)
			indexOf[key] = index
			groups = append(groups, nil)
		}
		groups[index] = append(groups[index], e)
	}
	return groups
}
