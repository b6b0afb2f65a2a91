// Package workspace holds what a command works on, and has the stages that commands are made of.
//
// A workspace is a list of units, each with its policy and lock. A unit is what gets deployed by
// itself, such as an overlay. With -R the units are those of a repository. Any other command is
// called plain here, and its paths together are one unit.
//
// Either way, a command calls stages in this order, and leaves out those that it does not need:
//
//	find the units, and their policies    find.go, policy.go
//	read them                             read.go
//	add those of admission policies       admission.go
//	open their locks                      locks.go
//	run a step of the engine on each      run.go
//	update the locks                      locks.go, prune.go, conflict.go
//	finish the builds, or deliver edits   builds.go, deliver.go
//	gather the results, and save          conclude.go, save.go
//
// A stage returns no error. It adds results, and later stages pass over the units that have
// failed. So one run reports all failures, and still does what it can for the other units.
package workspace

import (
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/locate"
	"berth.fn/berth/fn/internal/command/lockfile"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/oci"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
)

// Options are the flags that all commands share.
type Options struct {
	Paths []string
	Stdin io.Reader
	// Recursive takes every unit under the paths, which must be folders.
	Recursive bool
	// Policy and Lock are the files that the user has named, if any.
	Policy, Lock string
	// CRDs are further paths, at which only the CRDs count.
	CRDs      []string
	Offline   bool
	Kustomize kustomize.Options
	// Progress, if not nil, is told how a long stage goes, one call at a time.
	Progress func(stage string, done, total int)
}

// Folder returns the first folder among the paths, or else the current one.
func (o Options) Folder() string {
	i := slices.IndexFunc(o.Paths, files.IsDir)
	if i < 0 {
		return "."
	}
	return o.Paths[i]
}

// Workspace is the state of one command.
type Workspace struct {
	options Options
	// results are those that concern no single unit.
	results report.Results

	// repository is nil for a plain command.
	repository *repository.Repository
	// dirs are the paths of the command without links. They are set with repository.
	dirs  []string
	units []*Unit

	settings settings
	finder   locate.Finder
	// policiesMu guards finder and policies while the search for units runs.
	policies   map[policyKey]*policy
	policiesMu sync.Mutex
	// locks are in the order in which they were opened. locksMu guards them while units are read.
	locks   []*lockfile.Store
	locksMu sync.Mutex
	crds    outsideCRDs

	// admissionUse is set by OpenAdmissions. listsDecided has each run say what it has decided.
	admissionUse AdmissionUse
	listsDecided bool
	// removedAdmissions are the resolved paths of the admission policies to delete.
	removedAdmissions []string

	pool   *oci.Pool
	charts *charts
	// isOnline says to disregard the offline field of the policies.
	isOnline bool
	// acceptsConflicts says that the command resolves merge conflicts: see conflict.go.
	acceptsConflicts bool
	// restoreCollector is set once a repository is opened.
	restoreCollector func()
}

// New returns a workspace without any units. It has to be closed.
func New(options Options) *Workspace {
	options.Kustomize.Cache = kustomize.NewCache()
	w := &Workspace{
		options:  options,
		policies: map[policyKey]*policy{},
		finder:   locate.Finder{Policy: options.Policy, Lock: options.Lock, Cache: options.Kustomize.Cache},
		pool:     &oci.Pool{Remember: true},
	}
	w.charts = w.newCharts()
	return w
}

// Close drops the connections to registries and the temporary folders, and sets the garbage collector back.
func (w *Workspace) Close() {
	w.pool.Close()
	w.options.Kustomize.Cache.Close()
	if w.restoreCollector != nil {
		w.restoreCollector()
	}
}

// GoOnline disregards the offline field of the policies. That field is about rendering, and its
// errors send the user to the commands that ask a registry.
func (w *Workspace) GoOnline() { w.isOnline = true }

// IsRepository reports whether the units are those of a repository, and not the paths as one.
func (w *Workspace) IsRepository() bool { return w.repository != nil }

// abort adds some results. If one is an error, it drops all units, so that later stages do nothing.
func (w *Workspace) abort(results report.Results) {
	w.results = append(w.results, results...)
	if results.Failed() {
		w.units = nil
	}
}

// active returns the units that are being worked on, and have not failed so far.
func (w *Workspace) active() []*Unit {
	var active []*Unit
	for _, u := range w.units {
		if u.role != bystander && !u.failed() {
			active = append(active, u)
		}
	}
	return active
}

// unlimited is the limit of forEachActive for work that mostly waits for the network.
const unlimited = -1

// forEachActive works on up to limit active units at once, and shows the progress under a title.
func (w *Workspace) forEachActive(title string, limit int, do func(*Unit)) {
	units := w.active()
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(limit)
	done := 0
	for _, u := range units {
		group.Go(func() error {
			do(u)
			mu.Lock()
			defer mu.Unlock()
			done++
			if w.options.Progress != nil && len(units) > 1 {
				w.options.Progress(title, done, len(units))
			}
			return nil
		})
	}
	_ = group.Wait() // Each unit keeps its own errors.
}
