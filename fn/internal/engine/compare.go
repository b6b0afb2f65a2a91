package engine

import (
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/problem"
)

// compare reports how a resource differs from one that has these edits.
func (o *object) compare(edits []record.Edit, remedy problem.Words) {
	_, differs := o.try(edits)
	if !differs || o.onlyAdopts(edits) {
		return
	}
	before := len(o.results)
	o.reportAnchorCopies(remedy)
	for _, e := range o.lacking(edits) {
		o.results.Errorf(report.OutOfDate, o.place(e), "lacks %s", e).Fix("%s", remedy)
	}
	for _, e := range o.undone(edits) {
		o.results.Errorf(report.OutOfDate, o.place(e), "still has %s, which the policy no longer asks for", e).Fix("%s", remedy)
	}
	if len(o.results) == before {
		o.results.Errorf(report.OutOfDate, report.Place{Resource: o.current, Field: recordField},
			"the record, or the order of the entries that it lists, is not what this policy writes").Fix("%s", remedy)
	}
}

// lacking returns those of some edits that the resource does not have yet.
func (o *object) lacking(edits []record.Edit) []record.Edit {
	present := record.Set{Edits: o.record.Edits}
	var lacking []record.Edit
	for _, e := range edits {
		old := present.Find(e)
		if old == nil || !sameEdit(*old, e) {
			lacking = append(lacking, e)
		}
	}
	return lacking
}

// onlyAdopts reports whether the resource is as it should be, except that its record still lists
// pins over which a bot has written a tag and digest that berth now adopts.
func (o *object) onlyAdopts(edits []record.Edit) bool {
	if o.record.Missing == nil || o.followed != nil {
		return false
	}
	adopted := map[string]bool{}
	for _, image := range o.images() {
		if image.Adopted != "" {
			adopted[image.Site.At.String()] = true
		}
	}
	for _, m := range o.record.Missing {
		if !adopted[m.Path] {
			return false
		}
	}
	for _, e := range o.lacking(edits) {
		if !plan.IsConfirmation(e) {
			return false
		}
	}
	return o.undone(edits) == nil
}
