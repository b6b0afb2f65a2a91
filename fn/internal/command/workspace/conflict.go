package workspace

// git can leave a merge conflict in a lock and in a generated file. One command resolves those, and all
// others refuse them. A conflict in any other file is the user's to resolve, and fails its unit.

import (
	"context"
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/lockfile"
	"berth.fn/berth/fn/internal/deliver/generated"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// AcceptConflicts has later stages read both sides of a merge conflict in berth's own files. The
// command then has to call ResolveConflicts.
func (w *Workspace) AcceptConflicts() { w.acceptsConflicts = true }

// readLock reads the lock in a file.
func (w *Workspace) readLock(path string) *lockfile.Store {
	store := lockfile.Open(path)
	if w.acceptsConflicts {
		store.AcceptConflict()
	}
	return store
}

// noteConflicts fails a unit whose builds have a merge conflict in one of berth's files, unless the
// command can resolve it. The builds have left the generated files out, and taken one side of a lock.
func (w *Workspace) noteConflicts(u *Unit) {
	for _, dir := range u.compiledDirs() {
		isResolvable, err := generated.Conflict(files.Relative(dir))
		if isResolvable && w.acceptsConflicts {
			u.hasConflict = true
		} else {
			u.fail(report.InvalidResource, err)
		}
	}
	for _, r := range u.localConfig() {
		if lock.Is(r) && files.ReadConflict(r.File) != nil {
			w.block(u, w.readLock(r.File).Results)
		}
	}
}

// ResolveConflicts ends the merge conflicts, once the locks are updated. step gives a build's edits.
func (w *Workspace) ResolveConflicts(ctx context.Context, step Step) {
	for _, store := range w.locks {
		if store.HasDisputes() {
			w.endDisputes(store)
		}
	}
	w.forEachActive("Resolving conflicts in units", unlimited, func(u *Unit) {
		for _, in := range u.inputs {
			if u.hasConflict && in.isBuilt() {
				w.chooseSides(ctx, u, in, step)
			}
		}
	})
}

// endDisputes drops the entries of a lock that are still in dispute, such as that of a tag which a bump
// has replaced. If one of them may be needed, the lock keeps its conflict, and its units their files.
func (w *Workspace) endDisputes(store *lockfile.Store) {
	var results report.Results
	at := report.InFile(files.Relative(store.Path))
	irreplaceable := store.Lock().Irreplaceable()
	switch {
	case slices.ContainsFunc(w.units, (*Unit).failedToSettle):
		results.Errorf(report.InvalidLock, at, "its merge conflict stays, since an entry on which the sides disagree could not be settled").
			Fix("mend the other errors, and run `berth compile` again")
	case len(irreplaceable) > 0 && len(w.usersLeftOut()) > 0:
		results.Errorf(report.InvalidLock, at, "the sides of its merge conflict disagree on %s, which a unit that was not compiled may use", irreplaceable[0]).
			Fix("run `berth compile` on the whole repository once all of its units succeed, or resolve the conflict by hand")
	default:
		store.DropDisputes()
		return
	}
	store.KeepConflict()
	w.results = append(w.results, results...)
	for _, u := range w.active() {
		u.isBlocked = u.policy.lock == store
	}
}

// failedToSettle reports whether a unit has an error that an entry in dispute can cause.
func (u *Unit) failedToSettle() bool {
	return slices.ContainsFunc(u.allResults(false).Errors(), func(r report.Result) bool {
		return r.Reason == report.InvalidLock || r.Reason.IsOutage()
	})
}

// chooseSides says for each resource which side of the generated files has its stored edits.
//
// That matters only for a resource that cannot change, such as a Job, since it keeps those edits. If
// the sides differ, somebody has accepted a change on one of them, and the merged lock and policy ask for
// that change too. So this runs the policy against each side, and takes the one that needs no change.
// If both need one, berth cannot tell what the cluster has, and the unit fails.
func (w *Workspace) chooseSides(ctx context.Context, u *Unit, in *input, step Step) {
	in.takesTheirs = map[*resource.Resource]bool{}
	ours := step(ctx, w.jobFor(ctx, u, in))
	for _, item := range in.items {
		in.takesTheirs[item] = true
	}
	theirs := step(ctx, w.jobFor(ctx, u, in))
	if ours.Items == nil || theirs.Items == nil {
		return // The next run fails in the same way, and says why.
	}

	for i, item := range in.items {
		switch {
		case !withholdsChange(theirs, item):
			// Their side stays.
		case !withholdsChange(ours, item), yamledit.Equal(ours.Items[i], theirs.Items[i]):
			in.takesTheirs[item] = false
		default:
			u.results.Errorf(report.LostEdit, report.Place{Resource: item},
				"it cannot change, and the sides of the merge conflict in %s store different edits for it", filepath.Join(u.name, kustomize.GeneratedFile)).
				Fix(files.TakeOneSide)
		}
	}
}

// withholdsChange reports whether a run has left a resource with its stored edits, against the policy.
func withholdsChange(out engine.Outcome, item *resource.Resource) bool {
	return slices.ContainsFunc(out.Results, func(r report.Result) bool {
		return r.Reason == report.Immutable && r.Resource != nil && r.Resource.ID() == item.ID()
	})
}
