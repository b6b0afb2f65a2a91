package command

import (
	"context"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/workspace"
)

// Lock creates the locks, or adds what they lack. With prune, it drops what no unit uses.
func Lock(ctx context.Context, options Options, prune bool) *Report {
	w := workspace.New(options)
	defer w.Close()
	w.GoOnline()

	w.FindUnitsToChange(ctx)
	w.FindPolicies()
	w.RequireOnePolicy()
	w.Read(ctx, applyAndLock)
	w.OpenAdmissions(workspace.WritesAdmission)
	w.OpenLocks(workspace.All)
	w.DropRetaggedEntries(report.Warning)
	w.RefuseLocksOutside()

	w.Run(ctx, lockOnly)
	w.ReportUnmatched()
	w.KeepPartialLookups()
	updateLocks(ctx, w, lockOnly)
	if prune {
		w.Prune()
	}
	w.WarnOfUnlistedLocks(workspace.All)
	return summarize(w, w.Results()).withChanges()
}

// updateLocks gives the locks the changes of all units, and sorts out what only shows once they have them.
func updateLocks(ctx context.Context, w *workspace.Workspace, lockStep workspace.Step) {
	w.UpdateLocks()
	w.LockCopies(ctx, lockStep)
	w.DropReplaced()
}
