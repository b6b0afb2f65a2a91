package record

// This file makes the edits to a resource, and writes the record from which Undo can take them
// out again. Pinning nginx:1 changes the field, and adds a line such as this to the annotation:
//
//	{"policy":"p","setting":"images","path":"spec.image","was":"nginx:1","now":"nginx:1@sha256:…","sum":"…"}
//
// "sum" is a checksum of "now". If a search and replace later changes the field and the line
// together, the checksum no longer matches, and Undo treats the field's new value as the author's.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// maxSize leaves room for other annotations in the 256 KiB that Kubernetes
// allows for all of them.
const maxSize = 200 << 10

// A change is an edit, with what Apply works out for its line in the record.
type change struct {
	*Edit
	// path is At as text.
	path string
	// nth counts the equal images that come before this one in the edited string. Undo needs it
	// to tell them apart. In "a:1 b:1 a:1" it is 1 for the last image, and 0 for the other two.
	nth int
}

// Apply returns the authored resource with the edits made, and with the annotation that lists
// them. The order of the edits matters only among the entries of one list.
func (r Record) Apply() (*yamledit.Node, error) {
	if len(r.Edits) == 0 {
		return r.Authored, nil
	}
	changes := sortedChanges(r.Edits)
	editor := fieldpath.NewEditor(r.Authored)
	for rest := changes; len(rest) > 0; {
		ofOneField := leadingWithSamePath(rest)
		rest = rest[len(ofOneField):]
		at := ofOneField[0].At
		authored := editor.Get(at)
		if !areCompatible(authored, ofOneField) {
			return nil, problem.Errorf("the record has edits of %s that contradict each other", at).Fix(restoreRecord)
		}
		edited := editedValue(authored, ofOneField)
		editor.Set(at, edited)
		if ofOneField[0].Setting.Shape() == config.Reference {
			setNth(ofOneField, edited.Text())
		}
	}
	if err := r.writeAnnotation(editor, changes); err != nil {
		return nil, err
	}
	return editor.Done()
}

// sortedChanges returns a change for each edit, sorted by path. The images in one string go from
// left to right, and the entries of one list keep their order.
func sortedChanges(edits []Edit) []change {
	changes := make([]change, len(edits))
	for i := range edits {
		changes[i] = change{Edit: &edits[i], path: edits[i].At.String()}
	}
	slices.SortStableFunc(changes, func(a, b change) int {
		return cmp.Or(strings.Compare(a.path, b.path), a.Word.Offset-b.Word.Offset)
	})
	return changes
}

// leadingWithSamePath returns the first change, and those right after it that have its path.
func leadingWithSamePath(changes []change) []change {
	end := 1
	for end < len(changes) && changes[end].path == changes[0].path {
		end++
	}
	return changes[:end]
}

// areCompatible reports whether the changes of one field belong to one setting, and replace
// separate parts of the authored value. That can only fail if somebody has edited the record.
func areCompatible(authored *yamledit.Node, changes []change) bool {
	previousEnd := 0
	for _, c := range changes {
		overlaps := c.Word.Offset < previousEnd
		isOutside := c.Word.End() > len(authored.Text())
		if c.Setting != changes[0].Setting || overlaps || isOutside {
			return false
		}
		previousEnd = c.Word.End()
	}
	return true
}

// editedValue returns the value that a field has after its changes.
func editedValue(authored *yamledit.Node, changes []change) *yamledit.Node {
	switch changes[0].Setting.Shape() {
	case config.ListEntry:
		items := slices.Clone(authored.Items())
		for _, c := range changes {
			items = append(items, c.Value)
		}
		return authored.WithItems(items)
	case config.Reference:
		return yamledit.String(withImagesReplaced(authored.Text(), changes))
	default:
		return changes[0].Value // A pull policy or a node label is replaced as a whole.
	}
}

// withImagesReplaced returns a string with each change's image in place of the authored one.
// areCompatible has checked that the offsets are in order and within the string.
func withImagesReplaced(authored string, changes []change) string {
	text, copiedUpTo := "", 0
	for _, c := range changes {
		text += authored[copiedUpTo:c.Word.Offset] + c.Value.Text()
		copiedUpTo = c.Word.End()
	}
	return text + authored[copiedUpTo:]
}

// setNth sets nth in the changes of one string, given the string with its images replaced.
func setNth(changes []change, edited string) {
	growth := 0 // This is how much longer the earlier changes have made the string.
	for i, c := range changes {
		image := c.Value.Text()
		for word := range imageref.Words(edited[:c.Word.Offset+growth]) {
			if word.Text == image {
				changes[i].nth++
			}
		}
		growth += len(image) - len(c.Word.Text)
	}
}

// writeAnnotation adds the record to the resource, unless no change is to be recorded. It
// overwrites the elements of changes.
func (r Record) writeAnnotation(editor *fieldpath.Editor, changes []change) error {
	recorded := slices.DeleteFunc(changes, func(c change) bool { return !c.isRecorded() })
	if len(recorded) == 0 {
		return nil
	}
	at := annotations(r.Authored)
	if obstacle, want := fieldpath.CanCreate(at, yamledit.Mapping); obstacle != nil {
		return problem.Errorf("%s must be %s to hold the record, not %s", obstacle, want, obstacle.Node.Kind()).Fix("correct it")
	}
	h := header{Former: r.Former, Annotations: spellingIfEmpty(at.Node)}
	text, err := encode(h, recorded, fieldpath.NewEditor(r.Authored))
	if err != nil {
		return fmt.Errorf("writing the record: %w", err)
	}
	if len(text) > maxSize {
		return problem.Errorf("the record of %d edits is too large for an annotation", len(recorded)).Fix("split the resource, or set record: false")
	}
	editor.Set(at.Key(Annotation), yamledit.String(text))
	return nil
}

// spellingIfEmpty returns how the author wrote an empty annotations field, such as {} or ~, so
// that Undo can restore it. It returns nil if the field is absent or has annotations.
func spellingIfEmpty(annotations *yamledit.Node) *string {
	switch {
	case annotations.Kind() == yamledit.Null:
		return new(annotations.Text())
	case annotations != nil && annotations.Len() == 0:
		return new(emptyMap)
	}
	return nil
}

// toLine returns the change's line in the record, with all that Undo needs to restore the
// authored field. The line's Now is appended to buffer.
func (c change) toLine(authored *fieldpath.Editor, buffer []byte) line {
	l := line{
		Policy:   c.Owner,
		Setting:  c.Setting,
		Path:     c.path,
		Now:      withKeysInOrder(c.Value).AppendJSON(buffer),
		Nth:      c.nth,
		Pin:      c.Pin,
		Update:   c.Update,
		Mirror:   c.Mirror,
		Pins:     c.Pins,
		Renaming: c.Renaming,
		Account:  c.Account,
		value:    c.Value,
	}
	// A post-renderer gets no checksum. After a search and replace, a mismatch would hand the
	// whole post-renderer to the author, outdated digests included. Each of its pins has a
	// checksum instead.
	if c.Setting != config.PostRenderers {
		l.Sum = l.checksum()
	}
	switch {
	case c.Setting != config.Images:
		l.setAuthoredField(c.At, authored)
	case c.Authored != "":
		l.Was = &c.Authored
	default:
		l.Was = &c.Word.Text
	}
	return l
}

// setAuthoredField sets Created, Null and Was from what the author wrote along a path. For the
// path spec.nodeSelector.pool and the authored "nodeSelector: ~", Created is 1 and Null is "~".
func (l *line) setAuthoredField(at *fieldpath.Path, authored *fieldpath.Editor) {
	for authored.Get(at) == nil { // The loop stops at the root at the latest, which always exists.
		l.Created++
		at = at.Parent()
	}
	node := authored.Get(at)
	switch node.Kind() {
	case yamledit.Null:
		l.Null = new(node.Text())
	case yamledit.Scalar:
		l.Was = new(node.Text())
	}
}
