package yamledit

import (
	"slices"
	"strings"
)

// This file edits block scalars, the strings under "|" and ">", line by line.

// A placedBlock is a block scalar in the output. It has no closing delimiter, so
// an edit after it can change its value: an indented comment would become part of
// it. So each is checked when the text after it has been written.
type placedBlock struct {
	extent
	parent     int  // the indent of the collection that it is in
	finalBreak bool // see blockScalar
	value      string
}

// isReadAs reports whether the scalar that a parser finds in out is the one that was written.
func (p placedBlock) isReadAs(got blockScalar, out string) bool {
	// Unlike the other line breaks, U+2028 and U+2029 do not read as "\n".
	wrongBreak := got.finalBreak && breakAt(out, got.end) == len("\u2028") && strings.HasSuffix(p.value, "\n")
	sameEnd := got.end == p.end && got.finalBreak == p.finalBreak
	return sameEnd && !got.tabbed && !wrongBreak
}

// repairBlocks puts in double quotes each block scalar in the buffer that would not read back.
func (r *renderer) repairBlocks() {
	out := r.buffered()
	var repaired encoder
	pos := 0
	for _, placed := range r.blocks {
		got := scanBlockScalar(out, placed.start, placed.parent)
		if placed.isReadAs(got, out) {
			continue
		}
		repaired.write(out[pos:placed.start])
		if column(out, placed.start) <= placed.parent {
			repaired.write(" ")
		}
		repaired.write(quote(placed.value))
		pos = lineEnd(out, got.header)
		repaired.write(out[got.header:pos]) // any comment after the header
		pos = max(pos, placed.end)
	}
	r.blocks = r.blocks[:0]
	if pos > 0 {
		repaired.write(out[pos:])
		r.out = repaired.out
	}
}

func (r *renderer) keepBlockScalar(old *Node, at place) {
	r.copyTo(int(old.start))
	r.placeBlockScalar(old, len(r.out), old.text(), at)
}

// placeBlockScalar copies the rest of old, which is at start in the output.
func (r *renderer) placeBlockScalar(old *Node, start int, text string, at place) {
	r.copyTo(int(old.end))
	finalBreak := scanBlockScalar(r.src, int(old.start), at.indent).finalBreak
	r.blocks = append(r.blocks, placedBlock{extent: extent{start, len(r.out)}, parent: at.indent, finalBreak: finalBreak, value: text})
}

// textLines are the lines of a string that are not empty.
type textLines struct {
	lines    []string
	breaks   []int // before each line
	trailing int   // the breaks after the last
}

func splitLines(s string) textLines {
	var t textLines
	for line := range strings.Lines(s) {
		text, broken := strings.CutSuffix(line, "\n")
		if text != "" {
			t.lines = append(t.lines, text)
			t.breaks = append(t.breaks, t.trailing)
			t.trailing = 0
		}
		if broken {
			t.trailing++
		}
	}
	return t
}

// breaksIn returns how many line breaks a block scalar has before the i-th line.
func (t textLines) breaksIn(s style, i int) int {
	if i == 0 {
		return t.breaks[0] + 1 // One more ends the header.
	}
	// Folding swallows one line break, except beside an indented line.
	if s == foldedStyle && !isBlank(t.lines[i-1][0]) && !isBlank(t.lines[i][0]) {
		return t.breaks[i] + 1
	}
	return t.breaks[i]
}

// A blockLine is where one of a block scalar's textLines stands in the source.
type blockLine struct {
	gap int // the line breaks and the indentation before it
	extent
}

// locateLines finds each line, which in a folded scalar may take several.
func locateLines(src string, b blockScalar, lines []string) ([]blockLine, bool) {
	found := make([]blockLine, len(lines))
	pos := lineEnd(src, b.header)
	for i, text := range lines {
		found[i].gap = pos
		length := -1 // of the source lines so far, joined by spaces
		for length < len(text) {
			if pos >= b.end {
				return nil, false
			}
			line := nextLine(src, pos)
			pos = lineEnd(src, line)
			if pos-line <= b.indent {
				continue // The line is empty.
			}
			if length < 0 {
				found[i].start = line + b.indent
			}
			length += 1 + pos - line - b.indent
		}
		found[i].end = pos
	}
	return found, true
}

// editBlockScalar changes only the lines of a literal or folded scalar that
// differ in text. It reports whether the scalar's header suits that value.
func (r *renderer) editBlockScalar(old *Node, text string, at place) bool {
	e := blockEdit{
		renderer: r,
		style:    old.style,
		scalar:   scanBlockScalar(r.src, int(old.start), at.indent),
		from:     splitLines(old.text()),
		to:       splitLines(text),
	}
	// A text that is down to one line without a break reads better without "|".
	losesLines := old.style == literalStyle && strings.Contains(old.text(), "\n") && !strings.Contains(text, "\n")
	if losesLines || !e.headerSuits() {
		return false
	}
	if !fitsBlock(old.text()) || !fitsBlock(text) {
		return false
	}
	var found bool
	e.source, found = locateLines(r.src, e.scalar, e.from.lines)
	if !found {
		return false
	}
	r.copyTo(int(old.start))
	start := len(r.out)
	r.copyTo(e.source[0].gap)
	r.followLineEnd(r.pos)
	e.writeLines()
	r.pos = e.source[len(e.source)-1].end
	r.placeBlockScalar(old, start, text, at)
	return true
}

// A blockEdit changes the lines of a block scalar from one text to another.
type blockEdit struct {
	*renderer
	style    style
	scalar   blockScalar
	from, to textLines
	source   []blockLine // where each line of from stands
}

// headerSuits reports whether the new text can stand under the old header, which says how many
// line breaks end the value, and may state the indentation.
func (e *blockEdit) headerSuits() bool {
	if len(e.from.lines) == 0 || len(e.to.lines) == 0 {
		return false
	}
	startsIndented := isBlank(e.to.lines[0][0])
	return e.from.trailing == e.to.trailing && (e.scalar.explicit || !startsIndented)
}

// writeLines writes the new lines. It copies those that are unchanged from the source.
func (e *blockEdit) writeLines() {
	oldCount, newCount := len(e.from.lines), len(e.to.lines)
	// An empty hunk at the end makes the loop copy the lines after the last real one.
	end := hunk{old: extent{oldCount, oldCount}, new: extent{newCount, newCount}}
	i, j := 0, 0 // the next old line and the next new one
	for _, h := range append(diff(e.from.lines, e.to.lines), end) {
		for ; i < h.old.start; i, j = i+1, j+1 {
			e.writeLine(i, j, e.src[e.source[i].start:e.source[i].end])
		}
		changed := e.refold(e.source[i:h.old.end], e.from.lines[i:h.old.end], e.to.lines[j:h.new.end], e.scalar.indent)
		for k, raw := range changed {
			replaced := i + k
			if replaced >= h.old.end {
				replaced = added
			}
			e.writeLine(replaced, j+k, raw)
		}
		i, j = h.old.end, h.new.end
	}
}

// writeLine writes raw as the j-th new line. If it takes the place of the i-th old line and needs
// as many line breaks before it, it keeps the white space that this one had.
func (e *blockEdit) writeLine(i, j int, raw string) {
	breaks := e.to.breaksIn(e.style, j)
	if i != added && e.from.breaksIn(e.style, i) == breaks {
		e.write(e.src[e.source[i].gap:e.source[i].start])
	} else {
		e.write(strings.Repeat(e.newline, breaks-1))
		e.startLine(e.scalar.indent)
	}
	e.write(raw)
}

// refold returns the source for lines that replace others. Where an old line was
// folded, the new line that begins most like it keeps those folds.
func (r *renderer) refold(lines []blockLine, from, to []string, indent int) []string {
	const window = 64 // how many new lines are compared with each old one
	raws := slices.Clone(to)
	next := 0
	for i, line := range lines {
		raw := r.src[line.start:line.end]
		if raw == from[i] || next == len(to) {
			continue
		}
		best := next
		for j := next + 1; j < min(len(to), next+window); j++ {
			if commonPrefix(from[i], to[j]) > commonPrefix(from[i], to[best]) {
				best = j
			}
		}
		edited, ok := spliceText(raw, from[i], to[best], foldedStyle, func(s string) string { return s })
		if ok && unfold(edited, indent) == to[best] {
			raws[best] = edited
			next = best + 1
		}
	}
	return raws
}

func commonPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// unfold returns the one line that raw folds into, or "" if it does not.
func unfold(raw string, indent int) string {
	var parts []string
	for i := 0; !endsToken(raw, i); i = nextLine(raw, i) + indent {
		end := lineEnd(raw, i)
		parts = append(parts, raw[i:end])
		if end == len(raw) {
			return strings.Join(parts, " ")
		}
	}
	return ""
}
