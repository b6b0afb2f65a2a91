package yamledit

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"berth.fn/berth/fn/internal/problem"
)

// Web pages and word processors replace spaces and quotes with characters that
// look the same. YAML takes those for ordinary text, so the document often still
// parses, but means something else.
var (
	// falseSpace matches such a space, or an invisible character, where YAML needs a real one:
	// at the start, after a dash or a colon, before a comment or at the end, as in "key:\u00A0value".
	falseSpace = regexp.MustCompile(`(^-?|:)(` + unusualSpace + `)|(` + unusualSpace + `)(#|$)`)
	// falseQuotes matches text in typographic quotes, such as “web”.
	falseQuotes = regexp.MustCompile(`^[“”„‘’‚«].*[“”‘’»]$`)
)

// unusualSpace matches any space but the plain one, or a formatting character such as U+200B.
const unusualSpace = `[^\P{Zs} ]|\p{Cf}`

// Lookalike describes a character in a key or a value that only looks like a space or a
// quote. The cause lacks its subject, as in "has typographic quotes". It is nil if there is none.
func Lookalike(s string) *problem.Error {
	if !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return nil
	}
	if falseQuotes.MatchString(s) {
		return problem.Errorf("has typographic quotes, as in text copied from a web page").Fix(`type plain ones (")`)
	}
	match := falseSpace.FindStringSubmatch(s)
	if match == nil {
		return nil
	}
	r, _ := utf8.DecodeRuneInString(match[2] + match[3]) // Only one of the two groups has matched.
	switch {
	case r == '\u00A0':
		return problem.Errorf("has a no-break space, as in text copied from a web page").Fix("type a plain one")
	case unicode.IsSpace(r):
		return problem.Errorf("has the unusual space %U", r).Fix("type a plain one")
	default:
		return problem.Errorf("has the invisible character %U", r).Fix("remove it")
	}
}

// CheckLookalikes returns an error for the first [Lookalike] in an unquoted key,
// or in an unquoted document or value at the top level, such as that of kind.
func (s *Stream) CheckLookalikes() error {
	for _, doc := range s.docs {
		at, found := findLookalike(doc, 0)
		if found != nil {
			line := 1 + countBreaks(s.src[:at.head])
			return problem.Errorf("line %d %w", line, found).OnLine(line)
		}
	}
	return nil
}

// findLookalike returns the first lookalike at or below n, and the value of the entry that has it.
func findLookalike(n *Node, depth int) (*Node, *problem.Error) {
	for i := range n.entries() {
		value := n.entry(i)
		if n.kind == Mapping && n.written()[2*i].style == plainStyle {
			found := Lookalike(n.written()[2*i].text())
			if found != nil {
				return value, found
			}
		}
		at, found := findLookalike(value, depth+1)
		if found != nil {
			return at, found
		}
	}
	if depth <= 1 && n.style == plainStyle {
		return n, Lookalike(n.text())
	}
	return nil, nil
}
