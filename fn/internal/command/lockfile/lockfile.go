// Package lockfile keeps a lock together with the file that holds it, from reading to saving.
//
// Many units share one lock. Each of their runs adds its changes to the [Store], and the lock takes
// them all at once, so that the order of the runs makes no difference.
package lockfile

import (
	"slices"
	"sync"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/render"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Store is one lock during a command. Only Add is safe for concurrent use.
type Store struct {
	// Path is the resolved path of the lock's own file. It is empty for a lock among the manifests.
	Path string
	// Results are the errors that keep the lock from being used.
	Results report.Results
	// IsNew says that the lock is not on disk yet.
	IsNew bool
	// IsRequired has a new lock saved even if it stays empty.
	IsRequired bool
	// IsUnfinished says that a registry became too slow for a run, and that the lock keeps the digests
	// which the run had found until then.
	IsUnfinished bool

	// initial is the lock as it was read, and current as it is now.
	initial, current *lock.Lock
	file             *files.File
	// isMerged says that the file has a merge conflict, and that the lock is the union of its sides.
	isMerged bool

	mu sync.Mutex
	// isUsed says that some run has added its changes, even if it had none.
	isUsed     bool
	changes    lock.Changes
	moves      []engine.Move
	chartMoves []engine.ChartMove
	dropped    int
	secrets    secretsByName
}

func newStore(path string, l *lock.Lock, file *files.File, results report.Results) *Store {
	return &Store{Path: path, Results: results, initial: l, current: l, file: file, changes: lock.NewChanges()}
}

// Open reads the lock in a file.
func Open(path string) *Store {
	if conflict := files.ReadConflict(path); conflict != nil {
		return openConflict(path, conflict)
	}
	l, file, results := read(path)
	return newStore(files.Resolve(path), l, file, results)
}

// Peek returns the lock in a file, with the entries of both sides if it has a merge conflict. It returns
// nil if there is none that can be read.
func Peek(path string) *lock.Lock {
	s := Open(path)
	s.AcceptConflict()
	return s.Lock()
}

// startAfresh is the remedy for a file that is no lock any more.
const startAfresh = "restore it from version control, or delete it and run `berth lock` on the same paths, or `berth compile`"

func read(path string) (*lock.Lock, *files.File, report.Results) {
	file, err := files.Read(path)
	if err != nil {
		results := render.Failure(report.InvalidLock, err)
		if results[0].Remedy == "" {
			results[0].Fix(startAfresh)
		}
		return nil, nil, results
	}
	l, results := lockIn(file)
	return l, file, results
}

func lockIn(file *files.File) (*lock.Lock, report.Results) {
	if len(file.Resources) != 1 || !lock.Is(file.Resources[0]) {
		var results report.Results
		results.Errorf(report.InvalidLock, report.InFile(file.Path), "the file does not hold exactly one ImageLock").
			Fix(startAfresh)
		return nil, results
	}
	return lock.Read(file.Resources[0])
}

// New returns an empty lock for a policy. Its file will start with the given comment.
func New(path, comment string, policy *config.WorkloadPolicy) *Store {
	name := policy.Name()
	if policy.IsShortForm() {
		name = "" // A lock without a policy's name serves any.
	}
	file, err := files.New(path, comment, lock.New(name))
	if err != nil {
		return newStore(files.Resolve(path), nil, nil, render.Failure(report.InvalidLock, err))
	}
	l, results := lock.Read(file.Resources[0])
	s := newStore(files.Resolve(path), l, file, results)
	s.IsNew = true
	return s
}

// Among returns the lock for a policy among some manifests. If they have no lock, it returns a store
// whose Lock is nil. That store still records which pins move, for `berth update` to print.
func Among(manifests []*files.File, policy *config.WorkloadPolicy) *Store {
	var items []*resource.Resource
	for _, f := range manifests {
		items = append(items, f.Resources...)
	}
	l, results := lock.Find(items, policy.Name())
	s := newStore("", l, nil, results)
	for _, f := range manifests {
		if l != nil && slices.Contains(f.Resources, l.Resource) {
			s.file = f
		}
	}
	return s
}

// Failed reports whether the lock cannot be used. Results says why.
func (s *Store) Failed() bool { return s.Results != nil }

// Lock returns the lock with the changes that have been applied so far, or nil. s may be nil.
func (s *Store) Lock() *lock.Lock {
	if s == nil {
		return nil
	}
	return s.current
}

// Initial returns the lock as it was read, or nil. s may be nil.
func (s *Store) Initial() *lock.Lock {
	if s == nil {
		return nil
	}
	return s.initial
}

// Check returns the errors that keep a policy from using the lock.
func (s *Store) Check(policy *config.WorkloadPolicy) report.Results {
	results := slices.Clone(s.Results)
	l := s.current
	if l != nil && l.Policy != "" && l.Policy != policy.Name() {
		results.Errorf(report.InvalidLock, report.Place{Resource: l.Resource, Field: "spec.policy"}, "the lock is for the policy %q, not %q", l.Policy, policy.Name()).
			Fix("change this field if the policy was renamed, or name another file with --lock")
	}
	return results
}
