package record

// This file makes the edits to a resource, and writes the record from which Undo can take them out again.

import (
	"cmp"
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
	text := r.encode(header{former: r.Former, annotations: spellingIfEmpty(at.Node)}, recorded)
	if len(text) > maxSize {
		return problem.Errorf("the record of %d edits is too large for an annotation", len(recorded)).Fix("split the resource, or set record: false")
	}
	editor.Set(at.Key(Annotation), yamledit.String(text))
	return nil
}

// encode returns the text of the annotation. A record of version 1 stays as long as it says the same,
// so that an upgrade of berth changes no file.
func (r Record) encode(h header, changes []change) string {
	authored := fieldpath.NewEditor(r.Authored)
	entries := make([]entry, len(changes))
	for i, c := range changes {
		entries[i] = c.toEntry(authored)
	}
	if r.v1 != nil {
		lines := make([]line, len(entries))
		for i, e := range entries {
			lines[i] = e.line
		}
		if flatten(h, lines) == flatten(r.v1.header, r.v1.lines) {
			return r.v1.text
		}
	}
	return encode(h, entries)
}

// Upgraded returns the record such that Apply writes it in the present format, and whether it had another.
func (r Record) Upgraded() (Record, bool) {
	wasV1 := r.v1 != nil
	r.v1 = nil
	return r, wasV1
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
