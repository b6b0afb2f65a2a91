package command

import (
	"context"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/explain"
	"berth.fn/berth/fn/internal/command/workspace"
	"berth.fn/berth/fn/internal/engine"
)

// Explain says what becomes of an image or a resource, and why. It takes the paths for folders of a
// repository wherever that tells it more.
func Explain(ctx context.Context, options Options, subject explain.Subject) *Report {
	options.Recursive = options.Recursive || workspace.AreDeployed(options.Paths)
	w := workspace.New(options)
	defer w.Close()
	inspectFiles(ctx, w, engine.Inventory, engine.Decisions)
	w.WarnOfUnlistedLocks(workspace.HasLockedImages)

	// The explanation has the warnings that concern its subject. One about the lock concerns any.
	isLeftOut := func(r report.Result) bool { return r.Severity != report.Error && !r.Is(report.LockNotListed) }
	r := &Report{Results: w.WithLines(slices.DeleteFunc(w.Results().All(), isLeftOut)), workspace: w}
	r.Output = []byte(explain.Text(subject, w.ToExplain()))
	if len(r.Output) == 0 && r.OK() {
		result := r.Results.Errorf(report.NoMatch, report.Place{}, "berth sees no image and no resource called %s", subject)
		result.Fix("`berth list` shows what there is")
		if counts := engine.Count(w.Images()); counts.Unseen > 0 {
			result.Fix("it may be in what is not seen, which `berth list` shows too (%s)", report.Count(counts.Unseen, "place"))
		}
	}
	return r
}
