package generated

import (
	"bytes"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/kustomize"
)

// berth does not predict what kustomize's built-in transformers do. It proves a generated file by
// building with it, and comparing the output with the planned resources.

// prove builds the unit with its generated file, and withholds the edits that do not
// come out as they should.
func (u *unit) prove() {
	if !u.mayChange() || !u.needsProof() {
		return
	}
	why := problem.Errorf("kustomize's built-in transformers cannot make this change here").Fix(remedyByHand)
	buildWithEdits := func() trialResult { return u.compareWithPlan(u.withIncludedFiles(u.withEdits)) }
	err := withholdFailing(u.edits, why, buildWithEdits)
	if err != nil {
		u.fail(report.InvalidResource, err)
	}
	u.lastProven = u.generated
}

// needsProof reports whether it takes a build to know that the generated file works.
func (u *unit) needsProof() bool {
	if u.generated == nil || bytes.Equal(u.generated, u.lastProven) {
		return false
	}
	if u.isStale() || slices.ContainsFunc(u.includes, (*unit).isStale) {
		return true
	}
	// The same file is on disk, and was proven when it was written. That proof still holds if the
	// file follows from all that its transformers depend on, which is so if the view shows all of it.
	return slices.ContainsFunc(u.builds, func(b *build) bool { return !b.currentView().input.ShowsInputOf(u.generated) })
}

// compareWithPlan builds the unit with an overlay in place of the files on disk. It returns where the
// output differs from the plan, which is the input with the enabled edits.
func (u *unit) compareWithPlan(overlay kustomize.Overlay) trialResult {
	var found []difference
	for _, b := range u.builds {
		v := b.currentView()
		if v.err != nil {
			return trialResult{err: v.err}
		}
		want, err := v.input.Output(b.planned())
		if err != nil {
			return trialResult{err: err}
		}
		got, err := rebuild(b.uncompiled, overlay)
		if err != nil {
			return trialResult{err: err}
		}
		found = append(found, differences(got.File.Resources, want)...)
	}
	return trialResult{differences: found}
}
