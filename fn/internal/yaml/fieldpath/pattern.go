package fieldpath

import "slices"

// Pattern describes places in a tree. Its steps are:
//
//	spec.template   keys
//	["a.yaml"]      a key with other characters than letters, digits, - and _
//	{a,b}           either key
//	*               every key
//	**              any number of keys and elements, or none
//	[]              every element of a list
//	[2], [name=app] one element
//	[doc=0]         a document of the YAML or JSON text in a string
//
// The zero Pattern has no steps, and describes the place it starts from.
type Pattern struct {
	text  string
	steps []step
}

type stepKind uint8

const (
	givenKeys  stepKind = iota // a or {a,b}
	anyKey                     // *
	anyDepth                   // **
	anyItem                    // []
	itemAt                     // [2]
	itemNamed                  // [name=app]
	documentAt                 // [doc=0]
)

type step struct {
	kind  stepKind
	names []string // the keys, or the one name of an element
	index int      // of an element or a document
}

func (s step) isOneKey() bool { return s.kind == givenKeys && len(s.names) == 1 }

func (s step) isOneItem() bool { return s.kind == itemAt || s.kind == itemNamed }

func (s step) isWildcard() bool {
	return s.kind == anyKey || s.kind == anyDepth || s.kind == anyItem || len(s.names) > 1
}

func (s step) equal(other step) bool {
	return s.kind == other.kind && s.index == other.index && slices.Equal(s.names, other.names)
}

// String returns the pattern as it was written.
func (p Pattern) String() string { return p.text }

// IsZero reports whether the pattern has no steps.
func (p Pattern) IsZero() bool { return len(p.steps) == 0 }

// IsKeys reports whether each step is one key, so that the pattern names one
// place even where the tree has nothing yet.
func (p Pattern) IsKeys() bool {
	for _, s := range p.steps {
		if !s.isOneKey() {
			return false
		}
	}
	return true
}

// IsSingle reports whether the pattern has no wildcard.
func (p Pattern) IsSingle() bool { return !slices.ContainsFunc(p.steps, step.isWildcard) }

// AnyPosition returns the pattern with [] in place of each [2] or [name=app].
func (p Pattern) AnyPosition() Pattern {
	p.steps = slices.Clone(p.steps)
	for i, s := range p.steps {
		if s.isOneItem() {
			p.steps[i] = step{kind: anyItem}
		}
	}
	return p
}

// Anywhere returns a pattern for the same last key at any depth of the same document:
// **.args[] for spec.containers[name=a].args[2].
func (p Pattern) Anywhere() Pattern {
	steps := p.AnyPosition().steps
	documentStart, lastKey := 0, 0
	for i, s := range steps {
		switch s.kind {
		case documentAt:
			documentStart = i + 1
			lastKey = documentStart
		case givenKeys:
			lastKey = i
		}
	}
	return Pattern{steps: slices.Concat(steps[:documentStart], []step{{kind: anyDepth}}, steps[lastKey:])}
}

// Element returns the pattern up to its last [2] or [name=app], and whether that is a name. It
// is zero if there is neither.
func (p Pattern) Element() (element Pattern, named bool) {
	for i, s := range slices.Backward(p.steps) {
		if s.isOneItem() {
			return Pattern{steps: p.steps[:i+1]}, s.kind == itemNamed
		}
	}
	return Pattern{}, false
}

// Factor removes a common prefix from the patterns, and returns it. Given a[].x
// and a[].y, it returns a[] and leaves x and y. The prefix ends at the last common
// step that is neither a single key nor **. Zero patterns are ignored.
func Factor(patterns ...*Pattern) Pattern {
	patterns = slices.DeleteFunc(slices.Clone(patterns), (*Pattern).IsZero)
	if len(patterns) == 0 {
		return Pattern{}
	}
	length := 0
	for i, s := range commonSteps(patterns) {
		if !s.isOneKey() && s.kind != anyDepth {
			length = i + 1
		}
	}
	prefix := Pattern{steps: patterns[0].steps[:length]}
	for _, p := range patterns {
		p.steps = p.steps[length:]
	}
	return prefix
}

// commonSteps returns the steps that all patterns start with. It leaves each at least its last.
func commonSteps(patterns []*Pattern) []step {
	common := patterns[0].steps
	for _, p := range patterns {
		limit := min(len(common), len(p.steps)-1)
		length := 0
		for length < limit && common[length].equal(p.steps[length]) {
			length++
		}
		common = common[:length]
	}
	return common
}
