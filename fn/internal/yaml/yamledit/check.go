package yamledit

// An edit of common syntax is known to give the right text. An edit of rare syntax sets
// renderer.needsCheck, and the output is then parsed and compared with what was wanted. This file
// has that comparison, and tells beforehand whether it can be needed.

import (
	"slices"
	"strings"
)

// readsAs reports whether text parses to these documents.
func readsAs(text string, docs []*Node) bool {
	got, err := parseText(text, pieceSize)
	return err == nil && slices.EqualFunc(got, docs, Equal)
}

// mayNeedCheck predicts whether rendering these documents will set renderer.needsCheck, and says yes
// when in doubt. Output that needs no check can be written out while it is rendered.
func (s *Stream) mayNeedCheck(docs []*Node) bool {
	if strings.Contains(s.src, "\t") || hasUnusualSpace(s.src) {
		return true
	}
	for i, old := range s.docs {
		want := docs[i]
		mayReplaceRoot := old.kind != want.kind || old.Len() == 0 || want.Len() == 0
		if mayReplaceRoot || hasRareSyntax(old) || mayGainEmptyNull(old, want) {
			return true
		}
	}
	return false
}

// mayGainEmptyNull reports whether want may have a null without text where old, which may be nil, has
// another value. It skips the parts that the two share at the same position.
func mayGainEmptyNull(old, want *Node) bool {
	if old == want {
		return false
	}
	if want.kind == Null {
		return want.text() == ""
	}
	var oldKids []*Node
	if old != nil {
		oldKids = old.kids()
	}
	for i, kid := range want.kids() {
		var oldKid *Node
		if i < len(oldKids) {
			oldKid = oldKids[i]
		}
		if mayGainEmptyNull(oldKid, kid) {
			return true
		}
	}
	return false
}

// hasRareSyntax reports whether a parsed value holds a tag, a key that is more than a simple
// string, or an entry that lacks its braces, its colon or, in flow style, its value.
func hasRareSyntax(n *Node) bool {
	if n.syntax().tag != "" || n.style == pairStyle || n.flags&noColon != 0 {
		return true
	}
	for i := range n.entries() {
		if n.kind == Mapping && n.written()[2*i].flags&mustVisit != 0 {
			return true
		}
		value := n.entry(i)
		isEmptyInFlow := n.style == flowStyle && value.hasNoText()
		if isEmptyInFlow || hasRareSyntax(value) {
			return true
		}
	}
	return false
}

// hasUnusualSpace reports whether src has white space whose meaning depends on its
// neighbours: a stray byte order mark, a line or paragraph separator, or a tab on
// a line without content, which the parser allows only after some values.
func hasUnusualSpace(src string) bool {
	for _, space := range []string{byteOrderMark, "\u2028", "\u2029"} {
		if strings.Contains(src, space) {
			return true
		}
	}
	return hasTabOnEmptyLine(src)
}

// hasTabOnEmptyLine also counts a line that has only a comment as empty.
func hasTabOnEmptyLine(src string) bool {
	pos := 0
	for {
		distance := strings.IndexByte(src[pos:], '\t')
		if distance < 0 {
			return false
		}
		tab := pos + distance
		pos = skipBlanks(src, tab)
		nothingBefore := breakBefore(src, len(strings.TrimRight(src[:tab], " "))) > 0
		nothingAfter := endsToken(src, pos) || src[pos] == '#'
		if nothingBefore && nothingAfter {
			return true
		}
	}
}
