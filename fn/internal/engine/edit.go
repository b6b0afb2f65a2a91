package engine

import (
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// write gives a resource these edits in place of those that it has.
func (o *object) write(edits []record.Edit) {
	edited, differs := o.try(edits)
	if differs {
		o.output = edited
		o.reportUndone(edits)
	}
}

// try returns the resource with these edits in place of those that it has, and whether that
// differs from the input. If the edits cannot be made, it reports an error and no difference.
func (o *object) try(edits []record.Edit) (edited *yamledit.Node, differs bool) {
	o.reportLost()
	next := o.record
	next.Edits = edits
	edited, err := next.Apply()
	if err != nil {
		o.results.Errorf(report.InvalidResource, report.Place{Resource: o.current}, "%v", err)
		return nil, false
	}
	if yamledit.Equal(edited, o.current.Node) {
		o.output = o.current.Node
		return nil, false
	}
	return edited, true
}

// editsInPresentOrder returns all edits that a resource should have, with the entries of several
// policies in one list in the order that they have now. Apply would put this policy's last.
func (o *object) editsInPresentOrder() []record.Edit {
	edits := o.plan.Edits()
	o.plan.RestoreOrder(edits)
	return edits
}

func sameEdit(a, b record.Edit) bool { return a.SameField(b) && yamledit.Equal(a.Value, b.Value) }

// undone returns the earlier edits whose fields go back to their author.
func (o *object) undone(next []record.Edit) []record.Edit {
	kept := record.Set{Edits: next}
	var undone []record.Edit
	for _, e := range o.record.Edits {
		if kept.Find(e) == nil {
			undone = append(undone, e)
		}
	}
	return undone
}

func (o *object) place(e record.Edit) report.Place {
	return report.Place{Resource: o.current, Field: e.At.String()}
}

// reportUndone notes the earlier edits that are taken back, or that another policy replaces.
func (o *object) reportUndone(next []record.Edit) {
	for _, e := range o.undone(next) {
		o.results.Infof(report.Undone, o.place(e), "took back %s, which the policy %q had written", e, e.Owner)
	}
	kept := record.Set{Edits: next}
	for _, old := range o.record.Edits {
		e := kept.Find(old)
		if e != nil && e.Owner != old.Owner && !sameEdit(*e, old) {
			o.results.Infof(report.Undone, o.place(old), "replaced %s, which the policy %q had written", old, old.Owner)
		}
	}
}

// reportLost warns of the edits that are about to leave the record, although their values may
// still be in the resource.
func (o *object) reportLost() {
	for _, m := range o.record.Missing {
		if m.IsLost() {
			o.results.Warnf(report.EditNotFollowed, o.place(m.Edit),
				"berth can no longer follow %s, which the policy %q wrote at %s, so it counts as the author's", m.Edit, m.Owner, m.Path).
				Fix("remove it to have berth write it again; if it is yours, let berth rewrite the file")
		}
	}
}

// warnOfStaleDigests warns where somebody has changed an image and kept berth's digest. It is for
// the stages that do not mend that in the resource's file.
func (o *object) warnOfStaleDigests() {
	for _, e := range o.record.Edits {
		if e.Stale != "" {
			o.results.Warnf(report.StaleDigest, o.place(e), "%q still has the digest of the image that stood here before", e.Value.Text()).
				Fix("run `berth render -w` on this file, or `berth compile` in a compiled repository")
		}
	}
}
