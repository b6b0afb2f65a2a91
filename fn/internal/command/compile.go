package command

import (
	"context"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/workspace"
)

// Compile locks what is missing, and makes every unit under the paths deploy its policy by itself.
// It is the one command that resolves merge conflicts in the locks and the generated files.
func Compile(ctx context.Context, options Options) *Report {
	options.Recursive = true
	w := workspace.New(options)
	defer w.Close()
	w.GoOnline()
	w.AcceptConflicts()
	openToEdit(ctx, w, applyAndLock, workspace.All)

	w.Run(ctx, lockOnly)
	w.ReportUnmatched()
	w.KeepPartialLookups()
	updateLocks(ctx, w, lockOnly)
	w.ResolveConflicts(ctx, buildFromLock)

	w.RunAgain(ctx, editFromLock)
	w.WarnOfUnlistedLocks(workspace.All)
	w.Deliver(ctx, workspace.Plan{Compile: workspace.All, Rerun: buildFromLock, Decide: decideFromLock})
	w.ReportUnusedIgnores()
	w.FailTogether()
	return summarize(w, w.Results()).withChanges()
}

// Rewrite applies the policy to the files, as `berth render -w` does. It brings generated files up
// to date, but gives no kustomization its first one.
func Rewrite(ctx context.Context, options Options) *Report {
	w := workspace.New(options)
	defer w.Close()
	openToEdit(ctx, w, applyAndLock, workspace.None)

	w.Run(ctx, lockOrApply)
	w.ReportUnmatched()
	updateLocks(ctx, w, lockOnly)

	w.RunAgain(ctx, editFromLock)
	w.Deliver(ctx, workspace.Plan{Compile: workspace.None, Rerun: buildFromLock, Decide: decideFromLock})
	w.FailTogether()

	r := summarize(w, w.Results()).withChanges()
	if w.HasKustomization() && !w.IsRepository() {
		r.Results.Warnf(report.OnlyLockWritten, report.Place{}, "-w writes only the lock of a kustomization").
			Fix("leave it out to print the result, or name the files to rewrite")
	}
	return r
}

// openToEdit reads all that a command needs if it is going to write the units' files. See
// [workspace.Workspace.Read] for layerStep, and [workspace.Workspace.OpenLocks] for createLock.
func openToEdit(ctx context.Context, w *workspace.Workspace, layerStep workspace.Step, createLock workspace.Filter) {
	w.FindUnitsToChange(ctx)
	w.AddIncluders()
	w.FindPolicies()
	w.RequireOnePolicy()
	w.Read(ctx, layerStep)
	w.RevertConfigs()
	w.OpenAdmissions(workspace.WritesAdmission)
	w.OpenLocks(createLock)
	w.DropRetaggedEntries(report.Warning)
	w.RefuseLocksOutside()
}
