package command

import (
	"context"

	"berth.fn/berth/fn/internal/command/workspace"
)

// List returns each image, and each place that berth cannot see into, with its status as the files stand.
func List(ctx context.Context, options Options) *Report {
	w := workspace.New(options)
	defer w.Close()
	openToRead(ctx, w, workspace.ReadsAdmission)

	w.Run(ctx, inspect)
	w.ReportUnmatched()
	w.InspectFiles(ctx, inspect)
	return listed(w)
}

// ListRendered returns the images as Render would leave them. Those are what a mirror has to hold,
// also before anything is compiled.
func ListRendered(ctx context.Context, options Options) *Report {
	w := workspace.New(options)
	defer w.Close()
	openToRead(ctx, w, workspace.WritesAdmission)

	w.Run(ctx, applyAndList)
	w.ReportUnmatched()
	w.FinishBuilds()
	return listed(w)
}

func listed(w *workspace.Workspace) *Report {
	r := summarize(w, w.Results())
	r.Images = w.Images()
	return r
}
