package record

// To edit one of the places that share a YAML anchor, berth has to write a copy in place of the
// alias:
//
//	a: &base {image: app:1}        a: &base {image: app:1}
//	b: *base                  =>   b: {image: app:1@sha256:…} # berth: was *base
//
// If the author later changes the anchor to app:2, the copy is out of date. This file gives the
// copy the anchor's new value, as the alias would have had. That is called following the anchor.
// Package yamledit describes how a copy is marked.

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Copy is a place where berth has written out an alias or a merged key, and which no
// longer says what its anchor does.
type Copy struct {
	At *fieldpath.Path
	// Followed says that Record.Authored has the anchor's value at At. Otherwise somebody may
	// have changed the copy on purpose, so the copy keeps its value.
	Followed bool
}

// Follow completes Undo for the resources of one file, in their order, and updates the records in
// place. records[i] is what Undo returned for parsed[i]. What an author shared through an anchor
// gets the anchor's present value, even where berth has written a copy.
func Follow(parsed []*yamledit.Node, records []*Record) {
	var superseded []*line
	fileHasRecord := false
	for _, r := range records {
		superseded = append(superseded, r.superseded...)
		fileHasRecord = fileHasRecord || len(r.Edits)+len(r.Missing) > 0
	}
	follower := newFollower(history{superseded: superseded, hasRecord: fileHasRecord})
	for i, r := range records {
		follower.Shared = func(n *yamledit.Node) *yamledit.Node { return resource.WithoutHostAnnotations(n, parsed[i]) }
		followed, copies := follower.Follow(parsed[i], r.Authored)
		if !fileHasRecord {
			// Without a record, berth's edits stay in the copies. Every copy then differs from its
			// anchor, so a difference is no sign that somebody has changed the copy.
			copies = slices.DeleteFunc(copies, func(c yamledit.Copy) bool { return !c.Followed })
		}
		r.addCopies(fieldpath.Root(parsed[i]), copies)
		if followed != r.Authored {
			r.rebase(followed, r.authoredValues(fieldpath.NewEditor(r.Authored)))
		}
	}
}

// finishWithEmbeddedYAML sets r.Authored to the editor's result. First it does what Follow does,
// for the YAML that is embedded in the resource's strings. The editor cannot be used afterwards.
func (r *Record) finishWithEmbeddedYAML(editor *fieldpath.Editor) error {
	oldValues := r.authoredValues(editor)
	changed := false
	editor.EditTexts(func() func(*fieldpath.Path, *yamledit.Node) *yamledit.Node {
		// Each string gets a new follower, since its anchors are not visible in other strings.
		follower := newFollower(history{superseded: r.superseded, hasRecord: true})
		return func(parsed *fieldpath.Path, authored *yamledit.Node) *yamledit.Node {
			followed, copies := follower.Follow(parsed.Node, authored)
			r.addCopies(parsed, copies)
			changed = changed || followed != authored
			return followed
		}
	})
	var err error
	r.Authored, err = editor.Done()
	if changed && err == nil {
		r.rebase(r.Authored, oldValues)
	}
	return err
}

// addCopies appends copies to r.Copies, each with its path below root.
func (r *Record) addCopies(root *fieldpath.Path, copies []yamledit.Copy) {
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

// rebase gives the record a new authored resource, and drops the edits that no longer fit it.
// oldValues is what authoredValues returned for the old authored resource.
func (r *Record) rebase(authored *yamledit.Node, oldValues []*yamledit.Node) {
	var kept []Edit
	for i, e := range r.Edits {
		e.At = e.At.In(authored)
		if e.At != nil && e.stillFits(oldValues[i]) {
			kept = append(kept, e)
		}
	}
	r.Authored, r.Edits = authored, kept
}

// stillFits reports whether an edit applies to the authored value at At, given the value that it
// was made for. A list entry fits unless the author's list has gained it. Any other edit fits only
// if the value is unchanged.
func (e Edit) stillFits(oldValue *yamledit.Node) bool {
	if e.Setting.Shape() == config.ListEntry {
		return !slices.ContainsFunc(e.At.Node.Items(), func(entry *yamledit.Node) bool { return yamledit.Equal(entry, e.Value) })
	}
	return yamledit.Equal(e.At.Node, oldValue)
}

// history is what the records of a file tell about its earlier state.
type history struct {
	// superseded are the lines whose value somebody has replaced since berth wrote it.
	superseded []*line
	// hasRecord says that some record lists berth's edits.
	hasRecord bool
}

// newFollower returns a follower that uses the history to tell an outdated copy from a copy that
// somebody has changed on purpose.
func newFollower(h history) *yamledit.Follower {
	return &yamledit.Follower{
		Predates: func(copied, anchor *yamledit.Node) bool {
			// An empty string is left where berth's default was taken out.
			isEmptied := h.hasRecord && copied.IsString() && copied.Text() == ""
			return isEmptied || differsOnlyIn(h.superseded, copied, anchor)
		},
		Shared: func(n *yamledit.Node) *yamledit.Node { return n },
	}
}

// differsOnlyIn reports whether a copy equals its anchor, except where the copy still has a
// superseded string. If app:1 is superseded, that holds for the copy {image: app:1} of the anchor
// {image: app:2}.
func differsOnlyIn(superseded []*line, copied, anchor *yamledit.Node) bool {
	if copied.Kind() != anchor.Kind() || copied.Len() != anchor.Len() {
		return false
	}
	switch copied.Kind() {
	case yamledit.Mapping:
		for key, value := range copied.Fields() {
			if !differsOnlyIn(superseded, value, anchor.Get(key)) {
				return false
			}
		}
		return true
	case yamledit.Sequence:
		return slices.EqualFunc(copied.Items(), anchor.Items(), func(a, b *yamledit.Node) bool { return differsOnlyIn(superseded, a, b) })
	}
	if copied.Text() == anchor.Text() {
		return yamledit.Equal(copied, anchor) // "1" is not 1.
	}
	return yamledit.Equal(copied, anchor) || withSuccessors(superseded, copied.Text(), anchor.Text()) == anchor.Text()
}

// withSuccessors replaces each superseded word in text with the word at the same position in other.
// If app:1 is superseded, the text "run app:1" and the other "start app:2" give "run app:2".
func withSuccessors(superseded []*line, text, other string) string {
	if isSuperseded(superseded, text) {
		return other
	}
	words, successors := slices.Collect(imageref.Words(text)), slices.Collect(imageref.Words(other))
	if len(words) != len(successors) {
		return text
	}
	for i, word := range slices.Backward(words) { // Going backwards keeps the remaining offsets valid.
		if isSuperseded(superseded, word.Text) {
			text = text[:word.Offset] + successors[i].Text + text[word.End():]
		}
	}
	return text
}

// isSuperseded reports whether a text is what the author had in the place of one of the lines.
func isSuperseded(superseded []*line, text string) bool {
	image := imageref.Split(text)
	return slices.ContainsFunc(superseded, func(l *line) bool {
		if l.setting == config.Images {
			return l.image.hasAuthored(image)
		}
		return l.was != nil && *l.was == text
	})
}
