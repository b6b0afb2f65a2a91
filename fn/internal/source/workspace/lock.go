package workspace

import (
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/engine"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// argoSkip keeps Argo CD from applying a file. Unlike kustomize and kpt, it applies a
// folder's local-config objects too.
const argoSkip = "# +argocd:skip-file-rendering\n"

// lockStore is a lock with the file that holds it.
type lockStore struct {
	// before is the lock as it was read, and lock as it is now. Both are nil if there is none.
	before, lock *lock.Lock
	// file is nil unless the lock has a file to itself. isNew says that it is not on disk.
	file    *files.File
	path    string
	isNew   bool
	results report.Results

	// changes, moves and charts come from the runs that have not failed, and noted says that there were any.
	changes lock.Changes
	moves   []engine.Move
	charts  []engine.ChartMove
	noted   bool
	// unfinished says that it also has what a run found before a registry let it down.
	unfinished bool
	// listed says that a kustomization runs its policy, and so cannot do without the file.
	listed bool
}

func (s *lockStore) current() *lock.Lock {
	if s == nil {
		return nil
	}
	return s.lock
}

// openLock finds the lock of a plain command: in its file, or else among the items.
func (w *Workspace) openLock(p *policy, items []*resource.Resource) {
	create, exists := w.task.CreateLock, files.Exists(p.lockPath)
	if w.options.Lock == "" && !exists {
		found, results := lock.Find(items, p.engine.Policy().Name())
		// A lock on standard input is as binding as one in a file, but cannot grow.
		if results != nil || !create || found.HasFile() {
			p.lock = &lockStore{before: found, lock: found, results: results, changes: lock.NewChanges()}
			w.locks = append(w.locks, p.lock)
			return
		}
	}
	p.lock = w.store(p.lockPath, p.engine.Policy())
	p.lock.results = p.lock.check(p.engine.Policy())
}

// store returns the lock in a file, which it reads once. If the file does not exist, the
// lock is a new one for the given policy.
func (w *Workspace) store(path string, policy *config.WorkloadPolicy) *lockStore {
	resolved := files.Resolve(path)
	if i := slices.IndexFunc(w.locks, func(s *lockStore) bool { return s.path == resolved }); i >= 0 {
		return w.locks[i]
	}
	s := &lockStore{path: resolved, changes: lock.NewChanges()}
	w.locks = append(w.locks, s)
	if s.isNew = !files.Exists(path) && (w.task.CreateLock || w.IsRepository()); !s.isNew {
		s.lock, s.file, s.results = readLock(path)
	} else if f, err := w.newLock(path, policy); err != nil {
		s.results = failure(report.InvalidLock, err)
	} else {
		s.file = f
		s.lock, s.results = lock.Read(f.Resources[0])
	}
	switch s.before = s.lock; {
	case !w.IsRepository() || !w.task.CanSaveLock || path == w.options.Lock || w.repository.Contains(path):
	case w.repository.Contains(filepath.Dir(path)):
		s.results.Errorf(report.WriteFailed, report.InFile(path), "it is a link that leaves the repository, which berth does not write through: replace it with a file")
	case w.options.Recursive && !w.namesLock():
		s.results.Errorf(report.WriteFailed, report.InFile(path), "it lies outside the repository, where berth does not write: copy its folder in, or name the lock with --lock")
	}
	return s
}

func (w *Workspace) newLock(path string, policy *config.WorkloadPolicy) (*files.File, error) {
	name, header := policy.Name(), ""
	if policy.IsShortForm() {
		name = ""
	}
	if w.IsRepository() {
		header = argoSkip
	}
	return files.New(path, header, lock.New(name))
}

// check returns what keeps a policy from using the lock.
func (s *lockStore) check(policy *config.WorkloadPolicy) report.Results {
	results := slices.Clone(s.results)
	if l := s.lock; l != nil && l.Policy != "" && l.Policy != policy.Name() {
		results.Errorf(report.InvalidLock, report.Place{Resource: l.Resource, Field: "spec.policy"},
			"the lock is for the policy %q, not %q: change this field if the policy was renamed, or name another file with --lock", l.Policy, policy.Name())
	}
	return results
}

func readLock(path string) (l *lock.Lock, f *files.File, results report.Results) {
	f, err := files.Read(path)
	switch {
	case err != nil:
		return nil, nil, failure(report.InvalidLock, err)
	case len(f.Resources) != 1 || !lock.Is(f.Resources[0]):
		results.Errorf(report.InvalidLock, report.InFile(path),
			"the file does not hold exactly one ImageLock: restore it from version control, or delete it and run `berth lock`")
		return nil, nil, results
	}
	l, results = lock.Read(f.Resources[0])
	return l, f, results
}

// noteChanges takes a unit's changes to its lock, unless the unit has failed. A task that
// is there to lock also takes what was found before a registry became too slow, since
// one that allows few requests could otherwise never be locked.
func (w *Workspace) noteChanges(u *unit) {
	for _, in := range u.inputs {
		unfinished := in.out.Unfinished && in.out.Moves != nil && w.task.Mode == config.Apply && w.task.Online
		if store := u.policy.lock; store != nil && (!u.failed() || unfinished) {
			store.unfinished = store.unfinished || u.failed()
			w.note(store, in.out)
		}
	}
}

func (w *Workspace) note(s *lockStore, out engine.Outcome) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s.changes.Add(out.LockChanges)
	s.moves, s.charts = append(s.moves, out.Moves...), append(s.charts, out.ChartMoves...)
	s.noted = s.noted || !s.isNew || w.task.CreateLock || len(out.LockChanges.Pins)+len(out.LockChanges.Charts) > 0
	for i, named := range out.Named {
		w.Named[i] = w.Named[i] || named
	}
}

// updateLocks applies the changes that have been noted.
func (w *Workspace) updateLocks() {
	for _, s := range w.locks {
		s.moves = engine.SortMoves(s.moves)
		for _, m := range s.moves {
			// A unit that has not moved a pin asks for the old digest, and must not win.
			if s.changes.Pins[m.Key] != "" && m.Old != m.New {
				s.changes.Pins[m.Key] = m.New
			}
		}
		for _, m := range s.charts {
			s.changes.Charts[m.New.ChartKey] = m.New
		}
		if w.task.CanSaveLock && s.lock.HasFile() {
			s.lock = s.lock.With(s.changes)
		}
	}
}

// namesLock reports whether the user has said where the lock is, itself or by its policy.
func (w *Workspace) namesLock() bool { return w.options.Lock != "" || w.options.Policy != "" }

// merge takes in what another run has saved to the lock's file since this one read it.
// Where it cannot, staging the file fails, since that has changed.
func (s *lockStore) merge() {
	theirs, f, results := readLock(s.file.Path)
	if results != nil || theirs.Policy != s.lock.Policy {
		return
	}
	if merged, ok := lock.Merge(s.before, s.lock, theirs); ok {
		s.lock, s.file = merged, f
	}
}
