package yamledit

import "strings"

// checkValues refuses text with too many values before a tree is built for
// them, which would take seconds and a gigabyte. The parsers count exactly, and
// catch what gets past this.
func checkValues(src string) error {
	// A value takes two bytes, and a line or some punctuation of its own.
	if len(src) <= 2*maxValues {
		return nil
	}
	most := 0
	for _, s := range []string{"\n", ",", "[", "{", "- "} {
		most += strings.Count(src, s)
	}
	if most <= maxValues {
		return nil
	}
	if n, end := estimateValues(src, maxValues); n > maxValues {
		return tooManyValues(1 + countBreaks(src[:end]))
	}
	return nil
}

// estimateValues counts the entries of collections by their punctuation, until
// they pass a limit, and returns where it stopped. It errs on the low side.
func estimateValues(src string, limit int) (n, end int) {
	flow := 0     // how many brackets are open
	fresh := true // a scalar has not begun
	i := 0
	for ; i < len(src) && n <= limit; i++ {
		switch c := src[i]; {
		case c == ' ' || c == '\t':
		case c == '\n' || c == '\r':
			if fresh = true; hasMarker(src, i+1, "---") {
				n++
			}
		case c == '#' && (i == 0 || src[i-1] <= ' '):
			i = lineEnd(src, i) - 1
		case c == ':' && flow > 0:
			fresh = true
		case c == ',' && flow > 0, fresh && (c == '[' || c == '{'):
			if fresh = true; c != ',' {
				flow++
			}
			if next := byteAt(src, skipTrivia(src, i+1)); next != ']' && next != '}' {
				n++
			}
		case flow > 0 && (c == ']' || c == '}'):
			flow, fresh = flow-1, true
		case flow == 0 && (c == ':' || c == '-' && fresh) && endsToken(src, i+1):
			n, fresh = n+1, true
		case !fresh:
		case c == '"' || c == '\'':
			i = quotedEnd(src, i) - 1
		case c == '&' || c == '!':
			i = skipName(src, i+1) - 1
		case flow == 0 && (c == '|' || c == '>'):
			i = blockEnd(src, i) - 1
		default:
			fresh = false
		}
	}
	return n, min(i, len(src))
}

// blockEnd returns where the lines end that follow the one at i, and are
// indented at least as far as the first of them, and at all.
func blockEnd(src string, i int) int {
	end, least := lineEnd(src, i), 0
	for {
		next := skipWhite(src, end)
		indent := column(src, next)
		if least == 0 {
			least = max(indent, 1)
		}
		if next == len(src) || indent < least {
			return end
		}
		end = lineEnd(src, next)
	}
}
