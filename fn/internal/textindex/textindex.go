// Package textindex finds, among many rules, the few that can match a string.
//
// Most rules can only match a string that contains some literal text: "web-.*"
// needs "web-". Indexing rules by that text keeps a policy of a thousand rules
// from costing a thousand comparisons for each image or resource.
package textindex

import (
	"bytes"
	"cmp"
	"slices"
)

// maxLength bounds the part of a literal that is indexed.
const maxLength = 255

// A Demand lists literals of which a string must contain at least one. The
// expression "api|web" demands {"api", "web"}.
type Demand []string

// shortest returns the length of the shortest literal. The longer that is, the fewer strings meet
// the demand.
func (d Demand) shortest() int {
	return len(slices.MinFunc(d, func(a, b string) int { return len(a) - len(b) }))
}

// Index maps literals to the numbers of the rules that demand them. The zero
// value is empty and ready to use.
//
// It is a trie, each of whose nodes is an Index. The rules for "web" are in the node that is
// reached from the root by the edges w, e and b.
type Index struct {
	// next[i] is the node for the literals that go on with the byte edges[i].
	edges []byte
	next  []*Index
	// rules are those whose literal ends at this node.
	rules []int
}

// Add indexes a rule. Every string that it matches must meet all the demands, so
// any one of them can serve as the key. Add picks the one that the fewest rules
// use so far. A rule without demands is always a candidate.
func (x *Index) Add(rule int, demands ...Demand) {
	for _, literal := range x.bestKey(demands) {
		node := x
		for _, c := range indexedBytes(literal) {
			node = node.childOrNew(c)
		}
		node.rules = append(node.rules, rule)
	}
}

// bestKey returns the demand that the fewest rules use, and among those the hardest to meet.
func (x *Index) bestKey(demands []Demand) Demand {
	if len(demands) == 0 {
		return Demand{""} // Every string contains the empty one.
	}
	return slices.MinFunc(demands, func(a, b Demand) int {
		return cmp.Or(x.countRules(a)-x.countRules(b), b.shortest()-a.shortest())
	})
}

// countRules returns how many rules are indexed under a demand's literals.
func (x *Index) countRules(d Demand) int {
	count := 0
	for _, literal := range d {
		node := x
		for _, c := range indexedBytes(literal) {
			node = node.child(c)
		}
		if node != nil {
			count += len(node.rules)
		}
	}
	return count
}

func indexedBytes(literal string) []byte { return []byte(literal[:min(len(literal), maxLength)]) }

// child returns the node for the literals that go on with c, or nil. x may be nil.
func (x *Index) child(c byte) *Index {
	if x == nil {
		return nil
	}
	i := bytes.IndexByte(x.edges, c)
	if i < 0 {
		return nil
	}
	return x.next[i]
}

// childOrNew is like child, but adds the node if it is missing.
func (x *Index) childOrNew(c byte) *Index {
	node := x.child(c)
	if node == nil {
		node = new(Index)
		x.edges = append(x.edges, c)
		x.next = append(x.next, node)
	}
	return node
}

// Candidates returns, ascending and once each, the rules whose demand one of
// the subjects meets.
func (x *Index) Candidates(subjects ...string) []int {
	rules := slices.Clone(x.rules)
	for _, s := range subjects {
		// A literal may start at any byte, so the trie is walked from each.
		for start := range len(s) {
			node := x
			for i := start; i < len(s); i++ {
				node = node.child(s[i])
				if node == nil {
					break
				}
				rules = append(rules, node.rules...)
			}
		}
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}
