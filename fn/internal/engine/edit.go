package engine

import (
	"slices"

	"berth.fn/berth/fn/internal/config"
	"berth.fn/berth/fn/internal/record"
	"berth.fn/berth/fn/internal/report"
	"berth.fn/berth/fn/internal/yamledit"
)

const renderAdvice = "render it with berth (under kustomize, check that the function was allowed to run)"

// edit makes a unit's output.
func (r *run) edit(u *unit) {
	next := u.record
	if r.Scope == PinsOnly {
		next.Edits = u.plan.MovedPins()
	} else {
		next.Edits = u.plan.Edits()
	}
	u.results = append(u.results, u.plan.Results...)
	for _, e := range u.record.Edits {
		if e.Stale != "" && r.Scope != Everything {
			u.results.Warnf(report.OutOfDate, u.place(e), "%q still has the digest of the image that stood here before: run `berth render -w`", e.Value.Text())
		}
	}
	// Pins that stand still are no reason to tidy a record up.
	if r.Scope == LockOnly || r.Scope == PinsOnly && slices.EqualFunc(next.Edits, u.record.Edits, same) {
		return
	}
	output, err := next.Apply()
	switch {
	case err != nil:
		u.results.Errorf(report.InvalidResource, report.Place{Resource: u.current}, "%v", err)
	case yamledit.Equal(output, u.current.Node):
	case r.spec.Mode == config.Check:
		u.reportOutOfDate(next.Edits)
	default:
		u.output = output
		u.reportUndone(next.Edits)
	}
}

func same(a, b record.Edit) bool { return a.SameField(b) && yamledit.Equal(a.Value, b.Value) }

// undone returns the earlier edits whose fields go back to their author.
func (u *unit) undone(next []record.Edit) []record.Edit {
	return slices.DeleteFunc(slices.Clone(u.record.Edits), func(e record.Edit) bool { return slices.ContainsFunc(next, e.SameField) })
}

func (u *unit) place(e record.Edit) report.Place {
	return report.Place{Resource: u.current, Field: e.At.String()}
}

func (u *unit) reportUndone(next []record.Edit) {
	for _, e := range u.undone(next) {
		u.results.Infof(report.Undone, u.place(e), "took back %s, which the policy %q had written", e, e.Owner)
	}
	for _, old := range u.record.Edits {
		if i := slices.IndexFunc(next, old.SameField); i >= 0 && next[i].Owner != old.Owner && !same(next[i], old) {
			u.results.Infof(report.Undone, u.place(old), "replaced %s, which the policy %q had written", old, old.Owner)
		}
	}
}

func (u *unit) reportOutOfDate(next []record.Edit) {
	before := len(u.results)
	for _, e := range next {
		if !slices.ContainsFunc(u.record.Edits, func(old record.Edit) bool { return same(old, e) }) {
			u.results.Errorf(report.OutOfDate, u.place(e), "lacks %s: %s", e, renderAdvice)
		}
	}
	for _, e := range u.undone(next) {
		u.results.Errorf(report.OutOfDate, u.place(e), "still has %s, which the policy no longer asks for: %s", e, renderAdvice)
	}
	if len(u.results) == before {
		u.results.Errorf(report.OutOfDate, report.Place{Resource: u.current, Field: recordField},
			"the record, or the order of the entries that it lists, is not what this policy writes: %s", renderAdvice)
	}
}
