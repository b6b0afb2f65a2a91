package workspace

import (
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/lockfile"
	"berth.fn/berth/fn/internal/render/files"
)

// OpenLocks reads the lock of each unit. Where there is none, the units that create selects get an
// empty one, and so does every unit of a repository.
func (w *Workspace) OpenLocks(create Filter) {
	for _, u := range w.units {
		p := u.policy
		if u.role == bystander || u.isBlocked || p.engine == nil || u.hasOnlyLayers() {
			continue
		}
		if p.lock == nil {
			p.lock = w.openLock(u, create(u))
		}
		if !slices.Contains(w.locks, p.lock) {
			w.locks = append(w.locks, p.lock)
		}
		// A kustomization that runs the policy may list the lock, and cannot be built without it.
		p.lock.IsRequired = p.lock.IsRequired || u.listsPolicy
		w.block(u, p.lock.Check(p.engine.Policy()))
	}
}

func (w *Workspace) openLock(u *Unit, create bool) *lockfile.Store {
	path, policy := u.policy.lockPath, u.policy.engine.Policy()
	if store := w.storeAt(path); store != nil {
		return store
	}
	if files.Exists(path) {
		return w.readLock(path)
	}
	if w.IsRepository() {
		return lockfile.New(path, "# "+files.SkipRendering+"\n", policy)
	}

	if w.options.Lock == "" {
		// A lock on standard input is as binding as one in a file, but cannot grow.
		among := lockfile.Among(u.files(), policy)
		isUsable := among.Failed() || among.Lock().HasFile()
		if isUsable || !create {
			return among
		}
	} else if !create {
		return lockfile.Open(path) // This reports that the named file is missing.
	}
	store := lockfile.New(path, "", policy)
	store.IsRequired = true
	return store
}

// storeAt returns the lock that has been opened at a path, or nil.
func (w *Workspace) storeAt(path string) *lockfile.Store {
	resolved := files.Resolve(path)
	for _, store := range w.locks {
		if store.Path == resolved {
			return store
		}
	}
	return nil
}

// RefuseLocksOutside fails the units whose lock lies outside their repository, unless the user has
// said where it is. A pull request must not make berth write to any other file of the machine.
func (w *Workspace) RefuseLocksOutside() {
	if !w.IsRepository() || w.options.Lock != "" {
		return
	}
	isChosen := w.options.Policy != "" || !w.options.Recursive || w.finder.CurrentFolderApplies()
	for _, u := range w.active() {
		path := u.policy.lockPath
		if u.policy.lock == nil || w.repository.Contains(path) {
			continue
		}
		var results report.Results
		if w.repository.Contains(filepath.Dir(path)) {
			results.Errorf(report.WriteFailed, report.InFile(path), "it is a link that leaves the repository, which berth does not write through").
				Fix("replace it with a file")
		} else if !isChosen {
			results.Errorf(report.WriteFailed, report.InFile(path), "it lies outside the repository, where berth does not write").
				Fix("copy its folder in, or name the lock with --lock")
		}
		w.block(u, results)
	}
}

// RequirePins fails a unit that has no lock, and no file in which a pin could be moved instead.
func (w *Workspace) RequirePins() {
	for _, u := range w.active() {
		hasFile := slices.ContainsFunc(u.files(), func(f *files.File) bool { return f.Path != "" })
		if u.policy.lock.Lock() == nil && !u.hasOnlyLayers() && !hasFile {
			u.results.Errorf(report.NotLocked, report.InFile(u.policy.lockPath), "there is no lock, and so no pin to move").
				Fix("run `berth lock`")
		}
	}
}

// KeepPartialLookups lets the locks keep what a failed unit had found before a registry became too
// slow. A registry that allows few requests could otherwise never be locked. Call it before UpdateLocks.
func (w *Workspace) KeepPartialLookups() {
	for _, u := range w.units {
		store := u.policy.lock
		if store == nil || !u.failed() {
			continue
		}
		for _, in := range u.inputs {
			if in.out.Unfinished && in.out.Moves != nil {
				store.IsUnfinished = true
				store.Add(in.out)
			}
		}
	}
}

// UpdateLocks gives the locks, in memory, the changes of the units that have not failed.
func (w *Workspace) UpdateLocks() {
	for _, u := range w.active() {
		if u.policy.lock == nil {
			continue
		}
		u.uses = lock.NewChanges()
		for _, in := range u.inputs {
			u.policy.lock.Add(in.out)
			u.uses.Add(in.out.LockChanges)
		}
	}
	w.applyLockChanges()
}

func (w *Workspace) applyLockChanges() {
	for _, store := range w.locks {
		store.Apply()
	}
}
