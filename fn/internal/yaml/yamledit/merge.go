package yamledit

// A merge key, "<<", copies the entries of other mappings into its own:
//
//	base: &base {a: 1, b: 1}
//	child: {<<: *base, b: 2, c: 2} # reads as {a: 1, b: 2, c: 2}
//
// As everywhere in this package, "pairs" are keys and values in one slice: a key
// at each even position, and its value after it.

// findMerge returns the position of the first merge key in pairs, or -1.
func findMerge(pairs []*Node) int {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i].flags&mergeKey != 0 {
			return i
		}
	}
	return -1
}

// mergeSources returns the mappings that a merge key copies from: one for
// "<<: *a", and two for "<<: [*a, *b]".
func mergeSources(value *Node) []*Node {
	if value.kind == Sequence && value.style != aliasStyle {
		return value.kids()
	}
	return []*Node{value}
}

// mergedPairs returns the entries of all sources. If two have the same key, the
// earlier source's value counts.
func mergedPairs(sources []*Node) []*Node {
	var pairs []*Node
	seen := make(map[string]bool)
	for _, source := range sources {
		for key, value := range source.distinct() {
			if !seen[key.text()] {
				seen[key.text()] = true
				pairs = append(pairs, key, value)
			}
		}
	}
	return pairs
}

// resolveMerge replaces the merge key of a mapping that has just been parsed with
// the entries that it copies. The entries as written are kept for Render.
//
// The mapping's own keys override copied ones. One that follows the merge key
// takes the position of the key that it overrides, so {<<: {a: 1, b: 1}, a: 2}
// reads as {a: 2, b: 1}. Adding an override thus never reorders the keys.
func (n *Node) resolveMerge() error {
	written := n.kids()
	at := findMerge(written)
	if at < 0 {
		return nil
	}
	before, after := keyIndex{pairs: written[:at]}, keyIndex{pairs: written[at+2:]}
	second := findMerge(after.pairs)
	if second >= 0 {
		return errorOnLine(after.pairs[second].Line(), "a map has a second merge key").Fix("write <<: [*a, *b]")
	}
	sources := mergeSources(written[at+1])
	for _, source := range sources {
		if source.kind != Mapping {
			return errorOnLine(source.Line(), "a merge key needs a map or a list of maps, not %s", source.kind)
		}
	}

	// First come the entries before the merge key, then the copied ones.
	copied := keyIndex{pairs: mergedPairs(sources)}
	pairs := append(make([]*Node, 0, len(written)+len(copied.pairs)), before.pairs...)
	for i := 0; i < len(copied.pairs); i += 2 {
		key := copied.pairs[i].text()
		j := after.find(key)
		if j >= 0 {
			pairs = append(pairs, after.pairs[j:j+2]...)
		} else if before.find(key) < 0 {
			pairs = append(pairs, copied.pairs[i:i+2]...)
		}
	}
	// Last come the entries after it, except for the overrides placed above.
	for i := 0; i < len(after.pairs); i += 2 {
		key := after.pairs[i]
		if copied.find(key.text()) < 0 {
			pairs = append(pairs, key, after.pairs[i+1])
		} else if after.shadowed(i) {
			// The author wrote this key twice. It stays repeated, so that callers can report it.
			pairs = append(pairs, key, after.get(key.text()))
		}
	}
	n.ensureProps().written = written
	n.content = kidsContent(pairs)
	n.flags |= mustVisit
	return nil
}
