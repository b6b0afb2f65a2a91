package yamledit

// A blockEntry is the lines of one entry of a block collection. Its ranges start
// with a line break and stop short of one, so that they can be added and removed
// at the end of a stream that lacks a final break. Only the first entry, which
// may share its line with a dash, starts at its text.
type blockEntry struct {
	gap  int // blank lines and loose comments before it
	lead int // the comments right above a sequence's element, or else its text
	end  int // the end of its last line
	tail int // the end of the comments after it that are indented further
}

// blockEntries returns the lines of each entry of n, whose column is indent.
func (r *renderer) blockEntries(n *Node, indent int) []blockEntry {
	entries := make([]blockEntry, n.entries())
	previous := max(int(n.slot), r.pos)
	if p := n.syntax(); p.mark.name != "" {
		previous = max(previous, p.markAt.end)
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
		entries[i], previous = e, e.tail
	}
	return entries
}

func endOfLineAbove(s string, i int) int {
	start := lineStart(s, i)
	return start - breakBefore(s, start)
}

// commentsAbove returns the first of the comments at this indent that stand
// right above i and after limit, or else i.
func commentsAbove(s string, i, indent, limit int) int {
	for skipSpaces(s, lineStart(s, i)) == i {
		above := lineStart(s, endOfLineAbove(s, i))
		if text := skipSpaces(s, above); above <= limit || text-above != indent || s[text] != '#' {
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
	entries := r.blockEntries(old, at.indent)
	kept := make([]bool, len(entries))
	for _, s := range steps {
		if s.index != added {
			kept[s.index] = true
		}
	}
	r.copyTo(entries[0].gap)
	r.followLineEnd(entries[0].end)
	begin := r.written()
	// open starts a new line, unless this is the first entry.
	open := func() {
		if r.written() > begin {
			r.startLine(at.indent)
		}
	}
	// seek moves to text that starts with a line break, and skips that break for the first entry.
	seek := func(pos int) {
		if r.pos = pos; r.written() == begin {
			r.pos = skipWhite(r.src, pos)
		}
	}
	// skipRemoved skips the removed entries from i on, but keeps the comments around them.
	skipRemoved := func(i int) {
		for ; i < len(entries) && !kept[i]; i++ {
			e := entries[i]
			for _, x := range []extent{{e.gap, e.lead}, {e.end, e.tail}} {
				if hasComment(r.src[x.start:x.end]) {
					seek(x.start)
					r.copyTo(x.end)
				}
			}
		}
	}

	skipRemoved(0)
	for _, s := range steps {
		if s.index == added {
			open()
			r.entry(s.key, s.value, s.mark, at.indent)
			continue
		}
		e := entries[s.index]
		if s.index == 0 {
			open()
			r.pos = e.gap
		} else {
			seek(e.gap)
		}
		r.keep(old, s.index, s.value, at)
		r.copyTo(e.tail)
		r.followLineEnd(e.tail)
		skipRemoved(s.index + 1)
	}
	r.pos = entries[len(entries)-1].tail
}
