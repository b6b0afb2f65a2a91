package admit

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// restore makes the old object's edits again wherever the request has taken them
// back. It does not consult the policy, which may have changed since, even
// in its name.
func (a Admitter) restore(req Request) (*yamledit.Node, report.Results) {
	d, err := newDraft(req, a.policyName())
	if err != nil {
		return invalidRecord(req, err)
	}
	old := undo(req.Old)
	before := fieldpath.NewEditor(old.Authored)
	for _, e := range old.Edits {
		was := before.Get(e.At)
		e.At = counterpart(e.At, fieldpath.Root(old.Authored), fieldpath.Root(d.Authored))
		if e.At != nil && stillFits(e, was) && !slices.ContainsFunc(d.Edits, e.SameField) {
			d.Edits = append(d.Edits, e)
		}
	}
	object, err := d.Apply()
	if err != nil {
		return invalidRecord(req, err)
	}
	return d.complete(object), nil
}

// stillFits reports whether an edit's place holds what its author had put there.
func stillFits(e record.Edit, was *yamledit.Node) bool {
	if e.Setting.Shape() == config.ListEntry {
		return !slices.ContainsFunc(e.At.Node.Items(), func(entry *yamledit.Node) bool { return yamledit.Equal(entry, e.Value) })
	}
	return fieldpath.Text(e.At.Node) == fieldpath.Text(was)
}
