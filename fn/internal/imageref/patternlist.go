package imageref

import "berth.fn/berth/fn/internal/textindex"

// PatternList is an ordered list of patterns that is quick to search however
// long it is. The zero value is empty.
type PatternList struct {
	patterns []Pattern
	// index finds the few patterns that can match an image, by their positions.
	index textindex.Index
}

// Add appends a pattern.
func (l *PatternList) Add(p Pattern) {
	for _, g := range p.globs {
		// An image that matches the glob contains each of its parts.
		var demands []textindex.Demand
		for _, part := range g {
			if part != "" {
				demands = append(demands, textindex.Demand{part})
			}
		}
		l.index.Add(len(l.patterns), demands...)
	}
	l.patterns = append(l.patterns, p)
}

// Matching returns the positions of the patterns that match r, ascending.
func (l *PatternList) Matching(r Ref) []int {
	if len(l.patterns) == 0 {
		return nil
	}
	repository, tagged := r.Repository(), r.Tagged()
	var matching []int
	for _, i := range l.index.Candidates(tagged) {
		if l.patterns[i].matches(repository, tagged) {
			matching = append(matching, i)
		}
	}
	return matching
}
