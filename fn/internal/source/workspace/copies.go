package workspace

import (
	"context"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/core/engine"
	"berth.fn/berth/fn/internal/oci/imageref"
)

// lockCopies locks those inputs again in which an author's digest has just entered the lock under
// another tag, by way of another unit. Only now can their runs notice that it may be a copy.
func (w *Workspace) lockCopies(ctx context.Context) {
	tags := map[*lockStore]map[string][]string{}
	for _, s := range w.locks {
		tags[s] = map[string][]string{}
		for _, m := range s.moves {
			tags[s][m.New] = append(tags[s][m.New], imageref.Split(m.Key.Image).Tag)
		}
	}
	for _, u := range w.active() {
		store := u.policy.lock
		isShared := func(pair imageref.Ref) bool {
			return slices.ContainsFunc(tags[store][pair.Digest], func(tag string) bool { return tag != pair.Tag })
		}
		for _, in := range u.inputs {
			if !slices.ContainsFunc(in.out.Pairs, isShared) {
				continue
			}
			job := w.jobOn(u, in, engine.Job{Mode: config.Apply, Scope: engine.LockOnly, CanSaveLock: true}, w.lockFor(u, in))
			job.From = w.task.From
			out := u.engine.Run(ctx, job)
			if out.Results.Failed() {
				u.results = append(u.results, out.Results.Errors()...)
			} else {
				w.note(store, out)
			}
		}
	}
	w.updateLocks()
}
