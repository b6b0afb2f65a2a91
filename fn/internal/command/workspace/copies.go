package workspace

import (
	"context"
	"slices"

	"berth.fn/berth/fn/internal/command/lockfile"
	"berth.fn/berth/fn/internal/imageref"
)

// LockCopies notices digests that were copied from one unit to another, and stand beside the wrong tag.
//
// Say that unit A has app:1, and somebody has written app:2@sha256:… in unit B with the digest of
// app:1. The engine corrects that only if the lock knows the digest as that of app:1. If A has just
// added it, the first run on B came too early. So LockCopies runs a step on B again.
func (w *Workspace) LockCopies(ctx context.Context, step Step) {
	if !w.IsRepository() {
		return
	}
	newTags := map[*lockfile.Store]map[string][]string{}
	for _, store := range w.locks {
		newTags[store] = store.NewTags()
	}
	for _, u := range w.active() {
		store := u.policy.lock
		mayBeCopy := func(pair imageref.Ref) bool {
			return slices.ContainsFunc(newTags[store][pair.Digest], func(tag string) bool { return tag != pair.Tag })
		}
		for _, in := range u.inputs {
			if !slices.ContainsFunc(in.out.Pairs, mayBeCopy) {
				continue
			}
			out := step(ctx, w.jobFor(ctx, u, in))
			if out.Results.Failed() {
				u.results = append(u.results, out.Results.Errors()...)
			} else {
				store.Add(out)
			}
		}
	}
	w.applyLockChanges()
}
