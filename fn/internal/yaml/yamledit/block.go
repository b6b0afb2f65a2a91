package yamledit

// A blockEntry is the lines of one entry of a block collection. Its ranges start
// with a line break and stop short of one, so that they can be added and removed
// at the end of a stream that lacks a final break. Only the first entry, which
// may share its line with a dash, starts at its text. The fields are positions, in
// the order of the text, and the first two say where something starts.
type blockEntry struct {
	gap  int // blank lines and loose comments before it
	lead int // the comments right above a sequence's element, or else its text
	end  int // the end of its last line
	tail int // the end of the comments after it that are indented further

	kept bool // the entry is not removed
}

// blockEntries returns the lines of each entry of n, whose column is indent.
func (r *renderer) blockEntries(n *Node, indent int) []blockEntry {
	entries := make([]blockEntry, n.entries())
	previous := max(int(n.slot), r.pos)
	if n.syntax().mark.name != "" {
		previous = max(previous, n.props.markAt.end)
	}
	for i := range entries {
		value := n.entry(i)
		e := blockEntry{gap: previous, lead: int(value.head), end: lineEnd(r.src, int(value.end))}
		if n.kind == Sequence {
			e.lead = commentsAbove(r.src, e.lead, indent, previous)
		}
		if i == 0 {
			e.gap = e.lead
		} else {
			e.lead = endOfLineAbove(r.src, e.lead)
		}
		e.tail = commentsBelow(r.src, e.end, indent)
		entries[i] = e
		previous = e.tail
	}
	return entries
}

// endOfLineAbove returns the position of the line break before the line that holds i.
func endOfLineAbove(s string, i int) int {
	start := lineStart(s, i)
	return start - breakBefore(s, start)
}

// commentsAbove returns the first of the comments at this indent that stand
// right above i and after limit, or else i.
func commentsAbove(s string, i, indent, limit int) int {
	for skipSpaces(s, lineStart(s, i)) == i {
		above := lineStart(s, endOfLineAbove(s, i))
		text := skipSpaces(s, above)
		if above <= limit || text-above != indent || s[text] != '#' {
			break
		}
		i = above + indent
	}
	return i
}

// commentsBelow returns the end of the last comment that follows the line ending
// at end with more than this indent, or else end.
func commentsBelow(s string, end, indent int) int {
	for {
		text := skipWhite(s, end)
		if byteAt(s, text) != '#' || column(s, text) <= indent {
			return end
		}
		end = lineEnd(s, text)
	}
}

// spliceBlock writes a block collection in which entries are added, removed or moved.
func (r *renderer) spliceBlock(old *Node, steps []step, at place) {
	b := blockSplice{renderer: r, entries: r.blockEntries(old, at.indent), indent: at.indent}
	for _, s := range steps {
		if s.index != added {
			b.entries[s.index].kept = true
		}
	}
	r.copyTo(b.entries[0].gap)
	r.followLineEnd(b.entries[0].end)
	b.begin = r.written()

	b.skipRemoved(0)
	for _, s := range steps {
		if s.index == added {
			b.openLine()
			r.entry(s.key, s.value, s.addedMark(), at.indent)
			continue
		}
		e := b.entries[s.index]
		if s.index == 0 {
			b.openLine() // The text of the first entry brings no line break with it.
			r.pos = e.gap
		} else {
			b.seek(e.gap)
		}
		r.editEntry(old, s.index, s.value, at)
		r.copyTo(e.tail)
		r.followLineEnd(e.tail)
		b.skipRemoved(s.index + 1)
	}
	r.pos = b.entries[len(b.entries)-1].tail
}

// A blockSplice is the state of spliceBlock. Whatever comes first in the new collection must
// go where the old first entry stood, without a line break, because that may be after a dash.
type blockSplice struct {
	*renderer
	entries []blockEntry
	indent  int
	begin   int // how much had been written when the collection began
}

func (b *blockSplice) isAtFirst() bool { return b.written() == b.begin }

// openLine starts the line for an entry.
func (b *blockSplice) openLine() {
	if !b.isAtFirst() {
		b.startLine(b.indent)
	}
}

// seek moves to text that starts with a line break.
func (b *blockSplice) seek(pos int) {
	if b.isAtFirst() {
		pos = skipWhite(b.src, pos)
	}
	b.pos = pos
}

// skipRemoved skips the removed entries from i on, but keeps the comments around them.
func (b *blockSplice) skipRemoved(i int) {
	for ; i < len(b.entries) && !b.entries[i].kept; i++ {
		b.keepComments(b.entries[i].gap, b.entries[i].lead)
		b.keepComments(b.entries[i].end, b.entries[i].tail)
	}
}

func (b *blockSplice) keepComments(start, end int) {
	if hasComment(b.src[start:end]) {
		b.seek(start)
		b.copyTo(end)
	}
}
