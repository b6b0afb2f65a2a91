package yamledit

import (
	"cmp"
	"strings"
)

// A flowGap is the text between an entry of a flow collection and the next entry or the
// closing bracket, cut into the parts that it has in this order.
type flowGap struct {
	beforeComma string
	comma       bool
	comment     string // on the entry's line
	rest        string
}

func (r *renderer) gapAfter(n *Node, i int) flowGap {
	end := n.end - 1
	if i+1 < n.entries() {
		end = n.entry(i + 1).head
	}
	var g flowGap
	text := r.src[n.entry(i).end:end]
	comma := skipTrivia(text, 0)
	if comma < len(text) {
		g.beforeComma = text[:comma]
		g.comma = true
		text = text[comma+1:]
	}
	if byteAt(text, skipBlanks(text, 0)) == '#' {
		g.comment = text[:lineEnd(text, 0)]
	}
	g.rest = text[len(g.comment):]
	return g
}

// opening returns the text between a flow collection's bracket and its first
// entry, or its other bracket.
func (r *renderer) opening(n *Node) string {
	if n.entries() == 0 {
		return r.src[n.start+1 : n.end-1]
	}
	return r.src[n.start+1 : n.entry(0).head]
}

// separator returns the white space that a flow collection has after a comma: a
// line break and an indentation, or blanks. It reports false if the collection
// has too few entries to tell.
func (r *renderer) separator(n *Node) (string, bool) {
	if n.entries() > 1 {
		return lastLine(r.gapAfter(n, 0).rest), true
	}
	space := lastLine(r.opening(n))
	return space, n.entries() == 1 && hasBreak(space)
}

// lastLine returns the last line of s with the break before it.
func lastLine(s string) string { return s[endOfLineAbove(s, len(s)):] }

// formatOf returns the format for values within the flow collection n.
func (r *renderer) formatOf(n *Node, outer flowFormat) flowFormat {
	f := flowFormat{json: outer.json, tight: outer.tight}
	if n.entries() == 0 || n.style == pairStyle {
		return f
	}
	if n.kind == Mapping {
		first := n.entry(0)
		f.json = n.written()[0].style == doubleStyle
		f.tight = f.json && !endsToken(r.src, int(first.slot)) && first.props == nil
	}
	space, known := r.separator(n)
	if known && hasBreak(space) {
		f.margin = space[breakAt(space, 0):]
		closing := lastLine(r.gapAfter(n, n.entries()-1).rest)
		if hasBreak(closing) {
			f.step = strings.TrimPrefix(f.margin, closing[breakAt(closing, 0):])
		}
		f.step = cmp.Or(f.step, outer.step, "  ")
	}
	return f
}

// spliceFlow writes a flow collection in which entries are added, removed or
// moved. An entry keeps the white space before it and the comment after it.
func (r *renderer) spliceFlow(old *Node, steps []step, at place) {
	var closing flowGap
	if old.entries() > 0 {
		closing = r.gapAfter(old, old.entries()-1)
	}
	separator, known := r.separator(old)
	if !known {
		separator = at.format.space()
	}
	r.copyTo(int(old.start) + 1)
	// A collection that ends up empty loses the white space inside its brackets, but no comment.
	opening := r.opening(old)
	if len(steps) > 0 || closing.rest == "" || hasComment(opening) {
		r.write(opening)
	}

	var gap flowGap // after the entry that was written last
	for i, s := range steps {
		lead := separator
		if s.index > 0 {
			lead = r.gapAfter(old, s.index-1).rest
		}
		if i > 0 {
			r.spaceAfter(gap, lead, at)
		} else if hasComment(lead) {
			r.write(lead)
		}
		gap = r.flowEntry(old, s, at)
		gap.comma = i < len(steps)-1 || closing.comma
		r.endFlowEntry(gap)
	}
	if len(steps) > 0 || hasComment(closing.rest) {
		r.spaceAfter(gap, closing.rest, at)
	}
	r.pos = int(old.end) - 1
}

// endFlowEntry writes the comma and the comment that follow an entry.
func (r *renderer) endFlowEntry(gap flowGap) {
	if gap.comma || hasComment(gap.beforeComma) {
		r.write(gap.beforeComma)
	}
	if gap.comma {
		r.write(",")
	} else if strings.HasPrefix(gap.comment, "#") {
		r.write(" ") // Only a comma stood between the value and the comment.
	}
	r.write(gap.comment)
}

// spaceAfter writes white space after a gap. If the gap ends in a comment, the line has to end.
func (r *renderer) spaceAfter(gap flowGap, space string, at place) {
	if gap.comment != "" && breakAt(space, 0) == 0 {
		r.startLine(at.indent + 1)
	}
	r.write(space)
}

// flowEntry writes one entry, and returns the gap that followed it before.
func (r *renderer) flowEntry(parent *Node, s step, at place) flowGap {
	if s.index == added {
		r.flowKey(s.key, at.format)
		if s.mark != nil {
			r.writeMarkAnchor(*s.mark)
			r.write(" ")
		}
		r.flow(s.value, at.format)
		return flowGap{}
	}
	old := parent.entry(s.index)
	r.pos = int(old.head)
	r.editEntry(parent, s.index, s.value, at)
	r.copyTo(int(old.end))

	// A comma must not touch a colon or a tag that has no value after it.
	last := old
	if old.style == pairStyle {
		last = old.entry(0)
	}
	if last.hasNoText() {
		r.needsCheck = true
		hasColonOrTag := last.flags&noColon == 0 || last.syntax().tag != ""
		if hasColonOrTag && r.lastByte() != ' ' && endsToken(r.src, r.pos) {
			r.write(" ")
		}
	}
	return r.gapAfter(parent, s.index)
}
