package yamledit

import "fmt"

// findMerge returns the position of the first merge key in pairs, or -1.
func findMerge(pairs []*Node) int {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i].flags&mergeKey != 0 {
			return i
		}
	}
	return -1
}

// mergeSources returns the mappings that the value of a merge key names.
func mergeSources(value *Node) []*Node {
	if value.kind == Sequence && value.style != aliasStyle {
		return value.kids
	}
	return []*Node{value}
}

// inherit returns the keys and values that sources give. The first one wins.
func inherit(sources []*Node) []*Node {
	var pairs []*Node
	seen := make(map[string]bool)
	for _, source := range sources {
		keys := keyIndex{pairs: source.kids}
		for i := 0; i < len(source.kids); i += 2 {
			if key := source.kids[i]; !seen[key.text] && !keys.shadowed(i) {
				seen[key.text] = true
				pairs = append(pairs, key, source.kids[i+1])
			}
		}
	}
	return pairs
}

// resolveMerge replaces a mapping's merge key with what it merges. A key that
// overrides a merged one takes that one's place, so writing an override leaves
// the order of the keys as it was.
func (n *Node) resolveMerge() error {
	written := n.kids
	at := findMerge(written)
	if at < 0 {
		return nil
	}
	before, after := written[:at], written[at+2:]
	if again := findMerge(after); again >= 0 {
		return fmt.Errorf("line %d: a map has a second merge key: write <<: [*a, *b]", after[again].line)
	}
	sources := mergeSources(written[at+1])
	for _, source := range sources {
		if source.kind != Mapping {
			return fmt.Errorf("line %d: a merge key needs a map or a list of maps, not %s", source.line, source.kind)
		}
	}
	merged := inherit(sources)
	inBefore, inAfter := keyIndex{pairs: before}, keyIndex{pairs: after}
	moved := make(map[string]bool)
	pairs := append(make([]*Node, 0, len(written)+len(merged)), before...)
	for i := 0; i < len(merged); i += 2 {
		if key := merged[i].text; inBefore.find(key) < 0 && inAfter.find(key) < 0 {
			pairs = append(pairs, merged[i], merged[i+1])
		} else if j := inAfter.find(key); j >= 0 {
			moved[key] = true
			pairs = append(pairs, after[j], after[j+1])
		}
	}
	for i := 0; i < len(after); i += 2 {
		if !moved[after[i].text] {
			pairs = append(pairs, after[i], after[i+1])
		} else if inAfter.shadowed(i) {
			pairs = append(pairs, after[i], inAfter.get(after[i].text))
		}
	}
	n.ensureProps().written, n.kids = written, pairs
	n.flags |= sensitive
	return nil
}
