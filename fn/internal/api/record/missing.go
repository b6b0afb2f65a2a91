package record

// This file describes the recorded edits that Undo did not find in the resource.

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Missing is an edit that the record lists and Undo did not find. There are two cases:
//
//   - Somebody has changed or removed the value in the resource. At and Value are nil.
//   - The edit is lost: its container or part is gone, and one that the record does not know has
//     the same value, at At. Undo cannot tell a renamed container from another container that
//     always stated the value, so it leaves the value to the author.
type Missing struct {
	Edit
	// Path is where the edit was made.
	Path string

	line *line
}

// IsLost reports whether the edit's value may still be in the resource, at At.
func (m Missing) IsLost() bool { return m.At != nil }

// missing returns the edits of the lines that were not found. Call it after the lines that were
// found have been undone, so that their values are not taken for lost edits.
func (u *undoer) missing() []Missing {
	var missing []Missing
	var known map[string]bool // It is built on first use, since few records need it.
	for i := range u.lines {
		if u.isFound(i) {
			continue
		}
		l := &u.lines[i]
		m := Missing{Path: l.path, Edit: Edit{Owner: l.policy, Setting: l.setting}, line: l}
		if l.setting != config.Images && u.mayHaveMoved(l.pattern) {
			if known == nil {
				known = u.knownElements()
			}
			m.At, m.Value = u.sameValueElsewhere(l, known)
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

// sameValueElsewhere returns a field that has the line's key, and the line's value in it. The field is in
// a list element that is not among the known ones. It returns nil if there is none.
func (u *undoer) sameValueElsewhere(l *line, known map[string]bool) (*fieldpath.Path, *yamledit.Node) {
	for _, at := range u.editor.Find(l.pattern.Anywhere()) {
		values := at.Node.Items()
		if l.setting.Shape() != config.ListEntry {
			values = []*yamledit.Node{at.Node}
		}
		i := slices.IndexFunc(values, func(value *yamledit.Node) bool { return u.holds(l, value) })
		if i < 0 {
			continue
		}
		if element := elementOf(at); element != "" && !known[element] {
			return at, values[i]
		}
	}
	return nil, nil
}
