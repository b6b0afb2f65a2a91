package command

import (
	"context"
	"sync"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/lockfile"
	"berth.fn/berth/fn/internal/command/workspace"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/imageref"
)

// Selection says which pins an update moves, and where to.
type Selection struct {
	// Images narrows the update to those that match, manual pins included.
	Images []imageref.Pattern
	// From is the file of a lock from which to take the digests, instead of from the registries.
	From string
}

// Update moves pins to the present digests of their tags, in the locks and in the files.
func Update(ctx context.Context, options Options, selection Selection) *Report {
	w := workspace.New(options)
	defer w.Close()
	w.GoOnline()

	u := &updater{images: selection.Images, matched: make([]bool, len(selection.Images))}
	createLock := workspace.None
	if selection.From != "" {
		from := lockfile.Open(selection.From)
		if from.Failed() {
			return summarize(w, workspace.Results{Others: from.Results})
		}
		u.from = from.Lock()
		createLock = workspace.All
	}
	w.MoveCharts(&engine.Selection{Only: u.images}, u.from)
	openToEdit(ctx, w, u.moveAndApply, createLock)
	w.RequirePins()

	w.Run(ctx, u.movePins)
	w.ReportUnmatched()
	updateLocks(ctx, w, u.lockOnly)

	w.RunAgain(ctx, rebuildAfterMoves)
	// A kustomization whose author wrote every digest was up to date without a generated file. It
	// gets its first one here, or a pin that moves would never be deployed.
	wasUpToDate := w.PassesAsItWas(ctx, compare)
	w.Deliver(ctx, workspace.Plan{Compile: wasUpToDate, Rerun: buildFromLock, Decide: decideFromLock, OnlyPins: true})
	w.FailTogether()

	results := w.Results()
	if unmatched := u.unmatched(); unmatched != nil && !results.All().Failed() {
		results.Others = append(results.Others, unmatched...)
		return summarize(w, results)
	}
	return summarize(w, results).withChanges()
}

// updater is what the steps of one update share.
type updater struct {
	images []imageref.Pattern
	from   *lock.Lock

	// matched says for each of images whether it has matched a pin in any unit.
	matched []bool
	mu      sync.Mutex
}

func (u *updater) noteMatches(matched []bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for i := range matched {
		u.matched[i] = u.matched[i] || matched[i]
	}
}

// unmatched returns an error if a pattern has matched nothing, since that is probably misspelt.
func (u *updater) unmatched() report.Results {
	var results report.Results
	for i, pattern := range u.images {
		if !u.matched[i] {
			results.Errorf(report.NoMatch, report.Place{}, "--image %q matches no pin that can be moved", pattern).Fix("`berth list` shows the images")
		}
	}
	return results
}
