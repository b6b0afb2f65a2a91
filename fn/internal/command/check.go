package command

import (
	"context"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/workspace"
	"berth.fn/berth/fn/internal/engine"
)

// Demands are what a check asks for, besides that nothing is out of date.
type Demands struct {
	// Remote asks that each digest exists where the cluster will pull it.
	Remote bool
	// Complete asks that every image is deployed pinned, and no setting withheld, unless the policy excuses that.
	Complete bool
}

// Check fails if any other command would change something, or if kustomize would lose a pin.
func Check(ctx context.Context, options Options, demands Demands) *Report {
	w := workspace.New(options)
	defer w.Close()

	w.FindUnitsToChange(ctx)
	w.AddIncluders()
	w.FindPolicies()
	w.RequireOnePolicy()
	w.Read(ctx, nil)
	w.RefuseEditedConfigs()
	w.OpenAdmissions(workspace.ChecksAdmission)
	w.OpenLocks(workspace.HasBuilds)
	w.DropRetaggedEntries(report.Error)

	w.Run(ctx, demands.check)
	w.ReportUnmatched()

	// Without the demand to be complete, a kustomization is free not to use berth at all.
	mustCompile, mustListLock := workspace.None, workspace.HasLockedImages
	if demands.Complete {
		mustCompile, mustListLock = workspace.All, workspace.All
		w.RequireWiring()
	}
	w.CheckBuilds()
	w.CheckListedFiles()
	w.WarnOfUnlistedLocks(mustListLock)
	w.Deliver(ctx, workspace.Plan{Compile: mustCompile, Rerun: buildFromLock, Decide: decideFromLock})
	w.RefuseStaleFiles()
	w.ReportUnusedIgnores()

	if demands.Complete {
		return summarize(w, resultsOfCompleteCheck(w))
	}
	return summarize(w, w.Results())
}

// resultsOfCompleteCheck has an error for all that is unpinned, unseen or withheld, and is not excused.
func resultsOfCompleteCheck(w *workspace.Workspace) workspace.Results {
	results := w.Results()
	for i := range results.OfUnits {
		r := &results.OfUnits[i]
		if r.Is(report.Placeholder) {
			r.Fix("write the image out")
		}
		if r.IsUnseen() || isWithheld(*r) {
			r.Severity = report.Error
		}
	}
	// Among the others are the warnings about components that change nothing.
	for i, r := range results.Others {
		if isWithheld(r) {
			results.Others[i].Severity = report.Error
		}
	}
	if results.All().Failed() {
		return results
	}
	// The gate goes by the statuses in the end, so it cannot pass an image for want of a warning.
	for _, image := range w.Images() {
		if image.Status() == engine.Unpinned {
			results.OfUnits.Errorf(report.OutOfDate, image.Place, "%q is deployed without a digest", image.Image).Fix("run `berth compile`")
		}
	}
	return results
}

// isWithheld reports whether a result says that an edit which the policy asks for is not deployed.
func isWithheld(r report.Result) bool {
	return r.Incomplete || r.Is(report.PinWithheld) || r.WithholdsSetting()
}
