package admit

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// restore handles an update of a Job or a Pod. It repeats each edit of the stored object that the
// request lacks.
//
// For example, a Job was created with app:1 and stored with app:1@sha256:a. Applying its manifest
// again sends app:1. The API server refuses any change to a Job's image, so restore has to turn
// that into app:1@sha256:a again. For the same reason it does not consult the policy, which may
// have been changed or renamed since.
func (a Admitter) restore(req Request) (*yamledit.Node, report.Results) {
	d, err := newDraft(req, a.policyName())
	if err != nil {
		return req.Object.Node, invalidRecord(req, err)
	}
	old := undoStored(req.Old)
	before := fieldpath.NewEditor(old.Authored)
	for _, e := range old.Edits {
		was := before.Get(e.At)
		// From here on, e.At is the edit's place in the request's object.
		e.At = counterpart(e.At, fieldpath.Root(old.Authored), fieldpath.Root(d.Authored))
		if e.At == nil {
			continue // The request has no such place, as when the container is gone.
		}
		isAlreadyMade := slices.ContainsFunc(d.Edits, e.SameField)
		if !isAlreadyMade && canRepeat(e, was) {
			d.Edits = append(d.Edits, e)
		}
	}
	object, err := d.Apply()
	if err != nil {
		return req.Object.Node, invalidRecord(req, err)
	}
	return d.putBack(object), nil
}

// canRepeat reports whether an edit can be made at e.At. An edit that adds a list entry can, if the
// list lacks that entry. Any other can if the field still has the value was, which the author had
// given it when the edit was first made.
func canRepeat(e record.Edit, was *yamledit.Node) bool {
	if e.Setting.Shape() == config.ListEntry {
		return !slices.ContainsFunc(e.At.Node.Items(), func(entry *yamledit.Node) bool { return yamledit.Equal(entry, e.Value) })
	}
	return fieldpath.Text(e.At.Node) == fieldpath.Text(was)
}
