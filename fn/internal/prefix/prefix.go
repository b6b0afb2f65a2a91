// Package prefix finds, among many rules, the few that can match a string.
//
// It keeps a policy of a thousand rules from costing a thousand comparisons
// for each image or resource.
package prefix

import "slices"

// Index maps literal prefixes to the numbers of the rules that demand them.
// The zero value is empty and ready to use.
type Index struct {
	rules   map[string][]int
	lengths []int // of the keys of rules, ascending
}

// Add notes that a rule matches only strings that start with prefix.
func (x *Index) Add(prefix string, rule int) {
	if x.rules == nil {
		x.rules = map[string][]int{}
	}
	x.rules[prefix] = append(x.rules[prefix], rule)
	if i, found := slices.BinarySearch(x.lengths, len(prefix)); !found {
		x.lengths = slices.Insert(x.lengths, i, len(prefix))
	}
}

// Count returns how many rules demand exactly this prefix.
func (x *Index) Count(prefix string) int { return len(x.rules[prefix]) }

// Candidates returns, ascending and once each, the rules whose prefix starts
// one of the subjects.
func (x *Index) Candidates(subjects ...string) []int {
	var rules []int
	for _, s := range subjects {
		for _, n := range x.lengths {
			if n > len(s) {
				break
			}
			rules = append(rules, x.rules[s[:n]]...)
		}
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}
