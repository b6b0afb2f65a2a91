package engine

import (
	"slices"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/plan"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// edit makes a resource's output.
func (r *run) edit(o *object) {
	next := o.record
	if r.Scope == PinsOnly {
		next.Edits = o.plan.MovedPins()
	} else {
		next.Edits = o.plan.Edits()
	}
	if r.onlyChecks() {
		o.plan.KeepLayers(next.Edits)
	}
	next.Edits = r.protect(o, next.Edits)
	o.results = append(o.results, o.plan.Results...)
	for _, e := range o.record.Edits {
		if e.Stale != "" && r.Scope != Everything {
			o.results.Warnf(report.OutOfDate, o.place(e), "%q still has the digest of the image that stood here before: run `berth render -w`", e.Value.Text())
		}
	}
	// Pins that stand still are no reason to tidy a record up.
	if r.Scope == LockOnly && !r.checksLock() || r.Scope == PinsOnly && slices.EqualFunc(next.Edits, o.record.Edits, same) {
		return
	}
	r.apply(o, next)
}

// apply gives a resource the edits in next or, in a check, reports those that it lacks.
func (r *run) apply(o *object, next record.Record) {
	o.reportLost()
	output, err := next.Apply()
	switch {
	case err != nil:
		o.results.Errorf(report.InvalidResource, report.Place{Resource: o.current}, "%v", err)
	case yamledit.Equal(output, o.current.Node):
		o.output = o.current.Node
	case r.onlyChecks() && !r.checksLock():
		if o.release != nil || o.followed != nil || !o.onlyAdopts(next.Edits) {
			o.reportOutOfDate(next.Edits, r.remedy())
		}
	default:
		o.output = output
		o.reportUndone(next.Edits)
	}
}

func same(a, b record.Edit) bool { return a.SameField(b) && yamledit.Equal(a.Value, b.Value) }

// onlyAdopts reports whether the resource is as it should be, except that its record still lists
// pins over which a bot has written the pairs that berth now adopts.
func (o *object) onlyAdopts(next []record.Edit) bool {
	adopted := map[string]bool{}
	for _, image := range o.plan.Images {
		if image.Adopted != "" {
			adopted[image.Site.At.String()] = true
		}
	}
	if o.record.Missing == nil || slices.ContainsFunc(o.record.Missing, func(m record.Missing) bool { return !adopted[m.Path] }) {
		return false
	}
	prior := record.Set{Edits: o.record.Edits}
	return len(o.undone(next)) == 0 && !slices.ContainsFunc(next, func(e record.Edit) bool {
		old := prior.Find(e)
		return !plan.IsConfirmation(e) && (old == nil || !same(*old, e))
	})
}

// undone returns the earlier edits whose fields go back to their author.
func (o *object) undone(next []record.Edit) []record.Edit {
	kept := record.Set{Edits: next}
	return slices.DeleteFunc(slices.Clone(o.record.Edits), func(e record.Edit) bool { return kept.Find(e) != nil })
}

func (o *object) place(e record.Edit) report.Place {
	return report.Place{Resource: o.current, Field: e.At.String()}
}

func (o *object) reportUndone(next []record.Edit) {
	for _, e := range o.undone(next) {
		o.results.Infof(report.Undone, o.place(e), "took back %s, which the policy %q had written", e, e.Owner)
	}
	kept := record.Set{Edits: next}
	for _, old := range o.record.Edits {
		if e := kept.Find(old); e != nil && e.Owner != old.Owner && !same(*e, old) {
			o.results.Infof(report.Undone, o.place(old), "replaced %s, which the policy %q had written", old, old.Owner)
		}
	}
}

// reportLost warns of the edits that are about to leave the record, although their values may
// still be in the resource.
func (o *object) reportLost() {
	for _, m := range o.record.Missing {
		if m.At != nil {
			o.results.Warnf(report.LostEdit, o.place(m.Edit),
				"berth can no longer follow %s, which the policy %q wrote at %s, and here the value counts as the author's: "+
					"remove it to have berth write it again, or remove that line from the record if it is yours", m.Edit, m.Owner, m.Path)
		}
	}
}

func (o *object) reportOutOfDate(next []record.Edit, remedy string) {
	before, prior := len(o.results), record.Set{Edits: o.record.Edits}
	o.reportCopies(remedy)
	for _, e := range next {
		if old := prior.Find(e); old == nil || !same(*old, e) {
			o.results.Errorf(report.OutOfDate, o.place(e), "lacks %s: %s", e, remedy)
		}
	}
	for _, e := range o.undone(next) {
		o.results.Errorf(report.OutOfDate, o.place(e), "still has %s, which the policy no longer asks for: %s", e, remedy)
	}
	if len(o.results) == before {
		o.results.Errorf(report.OutOfDate, report.Place{Resource: o.current, Field: recordField},
			"the record, or the order of the entries that it lists, is not what this policy writes: %s", remedy)
	}
}
