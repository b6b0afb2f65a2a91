package record

// This file takes berth's edits out of a resource. Each line of the record says where berth wrote
// a value, and what was there before. Undo restores a field only if it still has berth's value.
// Any other value is the author's, and stays.

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Undo splits a resource into what its author wrote and berth's edits. A resource without a
// record is returned as it is.
func Undo(root *yamledit.Node) (Record, error) {
	annotation := annotations(root).Key(Annotation)
	if annotation.Node == nil {
		return Record{Authored: root}, nil
	}
	s, err := decode(fieldpath.Text(annotation.Node))
	if err != nil {
		return Record{}, err
	}
	r := Record{Former: s.former}
	if s.isV1 {
		r.v1 = &s
	}
	lines := s.lines

	u := undoer{editor: fieldpath.NewEditor(root), lines: lines, edits: make([]Edit, len(lines))}
	u.removeAnnotation(annotation, s.header)
	u.undoImages()
	u.redirectMovedLines()
	// Apply appends the entries of a list in the order of their lines, so the last one goes first.
	for i := range slices.Backward(lines) {
		if lines[i].setting != config.Images {
			u.undoField(i)
		}
	}
	r.superseded = u.superseded()
	r.Missing = u.missing()
	r.Edits = u.takeFoundEdits() // This comes last, since u.edits no longer matches u.lines afterwards.
	recallChartPins(r.Edits)

	if u.editor.HasTexts() {
		err = r.finishWithEmbeddedYAML(u.editor)
	} else {
		r.Authored, err = u.editor.Done()
	}
	return r, err
}

// undoer takes the lines of a record out of a resource.
type undoer struct {
	editor *fieldpath.Editor
	lines  []line
	// edits[i] is the edit of lines[i]. It is zero until the line's value is found in the resource.
	edits []Edit
	// claimed holds the images that have been found, so that no two lines take the same one.
	claimed Set
	// recordedImages is the cache of isRecordedImage, and sums that of holds.
	recordedImages map[imageref.Ref]bool
	sums           map[*yamledit.Node]checksum
}

// isFound reports whether the value of line i has been found in the resource.
func (u *undoer) isFound(i int) bool { return u.edits[i].At != nil }

// takeFoundEdits returns the edits of the lines that were found. It reuses u.edits for them.
func (u *undoer) takeFoundEdits() []Edit {
	return slices.DeleteFunc(u.edits, func(e Edit) bool { return e.At == nil })
}

// removeAnnotation takes the record out. If that leaves metadata.annotations empty, the field goes
// back to how the author wrote it: absent, null or {}.
func (u *undoer) removeAnnotation(annotation *fieldpath.Path, h header) {
	u.editor.Set(annotation, nil)
	switch {
	case h.annotations == nil:
		const metadataAndAnnotations = 2 // Apply may have created both keys.
		u.prune(annotation.Parent(), metadataAndAnnotations, nil)
	case *h.annotations != emptyMap:
		u.prune(annotation.Parent(), 0, h.annotations)
	}
}

// superseded returns the lines whose value somebody has changed. Follow recognises the outdated
// copies of a YAML anchor by what the author had first written there.
func (u *undoer) superseded() []*line {
	var superseded []*line
	for i := range u.lines {
		if !u.isFound(i) || u.edits[i].Stale != "" {
			superseded = append(superseded, &u.lines[i])
		}
	}
	return superseded
}

// holds reports whether a value is the one that a line wrote.
func (u *undoer) holds(l *line, value *yamledit.Node) bool {
	if !suits(value, l.setting) {
		return false
	}
	if !value.IsCollection() {
		return sumOfValue(value) == l.sum
	}
	// Each line of a list may be held against each of its entries.
	sum, isKnown := u.sums[value]
	if !isKnown {
		if u.sums == nil {
			u.sums = map[*yamledit.Node]checksum{}
		}
		sum = sumOfValue(value)
		u.sums[value] = sum
	}
	return sum == l.sum
}

// undoField undoes line i, which set a field or added an entry, if its value is still there.
func (u *undoer) undoField(i int) {
	l := &u.lines[i]
	var at *fieldpath.Path
	var value *yamledit.Node
	if l.setting.Shape() == config.ListEntry {
		at, value = u.undoEntry(l)
	} else {
		at, value = u.undoScalar(l)
	}
	if at != nil {
		u.edits[i] = Edit{Owner: l.policy, Setting: l.setting, At: at, Value: value, Account: l.account, Pins: l.pins}
	}
}

// undoScalar returns the field and the value that it has undone, or nil if the value is not berth's.
func (u *undoer) undoScalar(l *line) (*fieldpath.Path, *yamledit.Node) {
	places := u.editor.Find(l.pattern)
	if len(places) == 0 || !u.holds(l, places[0].Node) {
		return nil, nil
	}
	at := places[0]
	if l.was != nil {
		u.editor.Set(at, yamledit.String(*l.was))
	} else {
		u.prune(at, l.created, l.null)
	}
	return at, yamledit.String(at.Node.Text())
}

// undoEntry returns the list and the entry that it has taken out, or nil if the entry is not there.
func (u *undoer) undoEntry(l *line) (*fieldpath.Path, *yamledit.Node) {
	lists := u.editor.Find(l.pattern)
	tests := []func(*yamledit.Node) bool{func(entry *yamledit.Node) bool { return u.holds(l, entry) }}
	if l.setting == config.PostRenderers {
		// No author writes the same entry, so it is berth's wherever a ResourceSet has its release now.
		lists = append(lists, u.editor.Find(l.pattern.AnyPosition())...)
		tests = append(tests, func(entry *yamledit.Node) bool { return sumOfOutline(entry) == l.outline && !u.isRecordedEntry(entry) })
	}
	for _, isWanted := range tests {
		for _, list := range lists {
			if entry := u.removeEntry(list, isWanted); entry != nil {
				u.prune(list, l.created, l.null)
				return list, entry
			}
		}
	}
	return nil, nil
}

// isRecordedEntry reports whether a line that has not been undone yet wrote exactly this entry.
func (u *undoer) isRecordedEntry(entry *yamledit.Node) bool {
	for i := range u.lines {
		if !u.isFound(i) && u.holds(&u.lines[i], entry) {
			return true
		}
	}
	return false
}

// removeEntry takes the last entry that is wanted out of a list, and returns it, or nil.
func (u *undoer) removeEntry(list *fieldpath.Path, isWanted func(*yamledit.Node) bool) *yamledit.Node {
	items := list.Node.Items()
	for i, entry := range slices.Backward(items) {
		if isWanted(entry) {
			// The capacity of items[:i:i] keeps append from overwriting the list. Entries are undone
			// from the last, so there is mostly nothing to append, and no copy is made.
			rest := append(items[:i:i], items[i+1:]...)
			u.editor.Set(list, list.Node.WithItems(rest))
			return entry
		}
	}
	return nil
}

// prune removes the value at a path, and then each map around it that is left empty. It removes
// at most created keys, which is how many berth added, and never a map or list that has entries.
// null is the spelling of the null that the author had written above those keys, as in
// "tolerations: ~", or nil. prune puts that null back.
func (u *undoer) prune(at *fieldpath.Path, created int, null *string) {
	// The length of a scalar is 0, like that of an empty map or list.
	for ; at.Parent() != nil && u.editor.Get(at).Len() == 0; at = at.Parent() {
		isCreatedKey := created > 0 && u.editor.Get(at.Parent()).Kind() == yamledit.Mapping
		if !isCreatedKey {
			if null != nil {
				u.editor.Set(at, yamledit.NullAs(*null))
			}
			return
		}
		u.editor.Set(at, nil)
		created--
	}
}
