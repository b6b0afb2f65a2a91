package record

// This file describes the recorded edits that Undo did not find in the resource.

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Missing is an edit that the record lists and Undo did not find. There are three cases:
//
//   - Somebody has changed or removed the value in the resource. At is nil.
//   - A search and replace has changed the value in the record as well. At and Value are nil.
//   - The edit is lost: its container or part is gone, and one that the record does not know has
//     the same value, at At. Undo cannot tell a renamed container from another container that
//     always stated the value, so it leaves the value to the author.
type Missing struct {
	Edit
	// Path is where the edit was made.
	Path string
}

// IsLost reports whether the edit's value may still be in the resource, at At.
func (m Missing) IsLost() bool { return m.At != nil }

// missing returns the edits of the lines that were not found. Call it after the lines that were
// found have been undone, so that their values are not taken for lost edits.
func (u *undoer) missing() []Missing {
	var missing []Missing
	var known map[string]bool // It is built on first use, since few records need it.
	for i, l := range u.lines {
		if u.isFound(i) {
			continue
		}
		m := Missing{Path: l.Path, Edit: Edit{Owner: l.Policy, Setting: l.Setting, Value: l.value, Pin: l.Pin}}
		if l.Setting == config.Images {
			m.Word = imageref.Word{Text: *l.Was} // line.read has checked that an image's line has Was.
		} else if u.mayHaveMoved(l.pattern) {
			if known == nil {
				known = u.knownElements()
			}
			m.At = u.sameValueElsewhere(&l, known)
		}
		missing = append(missing, m)
	}
	return missing
}

// mayHaveMoved reports whether a field that is absent may be in a list element that has a new
// name or position. If the element still has its name, somebody has removed the field from it.
func (u *undoer) mayHaveMoved(field fieldpath.Pattern) bool {
	element, named := field.Element()
	if element.IsZero() || u.editor.Find(field) != nil {
		return false
	}
	return !named || u.editor.Find(element) == nil
}

// knownElements returns the paths of the named list elements in which berth's edits were found,
// such as spec.containers[name=web]. The record accounts for these elements, so none of them is a
// vanished element under a new name.
func (u *undoer) knownElements() map[string]bool {
	known := map[string]bool{}
	for _, e := range u.edits {
		if e.At != nil && strings.Contains(elementOf(e.At), "[name=") {
			known[elementOf(e.At)] = true
		}
	}
	return known
}

// elementOf returns the path of the innermost list element that holds a place, or "".
func elementOf(at *fieldpath.Path) string {
	for at.Parent() != nil && at.Parent().Node.Kind() != yamledit.Sequence {
		at = at.Parent()
	}
	return at.String()
}

// sameValueElsewhere returns a field that has the line's key and value, in a list element that is
// not among the known ones. It returns nil if there is none.
func (u *undoer) sameValueElsewhere(l *line, known map[string]bool) *fieldpath.Path {
	holds := func(n *yamledit.Node) bool { return yamledit.Equal(n, l.value) }
	for _, at := range u.editor.Find(l.pattern.Anywhere()) {
		if !holds(at.Node) && !slices.ContainsFunc(at.Node.Items(), holds) {
			continue
		}
		element := elementOf(at)
		if element != "" && !known[element] {
			return at
		}
	}
	return nil
}
