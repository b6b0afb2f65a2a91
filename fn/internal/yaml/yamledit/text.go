package yamledit

import (
	"strings"
	"unicode/utf8"
)

// The functions in this file take a text s and a position i in it, in bytes. Those that skip
// something return the position after it.

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

// isPlainASCII is the quick test that most bytes of a text pass.
func isPlainASCII(c byte) bool { return ' ' <= c && c <= '~' }

// byteAt returns s[i], or 0 outside s.
func byteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

// lineBreaks are those of YAML 1.1, which the parser follows.
var lineBreaks = [...]string{"\r\n", "\n", "\r", "\u0085", "\u2028", "\u2029"}

// breakAt returns the length of the line break that starts at i, or 0.
func breakAt(s string, i int) int {
	switch byteAt(s, i) {
	case '\n':
		return 1
	case '\r', 0xC2, 0xE2: // the first bytes of the others
		for _, b := range lineBreaks {
			if strings.HasPrefix(s[i:], b) {
				return len(b)
			}
		}
	}
	return 0
}

// breakBefore returns the length of the line break that ends at i, or 0.
func breakBefore(s string, i int) int {
	switch byteAt(s, i-1) {
	case '\n', '\r', 0x85, 0xA8, 0xA9: // their last bytes
		for _, b := range lineBreaks {
			if strings.HasSuffix(s[:i], b) {
				return len(b)
			}
		}
	}
	return 0
}

func countBreaks(s string) int {
	n := -strings.Count(s, "\r\n")
	for _, b := range lineBreaks[1:] {
		n += strings.Count(s, b)
	}
	return n
}

func hasBreak(s string) bool { return lineEnd(s, 0) < len(s) }

// lineEnd returns the first position from i on at which a line ends.
func lineEnd(s string, i int) int {
	for i < len(s) && (isPlainASCII(s[i]) || breakAt(s, i) == 0) {
		i++
	}
	return i
}

// nextLine returns the start of the line after the one that holds i.
func nextLine(s string, i int) int {
	i = lineEnd(s, i)
	return i + breakAt(s, i)
}

// lineStart returns the start of the line that holds i.
func lineStart(s string, i int) int {
	for i > 0 && (isPlainASCII(s[i-1]) || breakBefore(s, i) == 0) {
		i--
	}
	return i
}

// column returns the number of bytes before i on its line. Only ASCII can
// precede an entry of a block collection, so there it is the indentation.
func column(s string, i int) int { return i - lineStart(s, i) }

// endsToken reports whether a blank, a line break or the end of s is at i.
func endsToken(s string, i int) bool {
	return i >= len(s) || isBlank(s[i]) || breakAt(s, i) > 0
}

func skipSpaces(s string, i int) int {
	for i < len(s) && s[i] == ' ' {
		i++
	}
	return i
}

func skipBlanks(s string, i int) int {
	for i < len(s) && isBlank(s[i]) {
		i++
	}
	return i
}

// skipWhite skips blanks and line breaks.
func skipWhite(s string, i int) int {
	for {
		i = skipBlanks(s, i)
		n := breakAt(s, i)
		if n == 0 {
			return i
		}
		i += n
	}
}

// skipTrivia skips blanks, line breaks and comments.
func skipTrivia(s string, i int) int {
	for {
		i = skipWhite(s, i)
		if byteAt(s, i) != '#' {
			return i
		}
		i = lineEnd(s, i)
	}
}

func hasComment(trivia string) bool { return strings.Contains(trivia, "#") }

// skipName skips the name of an anchor.
func skipName(s string, i int) int {
	for i < len(s) && isNameByte(s[i]) {
		i++
	}
	return i
}

func isNameByte(c byte) bool { return isAlphanumeric(c) || c == '_' || c == '-' }

// isWordByte takes all characters beyond ASCII for letters.
func isWordByte(c byte) bool { return isAlphanumeric(c) || c == '_' || c >= utf8.RuneSelf }

func isAlphanumeric(c byte) bool {
	isDigit := '0' <= c && c <= '9'
	isLower := 'a' <= c && c <= 'z'
	isUpper := 'A' <= c && c <= 'Z'
	return isDigit || isLower || isUpper
}

// hasMarker reports whether a line that starts with "---" or "...", whichever
// marker is, begins at i.
func hasMarker(s string, i int, marker string) bool {
	if !strings.HasPrefix(s[i:], marker) {
		return false
	}
	startsLine := i == 0 || breakBefore(s, i) > 0
	return startsLine && endsToken(s, i+len(marker))
}

// quotedEnd returns the position after the quoted scalar that opens at i.
func quotedEnd(s string, i int) int {
	q := byteAt(s, i)
	for i++; i < len(s); i++ {
		switch {
		case q == '"' && s[i] == '\\': // an escape
			i++
		case q == '\'' && strings.HasPrefix(s[i:], "''"): // a doubled quote
			i++
		case s[i] == q:
			return i + 1
		}
	}
	return len(s)
}

// A blockScalar is the layout of a literal or folded scalar.
type blockScalar struct {
	header   int  // the position after "|" or ">" and its indicators
	end      int  // the end of the last line that belongs to it, or else header
	indent   int  // of its content
	explicit bool // the header states the indentation
	// finalBreak is whether the value takes in a line break that follows end.
	finalBreak bool
	// open is whether it would take one in, but the text ends there.
	open bool
	// tabbed is whether the next line is indented with a tab, which is an error.
	tabbed bool
}

// scanBlockScalar measures the block scalar whose header starts at i, in a
// collection whose entries are at the column parent (-1 for a root).
func scanBlockScalar(s string, i, parent int) blockScalar {
	var b blockScalar
	var chomp byte // '-' drops the final line break, and '+' keeps the empty lines after it too.
	for i++; strings.IndexByte("+-123456789", byteAt(s, i)) >= 0; i++ {
		if s[i] == '+' || s[i] == '-' {
			chomp = s[i]
		} else {
			b.explicit = true
			b.indent = max(parent, 0) + int(s[i]-'0')
		}
	}
	b.header, b.end = i, i
	body := nextLine(s, i)
	if !b.explicit {
		b.indent = max(parent+1, 1, detectIndent(s, body))
	}
	for line := body; line < len(s); {
		text := min(skipSpaces(s, line), line+b.indent)
		end := lineEnd(s, text)
		hasText := text < end
		isOutdented := hasText && text-line < b.indent
		if isOutdented || text == len(s) {
			b.tabbed = byteAt(s, text) == '\t'
			break
		}
		if hasText || chomp == '+' {
			b.end = end
		}
		line = end + breakAt(s, end)
	}
	if chomp != '-' && b.end > b.header {
		b.finalBreak = b.end < len(s)
		b.open = b.end == len(s)
	}
	return b
}

// detectIndent returns the deepest indentation from a line on, up to the first that is not empty.
func detectIndent(s string, line int) int {
	indent := 0
	for {
		text := skipSpaces(s, line)
		indent = max(indent, text-line)
		if breakAt(s, text) == 0 {
			return indent
		}
		line = nextLine(s, line)
	}
}
