package yamledit

import (
	"fmt"
	"strings"
	"sync/atomic"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// A converter turns the library's nodes into ours. The library says neither
// where a node ends nor at which byte it starts, so the converter walks the text
// in step with the tree. The text is known to be valid by then.
type converter struct {
	arena
	src      string
	pos      int
	lines    int // before the piece being converted
	hasMarks bool
	used     *usage
	anchors  map[string]*anchor
	weight   int  // the number of values so far, with aliases expanded
	deepest  int  // the greatest depth within the innermost open anchor
	scratch  Node // the key being read
	err      error
}

// An anchor is an anchored node and its size with aliases expanded.
type anchor struct {
	node           *Node // nil until it is complete
	weight, height int
}

// A nesting describes the collections around a node.
type nesting struct {
	depth  int
	indent int // the column of the enclosing block collection's entries
	inFlow bool
	isKey  bool
}

func (c *converter) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *converter) failf(n *Node, format string, args ...any) {
	c.fail(fmt.Errorf("line %d: %s", n.line, fmt.Sprintf(format, args...)))
}

// unsupported fails because the text does not have the token that the library's tree implies.
func (c *converter) unsupported(n *Node) { c.failf(n, "this YAML syntax is not supported") }

// expect consumes the next token, which must be an indicator.
func (c *converter) expect(n *Node, indicator byte) {
	if !c.accept(indicator) {
		c.unsupported(n)
	}
}

// accept consumes the next token if it is this indicator.
func (c *converter) accept(indicator byte) bool {
	i := skipTrivia(c.src, c.pos)
	if byteAt(c.src, i) != indicator {
		return false
	}
	c.pos = i + 1
	return true
}

func (c *converter) document(doc *yaml.Node) (*Node, error) {
	for {
		c.pos = skipTrivia(c.src, c.pos)
		if byteAt(c.src, c.pos) != '%' && !hasMarker(c.src, c.pos, "...") {
			break
		}
		c.pos = lineEnd(c.src, c.pos)
	}
	if hasMarker(c.src, c.pos, "---") {
		c.pos += len("---")
	}
	before := c.count
	root := c.node()
	c.convert(root, doc.Content[0], c.pos, nesting{indent: -1})
	if c.used.values.Add(int64(c.count-before)) > maxValues {
		c.fail(tooManyValues(root.Line()))
	}
	return root, c.err
}

// convert fills n from y, whose text is next and whose entry starts at head.
func (c *converter) convert(n *Node, y *yaml.Node, head int, at nesting) {
	n.line, n.head = int32(c.lines+y.Line), int32(head)
	if at.depth > maxDepth {
		c.fail(tooDeep(n.Line()))
	}
	if c.err != nil {
		return
	}
	c.properties(n, y, at)
	n.slot = int32(c.pos)

	var own *anchor
	weight, deepest := c.weight, max(c.deepest, at.depth)
	if y.Anchor != "" {
		if c.anchors == nil {
			c.anchors = make(map[string]*anchor)
		}
		own = new(anchor)
		c.anchors[y.Anchor] = own
	}
	c.weight += 1 + len(y.Value)/bytesPerValue
	c.deepest = at.depth

	switch y.Kind {
	case yaml.AliasNode:
		c.alias(n, y.Value, at)
	case yaml.ScalarNode:
		c.scalar(n, y, at)
	default:
		c.collection(n, y, at)
	}
	n.end = int32(c.pos)
	if c.hasMarks && !at.inFlow && !at.isKey && at.depth > 0 && c.err == nil {
		c.commentMark(n, at)
	}
	if own != nil {
		*own = anchor{node: n, weight: c.weight - weight, height: c.deepest - at.depth}
	}
	c.deepest = max(c.deepest, deepest)
}

// properties consumes a node's anchor and tag, which come in either order.
func (c *converter) properties(n *Node, y *yaml.Node, at nesting) {
	anchored, tagged := y.Anchor != "", y.Style&yaml.TaggedStyle != 0
	for {
		i := skipTrivia(c.src, c.pos)
		switch next := byteAt(c.src, i); {
		case next == '&' && anchored:
			anchored = false
			c.pos = skipName(c.src, i+1)
			if m := markInAnchor(y.Anchor); m.name != "" && (at.inFlow || at.isKey) {
				c.setMark(n, m, extent{i, c.pos})
			} else {
				n.ensureProps().anchor = y.Anchor
				n.flags |= mustVisit
			}
		case next == '!' && n.syntax().tag == "" && (tagged || c.ownsBareTag(y, i)):
			for c.pos = i; !endsToken(c.src, c.pos); {
				c.pos++
			}
			p := n.ensureProps()
			p.tag, p.tagAt = c.src[i:c.pos], extent{i, c.pos}
		default:
			return
		}
	}
}

// ownsBareTag reports whether the tag at i is a "!" that belongs to y and not to
// a key that follows. The library's tree does not show such a tag.
func (c *converter) ownsBareTag(y *yaml.Node, i int) bool {
	if !endsToken(c.src, i+1) {
		return false
	}
	next := skipTrivia(c.src, i+1)
	if y.Anchor != "" && byteAt(c.src, next) == '&' {
		next = skipTrivia(c.src, skipName(c.src, next+1))
	}
	endsLine := next == len(c.src) || hasBreak(c.src[i:next])
	switch {
	case y.Style != 0 || y.Value != "":
		return true
	case y.Kind == yaml.ScalarNode:
		return endsLine || !hasBreak(c.src[c.pos:i])
	}
	return endsLine
}

func (c *converter) commentMark(n *Node, at nesting) {
	i := skipBlanks(c.src, int(n.end))
	switch {
	case n.style == blockStyle:
		i = skipWhite(c.src, int(n.slot))
	case n.isBlockScalar():
		i = skipBlanks(c.src, scanBlockScalar(c.src, int(n.start), at.indent).header)
	}
	if m, end := markInComment(c.src, i); m.name != "" {
		c.setMark(n, m, extent{i, end})
	}
}

func (c *converter) setMark(n *Node, m mark, at extent) {
	p := n.ensureProps()
	p.mark, p.markAt, p.detached = m, at, new(atomic.Bool)
	if a := c.anchors[m.name]; a != nil && p.target == nil {
		p.target = a.node
	}
	n.flags |= mustVisit
}

func (c *converter) alias(n *Node, name string, at nesting) {
	c.expect(n, '*')
	n.start = int32(c.pos - 1)
	c.pos = skipName(c.src, c.pos)
	a := c.anchors[name]
	switch {
	case a == nil || a.node == nil:
		c.failf(n, "an alias stands inside its own anchor")
		return
	case at.depth+a.height > maxDepth:
		c.fail(tooDeep(n.Line()))
	case c.used.aliased.Add(int64(a.weight)*int64(1+(at.depth+a.height)/bytesPerValue)) > maxAliased:
		c.fail(tooManyAliased(n.Line()))
	}
	c.weight += a.weight
	c.deepest = at.depth + a.height
	n.kind, n.typ, n.text, n.kids = a.node.kind, a.node.typ, a.node.text, a.node.kids
	n.style = aliasStyle
	n.flags |= mustVisit
	p := n.ensureProps()
	p.alias, p.target = name, a.node
}

func (c *converter) scalar(n *Node, y *yaml.Node, at nesting) {
	start := skipTrivia(c.src, c.pos)
	inner := start
	switch {
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		if n.style = literalStyle; y.Style&yaml.FoldedStyle != 0 {
			n.style = foldedStyle
		}
		c.expectAny(n, start, "|>")
		n.flags |= mustVisit
		c.pos = min(scanBlockScalar(c.src, start, at.indent).end, len(c.src))
	case y.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0:
		if n.style = doubleStyle; y.Style&yaml.SingleQuotedStyle != 0 {
			n.style = singleStyle
		}
		c.expectAny(n, start, `"'`)
		inner, c.pos = min(start+1, len(c.src)), quotedEnd(c.src, start)
	case y.Value == "":
		if at.inFlow && byteAt(c.src, c.pos) == ' ' && byteAt(c.src, c.pos+1) != '#' {
			c.pos++ // in {key: }, the space is part of the colon
		}
		n.style, start = plainStyle, c.pos
	default:
		n.style = plainStyle
		c.plain(n, start, y.Value)
	}
	n.start, n.text = int32(start), y.Value
	if strings.HasPrefix(c.src[inner:], y.Value) {
		n.text = c.src[inner : inner+len(y.Value)]
	}
	n.resolve(y.Tag)
}

func (c *converter) expectAny(n *Node, i int, indicators string) {
	if strings.IndexByte(indicators, byteAt(c.src, i)) < 0 {
		c.unsupported(n)
	}
}

// plain consumes a plain scalar, whose text is its value but for white space.
func (c *converter) plain(n *Node, i int, value string) {
	if strings.HasPrefix(c.src[i:], value) {
		c.pos = i + len(value)
		return
	}
	for j := skipWhite(value, 0); j < len(value); j = skipWhite(value, j+1) {
		if i = skipWhite(c.src, i); byteAt(c.src, i) != value[j] {
			c.unsupported(n)
			return
		}
		i++
	}
	c.pos = i
}

// resolve sets a scalar's type. Timestamps are strings, as in Kubernetes.
func (n *Node) resolve(tag string) {
	n.kind = Scalar
	switch tag {
	case yaml.NodeTagNull:
		n.kind, n.text = Null, NullAs(n.text).text
	case yaml.NodeTagBool:
		if spellsBool(n.text) {
			n.typ = boolType
		}
	case yaml.NodeTagInt, yaml.NodeTagFloat:
		// An explicit tag may stand on text that is no number.
		if n.syntax().tag == "" {
			n.typ = numberType
		} else if _, ok := canonicalNumber(n.text); ok && ambiguous(n.text) && n.text[0] != '_' {
			n.typ = numberType
		}
	}
}
