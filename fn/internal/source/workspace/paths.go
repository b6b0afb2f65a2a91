package workspace

import (
	"context"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// runPaths does the task on the paths of a plain command, which are one unit.
func (w *Workspace) runPaths(ctx context.Context) {
	if progress := w.options.Progress; progress != nil {
		w.pool.Progress = func(done, total int) { progress("Looking up images", done, total) }
	}
	u := &unit{}
	w.units = []*unit{u}
	defer w.conclude()
	if w.openPaths(ctx, u); u.failed() {
		return
	}

	in, job := u.inputs[0], w.task.Job
	// A command that saves has to work while the kustomization still does not build.
	finishes := in.builds != nil && !job.CanSaveLock
	job.Inventory = job.Inventory || finishes
	w.run(ctx, u, in, job, u.policy.lock.current())
	if finishes && !u.failed() {
		w.finish(u, in)
	}
	if job.CanSaveLock && !u.failed() {
		w.refuseLostEdits(u, nil, nil)
	}
	// The policy of a compiled kustomization is for other units too.
	if u.listsPolicy || !slices.ContainsFunc(w.options.Paths, isCompiled) {
		u.results = append(u.results, u.engine.Unmatched(in.out)...)
	}
	w.checkWiring(u)
	w.noteChanges(u)
	w.updateLocks()
	if w.task.Prune {
		w.prunePaths(u)
	}
}

// openPaths finds the policy for the paths, and reads them and the lock.
func (w *Workspace) openPaths(ctx context.Context, u *unit) {
	if w.locate(u); u.failed() {
		return
	}
	w.readPaths(ctx, u)
	in := u.inputs[0]
	items := slices.Clone(in.items)
	for _, build := range in.builds {
		items = append(items, build.Local...)
	}
	w.load(u.policy, items)
	w.excuseRenderedCharts(u)
	u.results = append(u.results, u.policy.results...)
	if w.chooseEngine(u); u.failed() || u.onlyLayers() {
		return
	}
	w.warnOfPolicyAbove(u)

	if w.openLock(u.policy, in.items); u.policy.lock.results != nil {
		u.results = append(u.results, u.policy.lock.results...)
	} else if w.task.Mode == config.Update && u.policy.lock.current() == nil && !slices.ContainsFunc(in.files, func(f *files.File) bool { return f.Path != "" }) {
		u.results.Errorf(report.NotLocked, report.InFile(u.policy.lockPath), "there is no lock, and so no pin to move: run `berth lock`")
	}
}

// readPaths reads the manifests that the command line names.
func (w *Workspace) readPaths(ctx context.Context, u *unit) {
	var reader files.Reader
	var builds []*kustomize.Result
	for _, path := range u.policy.paths() {
		reader.Skip(path)
	}
	for _, path := range w.options.Paths {
		switch {
		case path == Stdin:
			reader.Keep(w.readStdin(ctx))
		case files.IsKustomization(path):
			options := w.options.Kustomize
			options.Uncompiled = isCompiled(path)
			if build, err := w.build(ctx, u, path, options); !u.fail(report.InvalidResource, err) {
				builds = append(builds, build)
				reader.Keep(build.File, nil)
			}
		default:
			reader.Add(path)
		}
	}
	for _, err := range reader.Errors {
		u.fail(report.InvalidResource, err)
	}
	for _, path := range reader.Templates {
		u.unseen.Warnf(report.Skipped, report.InFile(path), "passed over, since it looks like a template: give berth what it renders to")
	}
	for _, path := range reader.Charts {
		u.unseen.Warnf(report.ImplicitImage, report.InFile(path), "is a Helm chart, whose images berth does not see: give berth the output of `helm template`, or run it as a post-renderer")
	}
	for _, path := range reader.Kustomizations {
		u.unseen.Warnf(report.Skipped, report.InFile(path), "passed over, since it is a kustomization: name this folder to have it built, or pass -R")
	}
	markPatches(reader.Files)

	in := newInput(reader.Files, builds...)
	if u.inputs = []*input{in}; !u.failed() && !slices.ContainsFunc(in.items, func(r *resource.Resource) bool { return r.IsKRM() && !r.IsLocal() }) {
		where := strings.Join(w.options.Paths, ", ")
		if where == Stdin {
			where = "standard input"
		}
		u.results.Errorf(report.InvalidResource, report.Place{},
			"there are no Kubernetes resources in %s: name the files or folders that hold the manifests, or pipe them in", where)
	}
}

func (w *Workspace) readStdin(ctx context.Context) (*files.File, error) {
	data, err := files.ReadStream(ctx, w.options.Stdin)
	if err != nil {
		return nil, err
	}
	return files.Parse("standard input", data)
}

// markPatches marks the resources of the files that a kustomization uses as patches.
func markPatches(manifests []*files.File) {
	for _, f := range manifests {
		if f.Path != "" && kustomize.PatchUser(f.Path) != "" {
			for _, r := range f.Resources {
				r.Patch = true
			}
		}
	}
}

// prunePaths prunes the lock, unless some manifests were passed over.
func (w *Workspace) prunePaths(u *unit) {
	switch {
	case u.failed():
	case u.unseen != nil:
		w.Results.Warnf(report.Skipped, report.InFile(u.policy.lockPath),
			"nothing is pruned, since %s was passed over and may use entries of this lock: pass -R, or name exactly the files and folders that use it", u.unseen[0].Resource.File)
	default:
		w.Dropped = u.policy.lock.prune()
	}
}
