package command

import (
	"context"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/workspace"
)

// Render applies the policy, and returns the manifests.
func Render(ctx context.Context, options Options) *Report {
	w := workspace.New(options)
	defer w.Close()
	openToRead(ctx, w, workspace.WritesAdmission)

	w.Run(ctx, applyToPrint)
	w.ReportUnmatched()
	w.FinishBuilds()
	return summarize(w, w.Results()).withOutput()
}

// openToRead reads all that a command needs if it writes nothing.
func openToRead(ctx context.Context, w *workspace.Workspace, use workspace.AdmissionUse) {
	w.FindUnits(ctx)
	w.FindPolicies()
	w.Read(ctx, nil)
	w.RevertConfigs()
	w.OpenAdmissions(use)
	w.OpenLocks(workspace.None)
	w.DropRetaggedEntries(report.Warning)
}
