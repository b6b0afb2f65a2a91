package record

// This file finds the images that berth wrote, and puts the authored ones back. People edit
// berth's output, so an image may have moved, its container may have a new name, or somebody may
// have changed its tag and kept berth's digest.

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// A search is one way to look for the image of a line.
type search struct {
	// widen returns the places to look at, given the recorded one.
	widen func(fieldpath.Pattern) fieldpath.Pattern
	// hasTrace is nil for a search for the exact image. Otherwise it reports whether an image with
	// another name or tag still has something of the line's.
	hasTrace func(*imageLine, imageref.Ref) bool
}

// searches go from the strictest to the loosest. They look at the recorded path, then at the same
// field of any element of its lists, and then at the same key anywhere in the document. Each is
// tried for all lines before the next, so that a loose one cannot take another line's image.
var searches = []search{
	{widen: inPlace},
	{widen: inPlace, hasTrace: (*imageLine).hasOwnDigest},
	{widen: fieldpath.Pattern.AnyPosition},
	{widen: fieldpath.Pattern.AnyPosition, hasTrace: (*imageLine).hasOwnDigest},
	{widen: fieldpath.Pattern.Anywhere},
	{widen: fieldpath.Pattern.Anywhere, hasTrace: (*imageLine).hasOwnDigest},
	{widen: inPlace, hasTrace: isRenamedOnly},
}

// isRenamedOnly reports whether berth has added no digest to an image, which still has berth's name.
// An author could have written that name too, so it counts only at the recorded path.
func isRenamedOnly(l *imageLine, found imageref.Ref) bool {
	return sumOfText(found.Digest) == l.sums.digest && l.hasOwnName(found)
}

func inPlace(recorded fieldpath.Pattern) fieldpath.Pattern { return recorded }

// undoImages finds the image of each line, and puts the authored reference back.
func (u *undoer) undoImages() {
	for _, how := range searches {
		for i := range u.lines {
			if u.lines[i].setting == config.Images && !u.isFound(i) {
				u.claimImage(i, how)
			}
		}
	}

	var found []*Edit
	for i := range u.edits {
		if u.isFound(i) {
			found = append(found, &u.edits[i])
		}
	}
	slices.SortStableFunc(found, func(a, b *Edit) int { return a.Word.Offset - b.Word.Offset })
	for _, e := range found {
		u.restoreImage(e)
	}
}

// restoreImage writes the authored image in place of berth's, and adjusts e to the authored string.
// The images of one string must be restored from left to right.
func (u *undoer) restoreImage(e *Edit) {
	// The offset was found in the string as berth left it. Restoring the images to the left has
	// shifted this image by as much as the string's length has changed.
	text := u.editor.Get(e.At).Text()
	e.Word.Offset += len(text) - len(e.At.Node.Text())
	before, after := text[:e.Word.Offset], text[e.Word.Offset+len(e.Value.Text()):]
	u.editor.Set(e.At, yamledit.String(before+e.Word.Text+after))
	if e.Stale != "" {
		// The digest was looked up for the old name or tag, so the edit is no pin of the new one.
		e.Value = yamledit.String(strings.TrimSuffix(e.Value.Text(), "@"+e.Stale))
		e.Pin, e.Update = Pin{}, ""
	}
}

// claimImage looks for the image that line i wrote. If it finds one that no other line has
// claimed, it fills in edits[i].
func (u *undoer) claimImage(i int, how search) {
	l := &u.lines[i]
	candidates := u.candidates(l, how)
	// If a string has the same image several times, nth says which is the line's. It is tried first.
	if nth := l.image.nth; nth < len(candidates) {
		candidates[0], candidates[nth] = candidates[nth], candidates[0]
	}
	for _, candidate := range candidates {
		if u.claimed.Find(candidate) == nil {
			u.edits[i] = candidate
			u.claimed.Edits = append(u.claimed.Edits, candidate)
			return
		}
	}
}

// candidates returns an edit for each word that may be the image of a line.
func (u *undoer) candidates(l *line, how search) []Edit {
	var candidates []Edit
	for _, at := range u.editor.Find(how.widen(l.pattern)) {
		text := fieldpath.Text(at.Node)
		for word := range imageref.Words(text) {
			e, ok := u.editAt(l, how, word.Text)
			// A tag may end in dots, which Words takes for the end of a sentence.
			for end := word.End(); !ok && strings.HasPrefix(text[end:], ".") && end-word.End() < longestTag; end++ {
				e, ok = u.editAt(l, how, text[word.Offset:end+1])
			}
			if ok {
				e.At, e.Word.Offset = at, word.Offset
				candidates = append(candidates, e)
			}
		}
	}
	return candidates
}

// longestTag is the limit of the distribution specification.
const longestTag = 128

// editAt returns the edit of a line, if a search takes a word for its image.
func (u *undoer) editAt(l *line, how search, word string) (Edit, bool) {
	found := imageref.Split(word)
	switch {
	case found.String() != word:
	case how.hasTrace == nil:
		if l.image.wrote(found) {
			return l.editOfImage(found), true
		}
	// Two images can share a digest, so the word may be the unchanged image of another line.
	case how.hasTrace(&l.image, found) && !u.isRecordedImage(found):
		return l.editOfChangedImage(found)
	}
	return Edit{}, false
}

// isRecordedImage reports whether some line says that berth wrote exactly this image.
func (u *undoer) isRecordedImage(image imageref.Ref) bool {
	isRecorded, isKnown := u.recordedImages[image]
	if !isKnown {
		if u.recordedImages == nil {
			u.recordedImages = map[imageref.Ref]bool{}
		}
		isRecorded = slices.ContainsFunc(u.lines, func(l line) bool { return l.setting == config.Images && l.image.wrote(image) })
		u.recordedImages[image] = isRecorded
	}
	return isRecorded
}

// redirectMovedLines handles a container that was renamed or moved. If its image was recorded at
// containers[name=a] and found at containers[name=b], then its other lines, such as the pull
// policy, are pointed at containers[name=b] too.
func (u *undoer) redirectMovedLines() {
	moves := map[string]string{} // It leads from an element's recorded path to its present one.
	for i, e := range u.edits {
		if !u.isFound(i) {
			continue
		}
		from, to := differingElements(u.lines[i].path, e.At.String())
		if from != to {
			moves[from] = to
		}
	}
	if len(moves) == 0 {
		return
	}
	for i := range u.lines {
		u.lines[i].redirect(moves)
	}
}

// redirect points the line at the new place of the innermost list element on its path that has moved.
func (l *line) redirect(moves map[string]string) {
	for element := l.path; element != ""; element = enclosingElement(element) {
		to, hasMoved := moves[element]
		if !hasMoved {
			continue
		}
		if pattern, err := fieldpath.Parse(to + l.path[len(element):]); err == nil {
			l.pattern = pattern
		}
		return
	}
}

// differingElements cuts two paths after the last list element that they differ in. For
// c[name=a].args[0] and c[name=b].args[0], it returns c[name=a] and c[name=b].
func differingElements(a, b string) (string, string) {
	for a != "" && b != "" {
		outerA, outerB := enclosingElement(a), enclosingElement(b)
		if a[len(outerA):] != b[len(outerB):] {
			break
		}
		a, b = outerA, outerB
	}
	return a, b
}

// enclosingElement returns a[0] for both a[0].b and a[0].b[1], and "" for a path that is in no list.
// The path must not be empty.
func enclosingElement(path string) string {
	return path[:strings.LastIndexByte(path[:len(path)-1], ']')+1]
}
