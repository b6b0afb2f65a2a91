package yamledit

import (
	"strings"
	"unicode/utf8"
)

// This file edits a string whose text in the source, called raw, differs from its value because
// it has escapes or is folded over several lines. The values are compared word by word, and each
// difference is mapped back to the bytes of raw that spell it.

// editString edits only the changed words of a string that is folded, escaped or
// a block scalar, so that the rest keeps its spelling. It reports whether it could.
func (r *renderer) editString(old, want *Node, at place) bool {
	if !old.IsString() || !want.IsString() || mustDropTag(old, want) {
		return false
	}
	if old.isBlockScalar() {
		return r.editBlockScalar(old, want.text(), at)
	}
	start, end := int(old.start), int(old.end)
	if old.style != plainStyle {
		start, end = start+1, end-1
	}
	raw := r.src[start:max(start, end)]
	if raw == old.text() {
		return false // There is no spelling to keep.
	}
	folds := hasBreak(raw) && !r.strictJSON
	if !folds && old.style != doubleStyle {
		return false
	}
	if old.style == plainStyle && needsQuotes(want.text(), at) {
		return false
	}
	for _, encode := range insertionEncoders(old.style, lastLine(raw)) {
		edited, ok := spliceText(raw, old.text(), want.text(), old.style, encode)
		if ok && folds {
			// An edit beside a fold can change what the fold means, so the result is read back.
			ok = readsAs(r.src[old.start:start]+edited+r.src[end:old.end], []*Node{want})
		}
		if ok {
			r.cut(start, end)
			r.write(edited)
			return true
		}
	}
	return false
}

// needsQuotes reports whether text cannot be a plain scalar, even one of several lines.
func needsQuotes(text string, at place) bool {
	return ambiguous(text) || !fitsPlain(strings.ReplaceAll(text, "\n", " "), at.inFlow)
}

// insertionEncoders returns the ways, best first, to write text into a scalar of
// this style whose last line, with its line break, is the one given.
func insertionEncoders(s style, last string) []func(string) string {
	switch s {
	case doubleStyle:
		// Beside a fold, a space survives only if it is escaped.
		escapeSpacesToo := func(text string) string { return strings.ReplaceAll(escape(text), " ", `\ `) }
		return []func(string) string{escape, escapeSpacesToo}
	case singleStyle:
		return []func(string) string{func(text string) string { return foldLike(last, strings.ReplaceAll(text, "'", "''")) }}
	}
	return []func(string) string{func(text string) string { return foldLike(last, text) }}
}

// foldLike writes the line breaks of text for a plain or quoted scalar, where each run of them
// needs one more. New lines start as the given line does.
func foldLike(line, text string) string {
	newline := line[:breakAt(line, 0)]
	fold := line[:skipBlanks(line, len(newline))]
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, "\n")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		text = strings.TrimLeft(after, "\n")
		breaks := 1 + len(after) - len(text)
		b.WriteString(strings.Repeat(newline, breaks) + fold)
	}
}

// spliceText edits raw, the source of a scalar in the given style, so that its
// value changes from one string to another.
func spliceText(raw, from, to string, s style, encode func(string) string) (string, bool) {
	spelled, ok := locate(raw, from, s)
	if !ok {
		return "", false
	}
	var b strings.Builder
	pos := 0
	for _, h := range diffText(from, to) {
		var cut extent
		switch {
		case h.old.start < h.old.end:
			cut = extent{spelled[h.old.start].start, spelled[h.old.end-1].end}
		case h.old.start > 0: // Nothing is removed, and the new text follows the byte before.
			cut = extent{spelled[h.old.start-1].end, spelled[h.old.start-1].end}
		}
		if cut.start < pos {
			return "", false
		}
		b.WriteString(raw[pos:cut.start])
		b.WriteString(encode(to[h.new.start:h.new.end]))
		pos = cut.end
	}
	return b.String() + raw[pos:], true
}

// locate returns for each byte of value the range of raw that spells it.
func locate(raw, value string, s style) ([]extent, bool) {
	spelled := make([]extent, 0, len(value))
	for i := 0; i < len(raw) && len(spelled) < len(value); {
		rest := value[len(spelled):]
		end, n := i+1, 1 // raw[i:end] spells the next n bytes.
		switch {
		case s == doubleStyle && raw[i] == '\\' && breakAt(raw, i+1) > 0: // an escaped line break
			end = skipWhite(raw, i+1)
			n = countBreaks(raw[i:end]) - 1
		case s == doubleStyle && raw[i] == '\\':
			var r rune
			r, n = utf8.DecodeRuneInString(rest)
			end = i + escapeLength(byteAt(raw, i+1), r)
		case s == singleStyle && raw[i] == '\'':
			end = i + len("''")
		case s == foldedStyle && breakAt(raw, i) > 0:
			end = skipWhite(raw, i)
		case s != foldedStyle && endsToken(raw, i):
			end = skipWhite(raw, i)
			isFold := hasBreak(raw[i:end]) || !strings.HasPrefix(rest, raw[i:end])
			if isFold {
				n = max(1, countBreaks(raw[i:end])-1)
				break
			}
			for ; i < end-1; i++ { // Each blank spells itself.
				spelled = append(spelled, extent{i, i + 1})
			}
		case raw[i] != rest[0]:
			return nil, false
		}
		if end > len(raw) {
			return nil, false
		}
		for range n {
			spelled = append(spelled, extent{i, end})
		}
		i = end
	}
	return spelled, len(spelled) == len(value)
}

// escapeLength returns the length of an escape that starts \c and stands for r.
func escapeLength(c byte, r rune) int {
	switch {
	case c == 'x':
		return len(`\x00`)
	case c == 'U':
		return len(`\U00000000`)
	case c != 'u':
		return len(`\n`)
	case r > 0xFFFF:
		return len(`\ud800\udc00`)
	}
	return len(`\u0000`)
}
