package textindex

import (
	"regexp/syntax"
	"slices"
)

// Demands returns demands that every match of a regular expression meets. For "(api|web)-.*"
// those are {"api", "web"} and {"-"}. It returns nil if it knows of none, as for "[a-z]+".
func Demands(re *syntax.Regexp) []Demand {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			return nil // The index tells upper case from lower case.
		}
		return []Demand{{string(re.Rune)}}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		// A match holds a match of each subexpression.
		var demands []Demand
		for _, sub := range re.Sub {
			demands = append(demands, Demands(sub)...)
		}
		return demands
	case syntax.OpAlternate:
		return demandsOfAny(re.Sub)
	}
	return nil
}

// demandsOfAny returns one demand that the matches of all alternatives meet. It has the literals
// of the demand that is hardest to meet in each. It returns nil if an alternative demands nothing.
func demandsOfAny(alternatives []*syntax.Regexp) []Demand {
	var literals Demand
	for _, alternative := range alternatives {
		demands := Demands(alternative)
		if demands == nil {
			return nil
		}
		hardest := slices.MaxFunc(demands, func(a, b Demand) int { return a.shortest() - b.shortest() })
		literals = append(literals, hardest...)
	}
	return []Demand{literals}
}
