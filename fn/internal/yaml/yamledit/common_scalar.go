package yamledit

import (
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// scalar reads a quoted scalar, or the first line of a plain one, and reports
// whether one was next.
func (p *commonParser) scalar(n *Node, inFlow bool) bool {
	n.kind = Scalar
	switch p.peek() {
	case '"', '\'':
		return p.quoted(n)
	case '?', ':', ',', '[', ']', '{', '}', '#', '&', '*', '!', '|', '>', '%', '@', '`':
		return false
	case '-', '.':
		if p.at('-') || hasMarker(p.src, p.pos, "...") {
			return false
		}
	}
	start := p.pos
	p.pos = plainEnd(p.src, start, inFlow)
	n.style = plainStyle
	n.setPlain(p.src[start:p.pos])
	return p.pos > start
}

// plainEnd returns where the plain scalar at i ends, or where its line does.
func plainEnd(s string, i int, inFlow bool) int {
	end := i // It lags behind i over spaces, which the scalar does not end in.
	for ; ; i++ {
		switch byteAt(s, i) {
		case 0, '\n':
			return end
		case ' ':
			if byteAt(s, i+1) == '#' {
				return end
			}
			continue
		case ':':
			if endsToken(s, i+1) {
				return end
			}
		case ',', '?', '[', ']', '{', '}':
			if inFlow {
				return end
			}
		}
		end = i + 1
	}
}

// setPlain makes n the plain scalar with this text. The library knows its type,
// but is asked only where that could be anything other than a string.
func (n *Node) setPlain(text string) {
	n.kind, n.typ = Scalar, stringType
	n.content = textContent(text)
	if SpellsNull(text) || spellsBool(text) || mayBeNumber(text) {
		n.resolve((&yaml.Node{Kind: yaml.ScalarNode, Value: text}).ShortTag())
	}
}

// mayBeNumber is false for most strings that only start like a number, such as 250m or --verbose.
// The library would try each kind of number on those, and allocate an error every time.
func mayBeNumber(text string) bool {
	// These are the characters of numbers in any base, and those of .inf and .nan.
	const inNumbers = "0123456789+-._abcdefABCDEFoOxXiInN"
	return startsLikeNumber(text) && strings.Trim(text, inNumbers) == ""
}

// continuePlain reads the further lines of a plain scalar in a collection at indent.
func (p *commonParser) continuePlain(n *Node, indent int) {
	for {
		next := skipWhite(p.src, p.pos)
		if !hasBreak(p.src[p.pos:next]) || column(p.src, next) <= indent || byteAt(p.src, next) == '#' {
			break
		}
		end := plainEnd(p.src, next, false)
		if end == next {
			break
		}
		p.pos = end
	}
	if p.pos > int(n.end) {
		n.end = int32(p.pos)
		n.setPlain(p.fold(p.src[n.start:n.end]))
	}
}

// quoted reads a quoted scalar, and reports whether it is common YAML.
func (p *commonParser) quoted(n *Node) bool {
	quote := p.peek()
	end := quotedEnd(p.src, p.pos)
	if end == len(p.src) { // It may not have been closed.
		return false
	}
	raw := p.src[p.pos+1 : end-1]
	if strings.Contains(raw, "\n---") || strings.Contains(raw, "\n...") {
		return false
	}
	p.pos = end
	text := p.fold(raw)
	if quote == '\'' {
		n.style = singleStyle
		n.content = textContent(strings.ReplaceAll(text, "''", "'"))
		return true
	}
	text, ok := unescape(text)
	n.style = doubleStyle
	n.content = textContent(text)
	return ok
}

// unescape resolves the escapes that YAML shares with Go, and reports whether
// the text has no others.
func unescape(text string) (string, bool) {
	if !strings.Contains(text, `\`) {
		return text, true
	}
	// In Go these stand for bytes, and in YAML for characters or nothing.
	for _, escape := range []string{`\x`, `\0`, `\1`, `\2`, `\3`} {
		if strings.Contains(text, escape) {
			return "", false
		}
	}
	text, err := strconv.Unquote(`"` + text + `"`)
	return text, err == nil
}

// fold joins the lines of a plain or quoted scalar, and counts them. A single line break
// becomes a space, and of several the first is dropped.
func (p *commonParser) fold(raw string) string {
	if !strings.Contains(raw, "\n") {
		return raw
	}
	var b strings.Builder
	b.Grow(len(raw))
	for end := strings.IndexByte(raw, '\n'); end >= 0; end = strings.IndexByte(raw, '\n') {
		b.WriteString(strings.TrimRight(raw[:end], " "))
		next := skipWhite(raw, end)
		breaks := strings.Count(raw[end:next], "\n")
		if breaks == 1 {
			b.WriteByte(' ')
		} else {
			b.WriteString(strings.Repeat("\n", breaks-1))
		}
		p.line += int32(breaks)
		raw = raw[next:]
	}
	b.WriteString(raw)
	return b.String()
}

// literal reads a scalar under "|" or "|-", in a collection at indent.
func (p *commonParser) literal(n *Node, indent int) {
	start := p.pos
	scalar := scanBlockScalar(p.src, start, indent)
	header := p.src[start:scalar.header]
	p.pos = scalar.header
	p.skipTrivia()
	hasBody := p.atLineEnd() && p.pos < scalar.end
	if !hasBody || (header != "|" && header != "|-") {
		p.giveUp()
		return
	}
	body := p.src[p.pos+1 : scalar.end]
	var b strings.Builder
	b.Grow(len(body))
	for line := range strings.Lines(body) {
		b.WriteString(line[min(scalar.indent, len(line)-1):])
		p.line++
	}
	if scalar.finalBreak {
		b.WriteByte('\n')
	}
	p.pos = scalar.end
	n.kind, n.style = Scalar, literalStyle
	n.content = textContent(b.String())
	n.start = int32(start)
	n.end = int32(scalar.end)
	n.flags |= mustVisit
}
