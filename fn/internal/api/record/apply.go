package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// maxSize leaves room for other annotations in the 256 KiB that Kubernetes
// allows for all of them.
const maxSize = 200 << 10

// change is an edit together with its line in the record.
type change struct {
	*Edit
	line
}

// Apply returns the authored resource with the edits made and written down.
// The result depends on their order only among the entries of one list.
func (r Record) Apply() (*yamledit.Node, error) {
	if len(r.Edits) == 0 {
		return r.Authored, nil
	}
	authored := fieldpath.NewEditor(r.Authored)
	changes := make([]*change, len(r.Edits))
	for i := range r.Edits {
		changes[i] = describe(&r.Edits[i], authored)
	}
	slices.SortStableFunc(changes, func(a, b *change) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), a.Word.Offset-b.Word.Offset)
	})

	editor := fieldpath.NewEditor(r.Authored)
	for rest := changes; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Path == rest[0].Path {
			n++
		}
		at := rest[0].At
		value := editor.Get(at)
		if !fit(value, rest[:n]) {
			return nil, fmt.Errorf("the record has edits of %s that contradict each other: %s", at, remedy)
		}
		editor.Set(at, edited(value, rest[:n]))
		rest = rest[n:]
	}
	if err := r.write(editor, changes); err != nil {
		return nil, err
	}
	return editor.Done()
}

// describe notes what Undo will need to know of the authored resource.
func describe(e *Edit, authored *fieldpath.Editor) *change {
	c := &change{Edit: e, line: line{Policy: e.Owner, Setting: e.Setting, Path: e.At.String(), Now: rawOf(e.Value), value: e.Value}}
	c.line.Pin, c.line.Update, c.line.Mirror, c.line.Renaming = e.Pin, e.Update, e.Mirror, e.Renaming
	c.line.Account = e.Account
	// A post-renderer stays berth's after a search and replace, or its old digests would
	// become the author's. Its pins have checksums of their own.
	if c.line.Pins = e.Pins; e.Setting != config.PostRenderers {
		c.Sum = c.checksum()
	}
	if e.Setting == config.Images {
		if c.Was = &e.Word.Text; e.Authored != "" {
			c.Was = &e.Authored
		}
		return c
	}
	at := e.At
	for ; authored.Get(at) == nil; at = at.Parent() {
		c.Created++
	}
	switch node := authored.Get(at); node.Kind() {
	case yamledit.Null:
		c.Null = new(node.Text())
	case yamledit.Scalar:
		c.Was = new(node.Text())
	}
	return c
}

// fit reports whether the changes belong to one setting and do not overlap in the value. That
// can only fail if somebody has edited the record.
func fit(value *yamledit.Node, changes []*change) bool {
	text, end := value.Text(), 0
	for _, c := range changes {
		if c.Edit.Setting != changes[0].Edit.Setting || c.Word.Offset < end || c.Word.End() > len(text) {
			return false
		}
		end = c.Word.End()
	}
	return true
}

// edited returns a value with all the changes to it.
func edited(value *yamledit.Node, changes []*change) *yamledit.Node {
	switch setting := changes[0].Edit.Setting; {
	case setting.Shape() == config.ListEntry:
		items := slices.Clone(value.Items())
		for _, c := range changes {
			items = append(items, c.Value)
		}
		return value.WithItems(items)
	case setting != config.Images:
		return changes[0].Value
	}
	authored, text, end := value.Text(), "", 0
	for _, c := range changes {
		text += authored[end:c.Word.Offset]
		for word := range imageref.Words(text) {
			if word.Text == c.Value.Text() {
				c.Nth++
			}
		}
		text, end = text+c.Value.Text(), c.Word.End()
	}
	return yamledit.String(text + authored[end:])
}

func (r Record) write(editor *fieldpath.Editor, changes []*change) error {
	lines := make([]*line, 0, len(changes))
	for _, c := range changes {
		if c.Owner != "" {
			lines = append(lines, &c.line)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	at := annotations(r.Authored)
	if obstacle, want := fieldpath.CanCreate(at, yamledit.Mapping); obstacle != nil {
		return fmt.Errorf("%s must be %s to hold the record, not %s: correct it", obstacle, want, obstacle.Node.Kind())
	}
	h := header{Former: r.Former}
	switch {
	case at.Node.Kind() == yamledit.Null:
		h.Annotations = new(at.Node.Text())
	case at.Node != nil && at.Node.Len() == 0:
		h.Annotations = new("{}")
	}
	text, err := encode(h, lines)
	if err != nil {
		return fmt.Errorf("writing the record: %w", err)
	}
	if len(text) > maxSize {
		return fmt.Errorf("the record of %d edits is too large for an annotation: split the resource, or set record: false", len(lines))
	}
	editor.Set(at.Key(Annotation), yamledit.String(text))
	return nil
}
