package workspace

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/crd"
	"berth.fn/berth/fn/internal/core/engine"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/source/repository"
)

// runRepository does the task on the units of a repository.
//
// A task that saves takes two rounds. The first brings the locks up to date, and the
// second makes the edits from them, so that all units of one lock get the same digests.
func (w *Workspace) runRepository(ctx context.Context) {
	defer w.conclude()
	if w.findUnits(); !w.OK() {
		return
	}
	for _, u := range w.units {
		w.choosePolicy(u)
		w.excuseRenderedCharts(u)
	}
	w.warnOfUnusedPolicies()
	w.each("Building units", w.active(), runtime.GOMAXPROCS(0), func(u *unit) { w.readUnit(ctx, u) })
	for _, u := range w.active() {
		w.passOverConfigs(u)
	}

	w.round(ctx, "Looking up images for units", w.firstJob)
	w.judgeMatches()
	for _, u := range w.units {
		w.noteChanges(u)
	}
	w.updateLocks()
	if w.task.CanSaveLock {
		w.lockCopies(ctx)
		w.dropReplaced()
	}
	if w.task.Prune {
		w.pruneRepository()
	}
	if w.task.CanSaveLock && !w.task.onlyLocks() {
		w.round(ctx, "Editing units", w.secondJob)
		for _, u := range w.active() {
			w.refuseSharedEdits(u)
		}
	}

	w.each("Finishing units", w.active(), runtime.GOMAXPROCS(0), func(u *unit) {
		for _, in := range u.inputs {
			if in.builds != nil && !w.task.CanSaveLock && (w.task.readOnly() || u.runsBerth()) {
				w.finish(u, in)
			}
		}
		w.checkWiring(u)
	})
	if !w.task.readOnly() && !w.task.onlyLocks() {
		w.compile(ctx)
	}
}

// round runs the engine on all units at once, so that their look-ups overlap. It passes
// over an input for which there is no job.
func (w *Workspace) round(ctx context.Context, step string, jobFor func(*unit, *input) (engine.Job, bool)) {
	w.each(step, w.active(), -1, func(u *unit) {
		for _, in := range u.inputs {
			if job, ok := jobFor(u, in); ok {
				job.Inventory = job.Inventory || !w.task.readOnly() // It shows which pins a chart would lose.
				earlier := in.out.Results
				if w.run(ctx, u, in, job, w.lockFor(u, in)); w.task.Mode == config.Update {
					in.out.Results = append(earlier, in.out.Results...) // Only the first round tells what moved.
				}
				in.out.Results = slices.DeleteFunc(in.out.Results, func(r report.Result) bool { return r.IsUnseen() && w.repository.Applies(r.Place) })
			}
		}
	})
}

// refuseSharedEdits fails a unit that would edit a file which a kustomization builds too.
// A newName there would keep the digest, and put it on another image.
func (w *Workspace) refuseSharedEdits(u *unit) {
	for _, f := range u.found.Files {
		if user := w.repository.ListedBy(f.Path); user != "" && f.Changed() {
			u.results.Errorf(report.Unsupported, report.InFile(f.Path),
				"it cannot be edited in place, since %s lists it too: add a kustomization.yaml to %s, so that each gets a generated file", files.Relative(user), u.name)
		}
	}
}

// fromLock is the job that gives what a build from the lock alone would give.
func (w *Workspace) fromLock() engine.Job {
	return engine.Job{Mode: config.Check, Scope: engine.LockOnly, Inventory: true, Complete: w.task.Complete, Remote: w.task.Remote}
}

func (w *Workspace) firstJob(u *unit, in *input) (engine.Job, bool) {
	job := w.task.Job
	switch {
	case job.CanSaveLock && (job.Mode == config.Apply || u.role == includer):
		job = engine.Job{Mode: config.Apply, Scope: engine.LockOnly, CanSaveLock: true}
	case job.Mode == config.Check && u.isBuilt():
		job = w.fromLock()
	case in.builds != nil && !job.CanSaveLock:
		job.Inventory = true
	}
	return job, true
}

func (w *Workspace) secondJob(_ *unit, in *input) (engine.Job, bool) {
	if in.builds != nil {
		return w.fromLock(), true
	}
	// An update has made its edits in the first round.
	return w.task.Job, w.task.Mode == config.Apply
}

// lockFor returns the lock of an input. Files that are edited in place hold their own
// pins, so they need no lock where there is none yet. A task that saves locks them all the
// same, since another unit may create the lock, which then binds them too.
func (w *Workspace) lockFor(u *unit, in *input) *lock.Lock {
	store := u.policy.lock
	if u.onlyLayers() || store.isNew && !w.task.CanSaveLock && (in.builds == nil || w.task.readOnly()) {
		return nil
	}
	return store.current()
}

// findUnits lists the units of the repository, each with its role.
func (w *Workspace) findUnits() {
	if w.openRepository(); !w.OK() {
		return
	}
	found := w.repository.Units(w.kustomizeOptions())
	chosen := slices.DeleteFunc(slices.Clone(found), func(f *repository.Unit) bool { return !w.asksFor(f) })
	isAsked := map[*repository.Unit]bool{}
	for _, f := range chosen {
		isAsked[f] = true
	}
	for _, f := range found {
		u := &unit{found: f, name: files.Relative(f.Dir), unseen: f.Unseen}
		switch {
		case isAsked[f]:
		case !w.task.readOnly() && !w.task.onlyLocks() && f.IncludesAny(chosen):
			u.role = includer
		default:
			u.role = bystander
		}
		w.units = append(w.units, u)
	}
	if len(chosen) == 0 {
		w.Results.Errorf(report.InvalidResource, report.Place{},
			"there is no unit in %s: name a folder that is deployed by itself, such as an overlay, or one above it, and check that %s does not exclude it",
			strings.Join(w.options.Paths, ", "), repository.IgnoreFile)
	}
}

// openRepository reads the repository that the paths lie in.
func (w *Workspace) openRepository() {
	root := repository.Root(w.options.Paths...)
	for _, path := range w.options.Paths {
		if other := repository.Root(path); !files.IsWithin(files.Resolve(path), root) || other != root && repository.IsGit(other) {
			w.Results.Errorf(report.InvalidResource, report.InFile(path), "it is not in the same repository as the other paths: run the command for each repository")
			return
		}
	}
	w.repository = repository.Open(root)
	w.indexedCRDs = crd.Among(w.repository.Resources())
}

// asksFor reports whether a unit is one that the paths name. A kustomization below a Flux
// path is deployed with that path, and so is worked on with it.
func (w *Workspace) asksFor(f *repository.Unit) bool {
	return f.PartOf != nil && w.asksFor(f.PartOf) || slices.ContainsFunc(w.options.Paths, func(path string) bool {
		dir := files.Resolve(path)
		return f.Dir == dir || w.options.Recursive && files.IsWithin(f.Dir, dir)
	})
}

func (w *Workspace) kustomizeOptions() kustomize.Options {
	options := w.options.Kustomize
	options.Offline, options.Uncompiled = w.options.Offline, true
	return options
}

// readUnit builds a unit, and takes its files.
func (w *Workspace) readUnit(ctx context.Context, u *unit) {
	for _, err := range u.found.Errors {
		u.fail(report.InvalidResource, w.withIgnoreLine(err))
	}
	if u.found.Files != nil && u.role == asked {
		markPatches(u.found.Files)
		in := newInput(u.found.Files)
		in.repeats = u.found.Builds != nil
		u.inputs = append(u.inputs, in)
	}
	for _, deployment := range u.found.Builds {
		options := w.kustomizeOptions()
		options.Deployment = deployment
		build, err := w.build(ctx, u, u.name, options)
		if err != nil {
			u.fail(report.InvalidResource, w.withIgnoreLine(err))
			return
		}
		for i, origin := range build.Origins() {
			build.File.Resources[i].Origin = origin
		}
		in := newInput([]*files.File{build.File}, build)
		in.deployment = deployment
		in.repeats = u.found.PartOf != nil && w.asksFor(u.found.PartOf)
		u.inputs = append(u.inputs, in)
	}
	if u.policy != nil {
		w.chooseEngine(u)
	}
}

// withIgnoreLine adds to an error how to exclude the file or folder that it is about.
func (w *Workspace) withIgnoreLine(err error) error {
	e, ok := errors.AsType[*files.Error](err)
	if !ok {
		return err
	}
	line := w.repository.IgnoreLine(files.Resolve(e.Path))
	return &files.Error{Path: e.Path, Err: fmt.Errorf("%w; if it is not deployed, add the line %s to the repository's %s", e.Err, line, repository.IgnoreFile)}
}
