package yamledit

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// SpellsNull reports whether YAML reads a plain scalar as null.
func SpellsNull(s string) bool {
	switch s {
	case "", "~", "null", "Null", "NULL":
		return true
	}
	return false
}

func spellsBool(s string) bool {
	switch s {
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return true
	}
	return false
}

// canonical returns one spelling for all scalars of the same type and value.
func (n *Node) canonical() string {
	switch n.typ {
	case boolType:
		return strings.ToLower(n.text())
	case numberType:
		if s, ok := canonicalNumber(n.text()); ok {
			return s
		}
	}
	return n.text()
}

func canonicalNumber(s string) (string, bool) {
	s = strings.ReplaceAll(s, "_", "")
	if i, err := strconv.ParseInt(s, 0, 64); err == nil {
		return strconv.FormatInt(i, 10), true
	}
	if u, err := strconv.ParseUint(s, 0, 64); err == nil {
		return strconv.FormatUint(u, 10), true
	}
	s = strings.ToLower(strings.TrimPrefix(s, "+"))
	switch s {
	case ".inf", "-.inf", ".nan":
		return s, true
	}
	f, err := strconv.ParseFloat(s, 64)
	switch {
	case err != nil || math.IsInf(f, 0) || math.IsNaN(f):
		return "", false
	case f == math.Trunc(f) && math.Abs(f) < 1<<63:
		return strconv.FormatInt(int64(f), 10), true
	}
	return strconv.FormatFloat(f, 'g', -1, 64), true
}

// numberOrDate matches a superset of the integers, floats, sexagesimals and
// timestamps of YAML 1.1 and 1.2, once underscores are removed. Examples are
// 0x1F, 1e3, 12:30 and 2024-01-31.
var numberOrDate = regexp.MustCompile(`^(?i:` +
	`[-+]?(0x[0-9a-f]*|0[ob][-+]?[0-7]*|\.inf|\.nan|[0-9]*(:[0-9]+)*(\.[0-9]*)?(e[-+]?[0-9]+)?)` +
	`|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}([t ].*)?)$`)

// ambiguous reports whether some YAML reader would take s, unquoted, for
// something other than a string.
func ambiguous(s string) bool {
	if s == "" {
		return true
	}
	if len(s) <= len("false") {
		switch strings.ToLower(s) {
		case "y", "n", "yes", "no", "on", "off", "true", "false", "null", "~", "<<", "=":
			return true
		}
	}
	return startsLikeNumber(s) && numberOrDate.MatchString(strings.ReplaceAll(s, "_", ""))
}

func startsLikeNumber(s string) bool { return strings.IndexByte("+-.0123456789", byteAt(s, 0)) >= 0 }

// printable reports whether r may stand for itself within a line.
func printable(r rune) bool {
	if r < utf8.RuneSelf {
		return isPlainASCII(byte(r))
	}
	switch r {
	case '\u2028', '\u2029', '\uFEFF', '\uFFFE', '\uFFFF':
		return false
	}
	return r >= 0xA0
}

func allPrintable(s string) bool {
	for _, r := range s {
		if !printable(r) {
			return false
		}
	}
	return true
}

// fitsPlain reports whether s, unquoted, is read as one scalar with that text.
func fitsPlain(s string, inFlow bool) bool {
	if s == "" || s == "-" || !allPrintable(s) {
		return false
	}
	startsWithIndicator := strings.IndexByte(" ?:,[]{}#&*!|>'\"%@`", s[0]) >= 0 || strings.HasPrefix(s, "- ")
	startsWithMarker := strings.HasPrefix(s, "---") || strings.HasPrefix(s, "...")
	if startsWithIndicator || startsWithMarker || strings.HasSuffix(s, " ") {
		return false
	}
	looksLikeKey := strings.HasSuffix(s, ":") || strings.Contains(s, ": ")
	if looksLikeKey || strings.Contains(s, " #") {
		return false
	}
	return !inFlow || !strings.ContainsAny(s, ",?[]{}")
}

// fitsBlock reports whether s has only characters that a block scalar can hold.
func fitsBlock(s string) bool {
	for _, r := range s {
		if !printable(r) && r != '\n' && r != '\t' {
			return false
		}
	}
	return true
}

// fitsLiteral reports whether s can be a literal block that needs neither an
// indentation indicator nor blank lines after it.
func fitsLiteral(s string) bool {
	startsWithText := s != "" && !isBlank(s[0]) && s[0] != '\n'
	return startsWithText && !strings.HasSuffix(s, "\n\n") && fitsBlock(s)
}

// spell writes a scalar or a null on one line. A string keeps the quotes of the
// given style if it can, and otherwise gets them only if it needs them.
func spell(n *Node, like style, inFlow bool) string {
	switch {
	case n.kind == Null && n.text() == "" && inFlow:
		return "null"
	case !n.IsString():
		return n.text()
	case like == doubleStyle:
		return quote(n.text())
	case like == singleStyle && allPrintable(n.text()):
		return "'" + strings.ReplaceAll(n.text(), "'", "''") + "'"
	case !fitsPlain(n.text(), inFlow):
		return quote(n.text())
	case n.style == plainStyle && n.syntax().tag == "" && n.text() != "<<":
		// Kubernetes reads an unquoted yes as true, so a copy of one must stay unquoted.
		return n.text()
	case ambiguous(n.text()):
		return quote(n.text())
	}
	return n.text()
}

// quote returns s in double quotes, valid as both YAML and JSON.
func quote(s string) string { return `"` + escape(s) + `"` }

func escape(s string) string {
	if allPrintable(s) && !strings.Contains(s, `"`) && !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b.WriteByte('\\')
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		case printable(r):
			b.WriteRune(r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

// spellJSON writes a scalar or a null as JSON. Infinity and NaN, which JSON
// lacks, become strings.
func spellJSON(n *Node) string {
	switch {
	case n.kind == Null:
		return "null"
	case n.typ == boolType:
		return n.canonical()
	case n.typ == numberType:
		if isJSONNumber(n.text()) {
			return n.text()
		}
		s := n.canonical()
		if isJSONNumber(s) {
			return s
		}
	}
	return quote(n.text())
}
