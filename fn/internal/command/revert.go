package command

import (
	"context"
	"fmt"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/workspace"
)

// Revert returns the manifests without the edits of any policy.
func Revert(ctx context.Context, options Options) *Report {
	return revertManifests(ctx, options).withOutput()
}

// RevertFiles takes the edits of every policy out of the files. With Options.Recursive it also removes
// the generated files, and goes by what is on disk instead of by what is deployed.
func RevertFiles(ctx context.Context, options Options) *Report {
	if !options.Recursive {
		return revertManifests(ctx, options).withChanges()
	}
	w := workspace.New(options)
	defer w.Close()

	w.FindEditedFiles()
	removed := w.RemoveGeneratedFiles()
	edits := w.Revert()
	summary := fmt.Sprintf("%s removed, %s taken out of other files", report.Count(removed, "generated file"), report.Count(edits, "edit"))
	return newReport(w, w.Results(), summary).withChanges()
}

func revertManifests(ctx context.Context, options Options) *Report {
	w := workspace.New(options)
	defer w.Close()

	w.FindUnits(ctx)
	w.ReadAsWritten(ctx)
	edits := w.Revert()
	return newReport(w, w.Results(), report.Count(edits, "edit")+" taken back")
}
