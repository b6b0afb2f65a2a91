package fieldpath

// This file writes a path as text, which parse.go reads back as a pattern.

import "strconv"

// String returns the path in the syntax of Parse. It identifies a list's element
// by name if that is unique, as in containers[name=app], so that the path stays
// right when the list is reordered.
func (p *Path) String() string {
	return string(p.appendTo(make([]byte, 0, usualLength), oneElement))
}

// General is like String, but has [] for each list element: spec.containers[].image.
func (p *Path) General() string { return string(p.appendTo(nil, everyElement)) }

// An elementStyle says how the list elements on a path are written.
type elementStyle uint8

const (
	oneElement   elementStyle = iota // [name=app] or [2]
	everyElement                     // []
)

func (p *Path) appendTo(text []byte, style elementStyle) []byte {
	if p.kind == rootPath {
		return text
	}
	text = p.parent.appendTo(text, style)
	if p.kind == keyPath && isPlain(p.key) {
		if len(text) > 0 {
			text = append(text, '.')
		}
		return append(text, p.key...)
	}

	text = append(text, '[')
	switch {
	case p.kind == keyPath:
		text = strconv.AppendQuote(text, p.key)
	case p.kind == documentPath:
		text = append(text, "doc="...)
		text = strconv.AppendInt(text, int64(p.index), 10)
	case style == oneElement:
		text = p.appendElement(text)
	}
	return append(text, ']')
}

// appendElement appends what stands in brackets for an element: name=app, or else its position.
func (p *Path) appendElement(text []byte) []byte {
	name := NameOf(p.Node)
	if name == "" || p.sharesName(name) {
		return strconv.AppendInt(text, int64(p.index), 10)
	}
	text = append(text, "name="...)
	if isPlain(name) {
		return append(text, name...)
	}
	return strconv.AppendQuote(text, name)
}

// sharesName reports whether another element of the list has this element's name.
func (p *Path) sharesName(name string) bool {
	if p.hasUniqueName {
		return false
	}
	for i, sibling := range p.parent.Node.Items() {
		if i != int(p.index) && NameOf(sibling) == name {
			return true
		}
	}
	return false
}

// isPlain reports whether a key or name needs no quotes.
func isPlain(s string) bool { return s != "" && plainPrefix(s) == s }

// plainPrefix returns the letters, digits, dashes and underscores that s starts with.
func plainPrefix(s string) string {
	for i := range len(s) {
		c := s[i]
		isLower := 'a' <= c && c <= 'z'
		isUpper := 'A' <= c && c <= 'Z'
		isDigit := '0' <= c && c <= '9'
		isPunctuation := c == '-' || c == '_'
		if !isLower && !isUpper && !isDigit && !isPunctuation {
			return s[:i]
		}
	}
	return s
}
