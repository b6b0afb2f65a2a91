package yamledit

import (
	"hash/maphash"
	"slices"
)

// Equal reports whether a and b hold the same value. Spelling and key order do
// not count, but types do: "1" differs from 1.
func Equal(a, b *Node) bool {
	if a == b {
		return true
	}
	if a.Kind() != b.Kind() {
		return false
	}
	switch a.kind {
	case Scalar:
		return a.typ == b.typ && (a.text() == b.text() || a.canonical() == b.canonical())
	case Sequence:
		return slices.EqualFunc(a.kids(), b.kids(), Equal)
	case Mapping:
		return equalPairs(a.kids(), b.kids())
	default:
		return true
	}
}

// equalPairs compares two mappings. Of a repeated key, only the last value counts.
func equalPairs(a, b []*Node) bool {
	inA, inB := keyIndex{pairs: a}, keyIndex{pairs: b}
	aligned := sameKeys(a, b)
	if !aligned {
		for i := 0; i < len(b); i += 2 {
			if inA.find(b[i].text()) < 0 {
				return false
			}
		}
	}
	for i := 0; i < len(a); i += 2 {
		var other *Node
		if aligned {
			other = b[i+1]
		} else {
			other = inB.get(a[i].text())
		}
		if !Equal(a[i+1], other) && !inA.shadowed(i) {
			return false
		}
	}
	return true
}

// sameKeys reports whether two mappings have the same keys in the same order.
func sameKeys(a, b []*Node) bool {
	if len(a) != len(b) {
		return false
	}
	for i := 0; i < len(a); i += 2 {
		if a[i].text() != b[i].text() {
			return false
		}
	}
	return true
}

// hash returns the same number for Equal nodes.
func hash(seed maphash.Seed, n *Node) uint64 {
	sum := uint64(n.kind)<<8 | uint64(n.typ)
	switch n.kind {
	case Scalar:
		sum += maphash.String(seed, n.canonical())
	case Sequence:
		for _, item := range n.kids() {
			sum = maphash.Comparable(seed, [2]uint64{sum, hash(seed, item)})
		}
	case Mapping:
		keys := keyIndex{pairs: n.kids()}
		for i := 0; i < len(n.kids()); i += 2 {
			if !keys.shadowed(i) {
				sum += maphash.Comparable(seed, [2]uint64{maphash.String(seed, n.kids()[i].text()), hash(seed, n.kids()[i+1])})
			}
		}
	}
	return sum
}
