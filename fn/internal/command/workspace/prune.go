package workspace

// A lock keeps an entry until it is pruned, and several units may share one lock. An entry that this
// run has not used may still be needed by a unit that the run has left out, or that has failed. So
// entries are dropped only from a lock all of whose users have run and succeeded.

import (
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/lockfile"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
)

// Prune drops the entries that no unit uses. It warns of each lock for which that is not safe.
func (w *Workspace) Prune() {
	if !w.IsRepository() && w.active() == nil {
		return // The one unit has failed, and its errors say why.
	}
	stored := w.storedPins()
	for _, l := range w.locksOfUnits() {
		if l.whyUnsafe == nil {
			l.store.Prune(stored[l.store])
		} else {
			w.results.Warnf(report.NotPruned, report.InFile(l.path), "nothing is pruned, since %v", l.whyUnsafe)
		}
	}
}

// DropReplaced drops the entries of a repository's locks that this run has replaced, where that is
// safe. See [lockfile.Store.DropReplaced].
func (w *Workspace) DropReplaced() {
	if !w.IsRepository() {
		return
	}
	for _, l := range w.locksOfUnits() {
		if l.whyUnsafe == nil && w.repository.Contains(l.store.Path) {
			l.store.DropReplaced()
		}
	}
}

// lockToPrune is a lock, and whether its unused entries can be dropped.
type lockToPrune struct {
	store *lockfile.Store
	path  string
	// whyUnsafe says why an unused entry may be needed all the same. It is nil if none can be.
	whyUnsafe *problem.Error
}

// locksOfUnits returns the usable lock of each unit's policy, once. It leaves out the locks that
// only layers use.
func (w *Workspace) locksOfUnits() []lockToPrune {
	leftOut := w.usersLeftOut()
	var locks []lockToPrune
	isListed := map[*lockfile.Store]bool{}
	for _, u := range w.units {
		store := u.policy.lock
		if store == nil || store.Failed() || isListed[store] {
			continue
		}
		isListed[store] = true
		l := lockToPrune{store: store, path: u.policy.lockPath}
		if other := leftOut[files.Resolve(l.path)]; other != nil {
			l.whyUnsafe = problem.Errorf("%s uses this lock too, and was not seen", other.name).
				Fix("run the command on a folder above all of the lock's units, once they all succeed")
		} else {
			l.whyUnsafe = w.whyOthersMayUseLock(u)
		}
		locks = append(locks, l)
	}
	return locks
}

// usersLeftOut returns, by the resolved path of a lock, one unit that may use that lock and is
// outside the command's paths or has failed.
func (w *Workspace) usersLeftOut() map[string]*Unit {
	byLock := map[string]*Unit{}
	for _, u := range w.units {
		if u.role == asked && !u.failed() {
			continue
		}
		paths := []string{u.policy.lockPath}
		if u.isBuilt() {
			// The build may include a base that runs berth, and the base lists a lock of its own.
			for _, r := range u.found.Policies() {
				paths = append(paths, r.File)
			}
		}
		for _, path := range paths {
			if resolved := files.Resolve(path); byLock[resolved] == nil {
				byLock[resolved] = u
			}
		}
	}
	return byLock
}

// whyOthersMayUseLock returns why manifests that are no unit of the workspace may use a unit's lock.
// It returns nil if there can be none.
func (w *Workspace) whyOthersMayUseLock(u *Unit) *problem.Error {
	if !w.IsRepository() && u.unseen != nil {
		return problem.Errorf("%s was passed over and may use entries of this lock", u.unseen[0].Resource.File).
			Fix("pass -R, or name exactly the files and folders that use it")
	}
	switch {
	case w.options.Lock != "" || w.options.Policy != "":
		return nil // A user who names the lock, or its policy, beside the paths says that it is for them.
	case w.IsRepository() && w.repository.Contains(u.policy.lockPath):
		return nil // Every unit of the repository is in the workspace.
	case !w.IsRepository() && w.ownsPolicy(u):
		return nil
	}
	return problem.Errorf("folders that were not seen may use this lock too").Fix("pass -R, and name the folder that holds it")
}
