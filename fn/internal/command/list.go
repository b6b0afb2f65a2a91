package command

import (
	"context"

	"berth.fn/berth/fn/internal/command/workspace"
	"berth.fn/berth/fn/internal/engine"
)

// List returns each image, and each place that berth cannot see into, with its status as the files stand.
func List(ctx context.Context, options Options) *Report {
	w := workspace.New(options)
	defer w.Close()
	inspectFiles(ctx, w, engine.Inventory)
	return listed(w)
}

// inspectFiles finds out what the files deploy as they stand.
func inspectFiles(ctx context.Context, w *workspace.Workspace, extras ...engine.Extra) {
	openToRead(ctx, w, workspace.ReadsAdmission)
	w.Run(ctx, inspect(extras...))
	w.ReportUnmatched()
	w.InspectFiles(ctx, inspect())
}

// ListRendered returns the images as Render would leave them. Those are what a mirror has to hold,
// also before anything is compiled.
func ListRendered(ctx context.Context, options Options) *Report {
	w := workspace.New(options)
	defer w.Close()
	openToRead(ctx, w, workspace.WritesAdmission)

	w.Run(ctx, applyAndList(engine.Inventory))
	w.ReportUnmatched()
	w.FinishBuilds()
	return listed(w)
}

func listed(w *workspace.Workspace) *Report {
	r := summarize(w, w.Results())
	r.Images = w.Images()
	return r
}
