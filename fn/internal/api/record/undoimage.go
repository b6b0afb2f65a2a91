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
	// byDigest looks for the line's digest beside another name or tag, and not for the exact image.
	byDigest bool
}

// searches go from the strictest to the loosest. They look at the recorded path, then at the same
// field of any element of its lists, and then at the same key anywhere in the document. Each is
// tried for all lines before the next, so that a loose one cannot take another line's image.
var searches = []search{
	{widen: inPlace},
	{widen: inPlace, byDigest: true},
	{widen: fieldpath.Pattern.AnyPosition},
	{widen: fieldpath.Pattern.AnyPosition, byDigest: true},
	{widen: fieldpath.Pattern.Anywhere},
	{widen: fieldpath.Pattern.Anywhere, byDigest: true},
}

func inPlace(recorded fieldpath.Pattern) fieldpath.Pattern { return recorded }

// undoImages finds the image of each line, and puts the authored reference back.
func (u *undoer) undoImages() {
	for _, how := range searches {
		for i := range u.lines {
			if u.lines[i].Setting == config.Images && !u.isFound(i) {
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
	// If a string has the same image several times, Nth says which is the line's. It is tried first.
	if 0 < l.Nth && l.Nth < len(candidates) {
		candidates[0], candidates[l.Nth] = candidates[l.Nth], candidates[0]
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
	written := l.value.Text()
	for _, at := range u.editor.Find(how.widen(l.pattern)) {
		text := fieldpath.Text(at.Node)
		for word := range imageref.Words(text) {
			// A tag may end in a dot, which Words takes for the end of a sentence.
			if word.Text == strings.TrimRight(written, ".") && strings.HasPrefix(text[word.Offset:], written) {
				word.Text = written
			}
			switch {
			case how.byDigest:
				authored, ok := l.authoredIfRenamedTo(word.Text)
				// Two images can share a digest, so the word may be the unchanged image of another line.
				if ok && !u.isRecordedImage(word.Text) {
					candidates = append(candidates, l.editOfRenamedImage(at, word, authored))
				}
			case word.Text == written && l.isRenamed:
				candidates = append(candidates, l.editOfRenamedImage(at, word, *l.Was))
			case word.Text == written:
				candidates = append(candidates, l.editOfImage(at, word, *l.Was))
			}
		}
	}
	return candidates
}

// editOfImage returns the line's edit for the word at which its image was found.
func (l *line) editOfImage(at *fieldpath.Path, found imageref.Word, authored string) Edit {
	return Edit{
		Owner:    l.Policy,
		Setting:  l.Setting,
		At:       at,
		Value:    yamledit.String(found.Text),
		Word:     imageref.Word{Text: authored, Offset: found.Offset},
		Pin:      l.Pin,
		Update:   l.Update,
		Mirror:   l.Mirror,
		Renaming: l.Renaming,
	}
}

// editOfRenamedImage is editOfImage for an image whose name or tag somebody has changed. It marks
// berth's digest as stale.
func (l *line) editOfRenamedImage(at *fieldpath.Path, found imageref.Word, authored string) Edit {
	e := l.editOfImage(at, found, authored)
	e.Renaming = Renaming{} // What other policies made of the old image says nothing about a new one.
	digest := imageref.Split(found.Text).Digest
	if digest != imageref.Split(authored).Digest {
		e.Stale = digest
	}
	return e
}

// authoredIfRenamedTo reports whether word is the line's image with another name or tag but still
// berth's digest. If so, it returns what counts as authored: for app:2@sha256:a, where berth wrote
// app:1@sha256:a, that is app:2.
func (l *line) authoredIfRenamedTo(word string) (authored string, ok bool) {
	was, written := imageref.Split(*l.Was), imageref.Split(l.value.Text())
	ref, err := imageref.Parse(word)
	if err != nil || ref == written || ref.Tag == "" {
		return "", false
	}
	hasBerthsDigest := ref.Digest == written.Digest && written.Digest != was.Digest
	if !hasBerthsDigest {
		return "", false
	}
	if ref.Name == written.Name {
		ref.Name = was.Name // Only the tag is new, so any newName or pullFrom is undone as usual.
	}
	ref.Digest = ""
	return ref.String(), true
}

// isRecordedImage reports whether some line says that berth wrote exactly this image.
func (u *undoer) isRecordedImage(word string) bool {
	if u.recordedImages == nil {
		u.recordedImages = map[string]bool{}
		for _, l := range u.lines {
			if l.Setting == config.Images {
				u.recordedImages[l.value.Text()] = true
			}
		}
	}
	return u.recordedImages[word]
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
		from, to := differingElements(u.lines[i].Path, e.At.String())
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
	for element := l.Path; element != ""; element = enclosingElement(element) {
		to, hasMoved := moves[element]
		if !hasMoved {
			continue
		}
		if pattern, err := fieldpath.Parse(to + l.Path[len(element):]); err == nil {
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
