package yamledit

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
)

// Render returns the stream's bytes with its documents changed to docs, which
// has one for each of Docs. If all are Equal to those, no byte changes.
func (s *Stream) Render(docs []*Node) ([]byte, error) {
	chunks, err := s.chunks(docs)
	if err != nil {
		return nil, err
	}
	return s.charset.encode(chunks...), nil
}

// RenderTo is like Render, but saves a copy of the output by writing it to w. It
// writes nothing if rendering fails.
func (s *Stream) RenderTo(w io.Writer, docs []*Node) error {
	chunks, err := s.chunks(docs)
	if err != nil {
		return err
	}
	if s.charset != (charset{}) {
		_, err = w.Write(s.charset.encode(chunks...))
		return err
	}
	for _, chunk := range chunks {
		if _, err := io.WriteString(w, chunk); err != nil {
			return err
		}
	}
	return nil
}

// chunks returns the changed text in chunks.
func (s *Stream) chunks(docs []*Node) ([]string, error) {
	if len(docs) != len(s.docs) || slices.Contains(docs, nil) {
		return nil, fmt.Errorf("rendering needs each of the stream's %d documents", len(s.docs))
	}
	if slices.EqualFunc(s.docs, docs, Equal) {
		return []string{s.src}, nil
	}
	chunks, sure := s.splice(docs, (*renderer).value, chunkSize)
	if !sure && !readsAs(strings.Join(chunks, ""), docs) {
		if chunks, _ = s.splice(docs, (*renderer).rewrite, chunkSize); !readsAs(strings.Join(chunks, ""), docs) {
			return nil, errors.New("the edited documents cannot be written in this stream's syntax")
		}
	}
	return chunks, nil
}

// readsAs reports whether text parses to these documents.
func readsAs(text string, docs []*Node) bool {
	got, err := parseText(text, pieceSize)
	return err == nil && slices.EqualFunc(got, docs, Equal)
}

// splice applies edit to each document, and returns the text in chunks of about
// size bytes. It reports whether it met only common syntax, for which the result
// needs no checking.
func (s *Stream) splice(docs []*Node, edit func(r *renderer, old, want *Node, at place), size int) (chunks []string, sure bool) {
	r := renderer{src: s.src, anchors: make(map[string]*Node), inherited: make(map[*Node]*Node), keepCopies: s.KeepCopies, chunkSize: size}
	r.openChunk()
	r.needsCheck = hasUnusualSpace(s.src)
	r.newline = "\n"
	r.followLineEnd(0)
	streamLayout := sync.OnceValue(func() layout {
		l := unknownLayout
		for _, doc := range s.docs {
			l.learn(s.src, doc)
		}
		return l.or(defaultLayout)
	})
	for i, old := range s.docs {
		r.layout = unknownLayout
		r.layout.learn(s.src, old)
		r.layout = r.layout.or(streamLayout())
		r.strictJSON, r.serial = old.flags&strictJSON != 0, 0
		if r.endChunk(int(old.head)); r.strictJSON {
			r.out.Grow(3 * int(old.end-old.start)) // Pages that stay empty cost less than a copy.
		}
		edit(&r, old, docs[i], place{indent: -1, isRoot: true, format: flowFormat{json: r.strictJSON}})
	}
	r.copyTo(len(s.src))
	return append(r.chunks, repairBlocks(r.out.String(), r.blocks)), !r.needsCheck
}

// hasUnusualSpace reports whether src has white space whose meaning depends on its
// neighbours: a stray byte order mark, a line or paragraph separator, or a tab on
// a line without content, which the parser allows only after some values.
func hasUnusualSpace(src string) bool {
	if strings.Contains(src, byteOrderMark) || strings.Contains(src, "\u2028") || strings.Contains(src, "\u2029") {
		return true
	}
	for pos := 0; ; {
		tab := strings.IndexByte(src[pos:], '\t')
		if tab < 0 {
			return false
		}
		tab += pos
		pos = skipBlanks(src, tab)
		before := len(strings.TrimRight(src[:tab], " "))
		if breakBefore(src, before) > 0 && (endsToken(src, pos) || src[pos] == '#') {
			return true
		}
	}
}

// A renderer copies a stream's text from start to end, and writes other text
// where the wanted trees differ from the parsed ones. Each copyTo copies all that
// was passed over since the last, so an unchanged value needs no call at all.
type renderer struct {
	encoder
	src        string
	pos        int
	anchors    map[string]*Node // what each anchor stands for at this point of the output
	inherited  map[*Node]*Node  // what each override's key would have through the merge key
	renewals   []renewal
	serial     int // of the document's last mark in flow context
	strictJSON bool
	keepCopies bool
	needsCheck bool // rare syntax was edited, so the output must be parsed and compared

	chunks    []string // the output before that in out
	chunkSize int
	ended     int // how much was written to those chunks
}

// A place describes the syntax around a value, which decides how it can be written.
type place struct {
	indent     int // the column of the enclosing block collection's entries
	isRoot     bool
	inSequence bool
	inFlow     bool // also for keys, which must stay on their line
	format     flowFormat
}

func (r *renderer) copyTo(pos int) {
	for len(r.renewals) > 0 && r.renewals[0].start < pos {
		mark := r.renewals[0]
		r.renewals = r.renewals[1:]
		if mark.start >= r.pos { // Otherwise it was cut.
			r.write(r.src[r.pos:mark.start] + mark.comment)
			r.pos = mark.end
		}
	}
	if pos > r.pos {
		r.write(r.src[r.pos:pos])
		r.pos = pos
	}
}

// cut copies the text up to start, and skips it from there to end.
func (r *renderer) cut(start, end int) {
	r.copyTo(start)
	r.pos = max(r.pos, end)
}

// lastByte returns the last byte written.
func (r *renderer) lastByte() byte { return byteAt(r.out.String(), r.out.Len()-1) }

// followLineEnd makes new lines end as the line that holds pos does.
func (r *renderer) followLineEnd(pos int) {
	end := lineEnd(r.src, pos)
	if c := byteAt(r.src, end); c == '\n' || c == '\r' {
		r.newline = r.src[end : end+breakAt(r.src, end)]
	}
}

// rewrite encodes a changed document from scratch. It is the fallback for when
// splicing gave text that does not parse as wanted.
func (r *renderer) rewrite(old, want *Node, at place) {
	if old.flags&mustVisit != 0 || !Equal(old, want) {
		r.replace(old, want, at)
	}
}

// value edits the text of old so that it parses as want.
func (r *renderer) value(old, want *Node, at place) {
	switch {
	case old == want && old.flags&mustVisit == 0:
		return
	case old.props == nil:
		r.content(old, want, at)
		return
	}
	p := old.props
	if old.isCopy() && !old.isDetached() && p.anchor == "" && !r.keepCopies && Equal(r.anchors[p.mark.name], want) {
		r.restoreAlias(old, at)
		return
	}
	if p.mark.name != "" && p.alias == "" {
		r.renewMark(old, want, at)
	}
	if p.anchor == "" {
		r.content(old, want, at)
		return
	}
	// An alias cannot refer to the anchor that it is inside of, so a placeholder
	// stands in for now. A nested anchor of the same name replaces it, and stays.
	open := new(Node)
	r.anchors[p.anchor] = open
	r.content(old, want, at)
	if r.anchors[p.anchor] == open {
		r.anchors[p.anchor] = want
	}
}

// content edits the part of old that follows its anchor.
func (r *renderer) content(old, want *Node, at place) {
	switch {
	case old.style == aliasStyle:
		if !Equal(r.anchors[old.props.alias], want) {
			r.replace(old, want, at)
		}
	case old.kind != want.kind:
		r.replace(old, want, at)
	case old.isCollection():
		r.collection(old, want, at)
	case Equal(old, want):
		if old.isBlockScalar() {
			r.keepBlockScalar(old, at)
		}
	case !r.editString(old, want, at):
		r.replace(old, want, at)
	}
}

func (r *renderer) collection(old, want *Node, at place) {
	inner := place{indent: at.indent, inSequence: old.kind == Sequence}
	if old.style == blockStyle {
		inner.indent = column(r.src, int(old.start))
	} else {
		inner.inFlow, inner.format = true, r.formatOf(old, at.format)
		r.needsCheck = r.needsCheck || old.style == pairStyle // The parser misreads [?: a].
	}
	var steps []step
	switch {
	case old.kind == Sequence:
		steps = planSequence(old, want)
	case old.syntax().written == nil && sameKeys(old.kids, want.kids):
		for i := range old.entries() {
			r.keep(old, i, want.kids[2*i+1], inner)
		}
		return
	default:
		steps = r.planMapping(old, want, inner.indent)
	}
	switch {
	case keepsShape(steps, old.entries()):
		for _, s := range steps {
			r.keep(old, s.index, s.value, inner)
		}
	case old.style == blockStyle && len(steps) > 0:
		r.spliceBlock(old, steps, inner)
	case old.style == flowStyle && int(old.end-old.start) > len("[]"):
		r.spliceFlow(old, steps, inner)
	default:
		r.replace(old, want, at)
	}
}

// keep renders the i-th entry of a collection, with the wanted value.
func (r *renderer) keep(parent *Node, i int, want *Node, at place) {
	if parent.kind == Mapping {
		if key := parent.written()[2*i]; key.flags&mustVisit != 0 {
			r.needsCheck = true
			r.value(key, key.unaliased(), place{indent: at.indent, inFlow: true})
		}
	} else if parent.style == blockStyle {
		r.endChunk(int(parent.entry(i).head) + len("-"))
	}
	r.value(parent.entry(i), want, at)
}

func hasComment(trivia string) bool { return strings.Contains(trivia, "#") }
