package workspace

import (
	"fmt"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Most warnings come and go with the command, its flags and the registries. Those of the reasons below
// follow from the files alone. So a run that does not meet one shows that no other run would.
var (
	// reasonsOfResources are found by every run that makes all edits.
	reasonsOfResources = []report.Reason{report.Uncovered, report.FloatingChart, report.MutableTag, report.InstallOnlyHook, report.Shadowed}
	// reasonsOfRepositories also come from the search for units, and from the deliveries.
	reasonsOfRepositories = []report.Reason{report.ImplicitImage, report.Skipped, report.Unsupported, report.SlowBuild}
)

// ReportUnusedIgnores warns of each entry of an ignore list that excuses nothing. Like ReportUnmatched, it
// judges a policy only if all of its units have run. Call it after Deliver.
func (w *Workspace) ReportUnusedIgnores() {
	if w.options.CRDs != nil {
		return // An entry may be needed without them.
	}
	w.judgePolicies(func(doc *resource.Resource, units []*Unit) report.Results {
		if slices.ContainsFunc(units, w.hasUnknownWarnings) {
			return nil
		}
		policy := units[0].policy.engine.Policy()
		var results report.Results
		for i, entry := range policy.Spec.Ignore {
			at := policy.Place(fmt.Sprintf("spec.ignore[%d]", i))
			if at.Resource == doc && !w.mayNeed(entry, units) {
				results.Warnf(report.UnusedIgnore, at, "the entry excuses nothing").Fix("remove it, or correct its cause or its selector")
			}
		}
		kept, _ := units[0].judge(results)
		return kept
	})
}

// hasUnknownWarnings reports whether another run may find more in a unit than this one has.
func (w *Workspace) hasUnknownWarnings(u *Unit) bool {
	if u.role != asked || u.failed() || u.isPartial && !u.runsBerth() {
		return true
	}
	if w.IsRepository() {
		return false
	}
	// A policy from elsewhere may serve other paths too, and -R may see into what a plain command cannot.
	needsRepository := func(r report.Result) bool { return r.Unrendered || r.Is(report.NestedKustomization) }
	return !slices.ContainsFunc(w.options.Paths, u.policy.isThatOf) || slices.ContainsFunc(slices.Concat(u.allResults(false), u.allIgnored()), needsRepository)
}

// mayNeed reports whether this run or any other may have a use for an entry in some units.
func (w *Workspace) mayNeed(entry config.Ignore, units []*Unit) bool {
	isOfRepositories := slices.Contains(reasonsOfRepositories, entry.Reason)
	switch {
	case entry.Cause == report.NestedKustomization.Name:
		return true // Only a plain command has this warning.
	case slices.Contains(reasonsOfResources, entry.Reason), isOfRepositories && w.IsRepository():
		return slices.ContainsFunc(units, func(u *Unit) bool { return u.hasIgnored(entry) })
	case entry.Select == nil || !w.IsRepository():
		return true
	default:
		return slices.ContainsFunc(units, func(u *Unit) bool { return u.hasIgnored(entry) || u.hasSelected(entry) })
	}
}

// hasIgnored reports whether an entry has accepted one of the unit's results.
func (u *Unit) hasIgnored(entry config.Ignore) bool {
	inInput := func(in *input) bool { return slices.ContainsFunc(in.out.Ignored, entry.Matches) }
	_, unseen := u.judge(u.unseen)
	return slices.ContainsFunc(u.inputs, inInput) || slices.ContainsFunc(slices.Concat(unseen, u.ignored), entry.Matches)
}

// hasSelected reports whether the unit has a resource that an entry selects, whatever container or part it names.
func (u *Unit) hasSelected(entry config.Ignore) bool {
	if slices.ContainsFunc(u.items(), entry.Select.Selects) {
		return true
	}
	for _, image := range u.images() {
		// These are the resources of charts, and those that are embedded in others.
		if entry.Select.Selects(image.Resource) || image.Embedded != nil && entry.Select.Selects(image.Embedded) {
			return true
		}
	}
	return false
}
