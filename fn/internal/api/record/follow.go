package record

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Copy is a place where berth has written out an alias or a merged key, and which no
// longer says what its anchor does.
type Copy struct {
	At *fieldpath.Path
	// Followed says that Authored has the anchor's value there. Otherwise somebody may have
	// changed the copy on purpose, so it keeps its own.
	Followed bool
}

// Follow completes Undo for the resources of one file, in their order. What an author shared
// through an anchor gets the anchor's present value, even where berth has written a copy.
func Follow(parsed []*yamledit.Node, records []*Record) {
	var retired []string
	recorded := false
	for _, r := range records {
		retired = append(retired, r.retired...)
		recorded = recorded || len(r.Edits)+len(r.Missing) > 0
	}
	follower := newFollower(retired, recorded)
	for i, r := range records {
		follower.Shared = func(n *yamledit.Node) *yamledit.Node { return resource.WithoutHostAnnotations(n, parsed[i]) }
		followed, copies := follower.Follow(parsed[i], r.Authored)
		if !recorded {
			// Edits that no record lists make each copy differ from its anchor.
			copies = slices.DeleteFunc(copies, func(c yamledit.Copy) bool { return !c.Followed })
		}
		r.noteCopies(fieldpath.Root(parsed[i]), copies)
		if followed != r.Authored {
			r.rebase(followed, r.authoredValues(fieldpath.NewEditor(r.Authored)))
		}
	}
}

// followInTexts is Follow for the YAML in the resource's strings. It ends the editing.
func (r *Record) followInTexts(editor *fieldpath.Editor) error {
	values, changed := r.authoredValues(editor), false
	editor.EditTexts(func() func(*fieldpath.Path, *yamledit.Node) *yamledit.Node {
		follower := newFollower(r.retired, true)
		return func(parsed *fieldpath.Path, authored *yamledit.Node) *yamledit.Node {
			followed, copies := follower.Follow(parsed.Node, authored)
			r.noteCopies(parsed, copies)
			changed = changed || followed != authored
			return followed
		}
	})
	var err error
	r.Authored, err = editor.Done()
	if changed && err == nil {
		r.rebase(r.Authored, values)
	}
	return err
}

func (r *Record) noteCopies(root *fieldpath.Path, copies []yamledit.Copy) {
	for _, c := range copies {
		at := root.Locate(c.Node)
		if at == nil {
			at = root // A key beside a merge key hides the copy.
		}
		r.Copies = append(r.Copies, Copy{At: at, Followed: c.Followed})
	}
}

// authoredValues returns what the author wrote in the place of each edit.
func (r *Record) authoredValues(authored *fieldpath.Editor) []*yamledit.Node {
	values := make([]*yamledit.Node, len(r.Edits))
	for i, e := range r.Edits {
		values[i] = authored.Get(e.At)
	}
	return values
}

// rebase gives the record another authored resource, and keeps the edits that still fit it.
// values are those of authoredValues.
func (r *Record) rebase(authored *yamledit.Node, values []*yamledit.Node) {
	var kept []Edit
	for i, e := range r.Edits {
		e.At = e.At.In(authored)
		if e.At == nil {
			continue
		}
		fits := yamledit.Equal(e.At.Node, values[i])
		if e.Setting.Shape() == config.ListEntry {
			fits = !slices.ContainsFunc(e.At.Node.Items(), func(entry *yamledit.Node) bool { return yamledit.Equal(entry, e.Value) })
		}
		if fits {
			kept = append(kept, e)
		}
	}
	r.Authored, r.Edits = authored, kept
}

// newFollower takes the authored strings that somebody has replaced since berth edited them,
// and whether any record lists berth's edits.
func newFollower(retired []string, recorded bool) *yamledit.Follower {
	return &yamledit.Follower{
		Predates: func(copied, anchor *yamledit.Node) bool {
			// An empty string is left where berth's default was taken out.
			return recorded && copied.IsString() && copied.Text() == "" || differsOnlyIn(retired, copied, anchor)
		},
		Shared: func(n *yamledit.Node) *yamledit.Node { return n },
	}
}

// differsOnlyIn reports whether a copy equals its anchor, but for having one of some strings
// wherever the anchor has another.
func differsOnlyIn(retired []string, copied, anchor *yamledit.Node) bool {
	if copied.Kind() != anchor.Kind() || copied.Len() != anchor.Len() {
		return false
	}
	switch copied.Kind() {
	case yamledit.Mapping:
		for key, value := range copied.Fields() {
			if !differsOnlyIn(retired, value, anchor.Get(key)) {
				return false
			}
		}
		return true
	case yamledit.Sequence:
		return slices.EqualFunc(copied.Items(), anchor.Items(), func(a, b *yamledit.Node) bool { return differsOnlyIn(retired, a, b) })
	}
	return yamledit.Equal(copied, anchor) || withSuccessors(retired, copied.Text(), anchor.Text()) == anchor.Text() && copied.Text() != anchor.Text()
}

// withSuccessors replaces each of the strings in a text by the word that another text has in its place.
func withSuccessors(retired []string, text, other string) string {
	if slices.Contains(retired, text) {
		return other
	}
	words, successors := slices.Collect(imageref.Words(text)), slices.Collect(imageref.Words(other))
	if len(words) != len(successors) {
		return text
	}
	for i, word := range slices.Backward(words) {
		if slices.Contains(retired, word.Text) {
			text = text[:word.Offset] + successors[i].Text + text[word.End():]
		}
	}
	return text
}
