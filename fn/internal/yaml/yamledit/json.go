package yamledit

import (
	"encoding/json"
	"errors"
	"strings"
)

var errNotJSON = errors.New("not JSON")

// A jsonParser reads JSON. The library refuses some valid JSON: surrogate pairs,
// some tabs, long keys, and values that follow one another. This parser is also
// several times faster, and needs no memory beyond the result.
type jsonParser struct {
	arena
	src  string
	pos  int
	line int32
	room int // how many values it may read
}

// parseJSON is parsePiece for JSON objects and arrays, with or without "---"
// between them. Anything else is errNotJSON, for the YAML parser to explain.
func parseJSON(src string, at extent, lines int, used *usage) ([]*Node, error) {
	p := jsonParser{src: src[:at.end], pos: at.start, line: int32(lines + 1), room: maxValues - int(used.values.Load())}
	var docs []*Node
	for {
		next := p.peek()
		switch {
		case p.pos == at.end:
			used.values.Add(int64(p.count))
			return docs, nil
		case hasMarker(src, p.pos, "---"):
			p.pos += len("---")
		case next == '{' || next == '[':
			doc, err := p.value(p.pos, 0)
			if err != nil {
				return nil, err
			}
			doc.flags |= strictJSON
			docs = append(docs, doc)
		default:
			return nil, errNotJSON
		}
	}
}

// peek skips white space and returns the next byte, or 0 at the end.
func (p *jsonParser) peek() byte {
	for ; p.pos < len(p.src); p.pos++ {
		c := p.src[p.pos]
		switch {
		case c == '\n', c == '\r' && byteAt(p.src, p.pos+1) != '\n':
			p.line++
		case c != ' ' && c != '\t' && c != '\r':
			return c
		}
	}
	return 0
}

// accept consumes the next token if it is c.
func (p *jsonParser) accept(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.pos++
	return true
}

func (p *jsonParser) value(head, depth int) (*Node, error) {
	switch {
	case depth > maxDepth:
		return nil, tooDeep(int(p.line))
	case p.count > p.room:
		return nil, tooManyValues(int(p.line))
	}
	n := p.node()
	n.head = int32(head)
	n.slot = int32(p.pos)
	next := p.peek()
	n.start = int32(p.pos)
	n.line = p.line
	var err error
	switch next {
	case '{':
		n.kind = Mapping
		err = p.collection(n, '}', depth)
	case '[':
		n.kind = Sequence
		err = p.collection(n, ']', depth)
	case '"':
		err = p.string(n)
	default:
		err = p.literal(n)
	}
	n.end = int32(p.pos)
	return n, err
}

func (p *jsonParser) collection(n *Node, closer byte, depth int) error {
	n.style = flowStyle
	p.pos++
	base := len(p.stack)
	for !p.accept(closer) {
		if len(p.stack) > base {
			if !p.accept(',') {
				return errNotJSON
			}
		}
		p.peek() // This moves to the entry's first byte.
		head := p.pos
		if n.kind == Mapping {
			if err := p.keyAndColon(); err != nil {
				return err
			}
		}
		value, err := p.value(head, depth+1)
		if err != nil {
			return err
		}
		p.push(value)
	}
	n.content = kidsContent(p.pop(base))
	return nil
}

func (p *jsonParser) keyAndColon() error {
	if p.peek() != '"' {
		return errNotJSON
	}
	var key Node
	if err := p.string(&key); err != nil {
		return err
	}
	if !p.accept(':') {
		return errNotJSON
	}
	p.push(p.key(&key))
	return nil
}

func (p *jsonParser) string(n *Node) error {
	n.kind, n.style = Scalar, doubleStyle
	escaped := false
	for i := p.pos + 1; i < len(p.src) && p.src[i] >= ' '; i++ {
		switch p.src[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			raw := p.src[p.pos : i+1]
			p.pos = i + 1
			n.content = textContent(raw[1 : len(raw)-1])
			if escaped {
				var text string
				if err := json.Unmarshal([]byte(raw), &text); err != nil {
					return errNotJSON
				}
				n.content = textContent(text)
			}
			return nil
		}
	}
	return errNotJSON
}

// literal reads a number, true, false or null.
func (p *jsonParser) literal(n *Node) error {
	start := p.pos
	for p.pos < len(p.src) && (isWordByte(p.src[p.pos]) || strings.IndexByte("+-.", p.src[p.pos]) >= 0) {
		p.pos++
	}
	n.kind, n.style = Scalar, plainStyle
	n.content = textContent(p.src[start:p.pos])
	switch {
	case n.text() == "null":
		n.kind = Null
	case n.text() == "true" || n.text() == "false":
		n.typ = boolType
	case isJSONNumber(n.text()):
		n.typ = numberType
	default:
		return errNotJSON
	}
	return nil
}

func isJSONNumber(s string) bool {
	return strings.IndexByte("-0123456789", byteAt(s, 0)) >= 0 && json.Valid([]byte(s))
}
