// Package literal finds, among many rules, the few that can match a string.
//
// It goes by the literal text that each rule demands, and so keeps a policy of a
// thousand rules from costing a thousand comparisons for each image or resource.
package literal

import (
	"bytes"
	"cmp"
	"slices"
)

// maxLength bounds the part of a literal that is indexed.
const maxLength = 255

// A Demand is met by a string that holds one of its literals.
type Demand []string

func (d Demand) shortest() int {
	return len(slices.MinFunc(d, func(a, b string) int { return len(a) - len(b) }))
}

// Index maps literals to the numbers of the rules that demand them. The zero
// value is empty and ready to use.
type Index struct {
	// An Index is a trie: next[i] continues the literals that go on with edges[i].
	edges []byte
	next  []*Index
	rules []int
}

// Add files a rule under one of the demands that all its matches meet: the one
// that the fewest rules share so far. Without any, the rule is always a candidate.
func (x *Index) Add(rule int, demands ...Demand) {
	best := Demand{""}
	if len(demands) > 0 {
		best = slices.MinFunc(demands, func(a, b Demand) int {
			return cmp.Or(x.count(a)-x.count(b), b.shortest()-a.shortest())
		})
	}
	for _, literal := range best {
		at := x
		for _, c := range indexed(literal) {
			if at.follow(c) == nil {
				at.edges, at.next = append(at.edges, c), append(at.next, new(Index))
			}
			at = at.follow(c)
		}
		at.rules = append(at.rules, rule)
	}
}

func indexed(literal string) []byte { return []byte(literal[:min(len(literal), maxLength)]) }

// follow returns the index of what comes after c, or nil. x may be nil.
func (x *Index) follow(c byte) *Index {
	if x == nil {
		return nil
	}
	if i := bytes.IndexByte(x.edges, c); i >= 0 {
		return x.next[i]
	}
	return nil
}

// count returns how many rules are filed under a demand's literals.
func (x *Index) count(d Demand) (n int) {
	for _, literal := range d {
		at := x
		for _, c := range indexed(literal) {
			at = at.follow(c)
		}
		if at != nil {
			n += len(at.rules)
		}
	}
	return n
}

// Candidates returns, ascending and once each, the rules whose demand one of
// the subjects meets.
func (x *Index) Candidates(subjects ...string) []int {
	rules := slices.Clone(x.rules)
	for _, s := range subjects {
		for start := range len(s) {
			at := x
			for i := start; i < len(s); i++ {
				if at = at.follow(s[i]); at == nil {
					break
				}
				rules = append(rules, at.rules...)
			}
		}
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}
