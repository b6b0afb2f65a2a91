package yamledit

import "strings"

// maxSimpleKey is a safe length for a key without "?". YAML allows 1024.
const maxSimpleKey = 1000

// Encode writes documents as block YAML, and skips nil ones.
func Encode(docs ...*Node) []byte {
	e := encoder{layout: defaultLayout, newline: "\n"}
	for _, doc := range docs {
		if doc == nil {
			continue
		}
		if e.out.Len() > 0 {
			e.write("---\n")
		}
		e.root(doc, 0)
		e.write("\n")
	}
	return []byte(e.out.String())
}

// JSON returns the value as JSON on one line, with its keys in order.
func (n *Node) JSON() string {
	if n == nil {
		return "null"
	}
	var e encoder
	e.flow(n, flowFormat{json: true, tight: true})
	return e.out.String()
}

// An encoder writes new values. It puts a line break before each line instead of
// after it, so its output can be inserted at the end of any existing line.
type encoder struct {
	out     strings.Builder
	layout  layout
	newline string
	blocks  []placedBlock
}

func (e *encoder) write(s string) { e.out.WriteString(s) }

func (e *encoder) spaces(n int) {
	for range n {
		e.out.WriteByte(' ')
	}
}

func (e *encoder) startLine(indent int) {
	e.write(e.newline)
	e.spaces(indent)
}

// needsBlock reports whether n has entries, which in block style take lines.
func needsBlock(n *Node) bool { return n.isCollection() && len(n.kids) > 0 }

// needsLiteral reports whether n is best written as a literal block.
func needsLiteral(n *Node) bool {
	return n.IsString() && strings.Contains(n.text, "\n") && fitsLiteral(n.text)
}

func (e *encoder) root(n *Node, indent int) {
	if needsBlock(n) {
		e.entries(n, indent)
	} else {
		e.flow(n, flowFormat{})
	}
}

// entries writes a block collection. The first entry continues the open line.
func (e *encoder) entries(n *Node, indent int) {
	first := true
	for key, value := range n.distinct() {
		if !first {
			e.startLine(indent)
		}
		first = false
		e.entry(key, value, mark{}, indent)
	}
}

// entry writes a block mapping's entry, or a block sequence's if key is nil.
func (e *encoder) entry(key, value *Node, m mark, indent int) {
	if key == nil {
		e.write("-")
	} else if k := spellKey(key, false); len(k) > maxSimpleKey {
		e.write("? " + k)
		e.startLine(indent)
		e.write(":")
	} else {
		e.write(k)
		e.write(":")
	}
	inner := e.layout.inner(indent, key == nil, value)
	switch {
	case needsBlock(value) && key == nil:
		e.spaces(inner - indent - 1)
		e.entries(value, inner)
	case needsBlock(value):
		e.word(m.comment())
		e.startLine(inner)
		e.entries(value, inner)
	case needsLiteral(value):
		e.word(customTag(value))
		e.write(" ")
		start := e.out.Len()
		e.write(literalHeader(value.text))
		e.word(m.comment())
		e.literalBody(value.text, start, indent, inner)
	default:
		e.word(customTag(value))
		e.word(spellInline(value, noStyle, false))
		e.word(m.comment())
	}
}

// word writes s after a space, unless it is empty.
func (e *encoder) word(s string) {
	if s != "" {
		e.write(" ")
		e.write(s)
	}
}

// customTag returns the tag that a copy of a string needs to mean the same.
func customTag(n *Node) string {
	tag := n.unaliased().syntax().tag
	if n.IsString() && (tag == "!!binary" || len(tag) > 1 && skipName(tag, 1) == len(tag)) {
		return tag
	}
	return ""
}

func spellKey(key *Node, inFlow bool) string {
	if key.text == "" {
		return `""`
	}
	return spell(key.unaliased(), noStyle, inFlow)
}

// spellInline writes a scalar, a null or an empty collection.
func spellInline(n *Node, like style, inFlow bool) string {
	switch n.kind {
	case Mapping:
		return "{}"
	case Sequence:
		return "[]"
	default:
		return spell(n.unaliased(), like, inFlow)
	}
}

func literalHeader(text string) string {
	if strings.HasSuffix(text, "\n") {
		return "|"
	}
	return "|-"
}

// literalBody writes the lines of a literal whose header is at start.
func (e *encoder) literalBody(text string, start, parent, indent int) {
	body, finalBreak := strings.CutSuffix(text, "\n")
	for line := range strings.SplitSeq(body, "\n") {
		if line == "" {
			e.write(e.newline)
		} else {
			e.startLine(indent)
			e.write(line)
		}
	}
	e.blocks = append(e.blocks, placedBlock{extent{start, e.out.Len()}, parent, finalBreak, text})
}

// A flowFormat says how to write in flow style.
type flowFormat struct {
	json  bool // quote every string
	tight bool // no space after commas and colons
	// With a step, each entry has its own line, indented that much more than
	// margin, which is the indentation of the open line.
	margin, step string
}

func (f flowFormat) space() string {
	if f.tight {
		return ""
	}
	return " "
}

func (e *encoder) flow(n *Node, f flowFormat) {
	switch {
	case needsBlock(n):
		brackets := spellInline(n, noStyle, true)
		inner := f
		inner.margin += f.step
		e.write(brackets[:1])
		first := true
		for key, value := range n.distinct() {
			if !first {
				e.write(",")
			}
			if f.step != "" {
				e.write(e.newline + inner.margin)
			} else if !first {
				e.write(f.space())
			}
			first = false
			e.flowKey(key, f)
			e.flow(value, inner)
		}
		if f.step != "" {
			e.write(e.newline + f.margin)
		}
		e.write(brackets[1:])
	case f.json && !n.isCollection():
		e.write(spellJSON(n))
	default:
		if tag := customTag(n); tag != "" {
			e.write(tag + " ")
		}
		e.write(spellInline(n, noStyle, true))
	}
}

// flowKey writes a key and its colon, or nothing if key is nil.
func (e *encoder) flowKey(key *Node, f flowFormat) {
	switch {
	case key == nil:
	case f.json:
		e.write(quote(key.text) + ":" + f.space())
	default:
		k := spellKey(key, true)
		if len(k) > maxSimpleKey {
			e.write("? ")
		}
		e.write(k + ": ")
	}
}

// Inline returns a string as YAML on one line, fit for a flow collection too.
func Inline(s string) string { return spell(String(s), plainStyle, true) }
