package workspace

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/engine"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/source/repository"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// unit is what gets deployed by itself, under one policy.
type unit struct {
	// found and name are zero for the paths of a plain command.
	found *repository.Unit
	name  string
	role  role

	// policy is nil for a command that needs none. engine is the policy's, unless
	// other policies have done all there is to do.
	policy *policy
	engine *engine.Engine
	// listsPolicy says that kustomize runs the policy, and layered that it runs another.
	listsPolicy, layered bool

	inputs []*input
	// unseen are the warnings about what the unit deploys and berth cannot see. results
	// are all others, except those of the inputs' outcomes.
	unseen, results report.Results
	// blocked says that an error outside the unit, such as one in its policy, stops it.
	blocked bool
	// generated are the changes to the unit's generated file and kustomization.
	generated []*files.File
}

// role is why a unit is in the workspace.
type role int

const (
	// asked is a unit under the command's paths.
	asked role = iota
	// includer is outside the paths, but includes an asked unit, and so has to fit its edits.
	includer
	// bystander is not read. It counts only as a further user of a policy and a lock.
	bystander
)

// input is the resources that one run of the engine works on. A unit has one for each
// way in which it is built, and one for the files that are edited in place.
type input struct {
	files []*files.File
	items []*resource.Resource
	// builds are those of the files that come from kustomize.
	builds []*kustomize.Result
	// deployment is the way in which a unit of a repository is built here. It may be nil.
	deployment *kustomize.Deployment
	// repeats says that another input has these resources too, as they are deployed.
	repeats bool

	out engine.Outcome
}

func newInput(manifests []*files.File, builds ...*kustomize.Result) *input {
	in := &input{files: manifests, builds: builds}
	for _, f := range manifests {
		in.items = append(in.items, f.Resources...)
	}
	return in
}

// update gives new content to the input's items.
func (in *input) update(nodes []*yamledit.Node) {
	for _, f := range in.files {
		nodes = f.Update(nodes)
	}
}

func (in *input) changed() bool { return slices.ContainsFunc(in.files, (*files.File).Changed) }

func (u *unit) fail(reason report.Reason, err error) bool {
	u.results = append(u.results, failure(reason, err)...)
	return err != nil
}

func (u *unit) failed() bool {
	return u.blocked || u.results.Failed() || u.judge(u.unseen).Failed() || slices.ContainsFunc(u.inputs, func(in *input) bool { return in.out.Results.Failed() })
}

// active returns the units that have been read, and have not failed so far.
func (w *Workspace) active() []*unit {
	return slices.DeleteFunc(slices.Clone(w.units), func(u *unit) bool { return u.role == bystander || u.failed() })
}

// run does a job on one of a unit's inputs, with the given lock.
func (w *Workspace) run(ctx context.Context, u *unit, in *input, job engine.Job, l *lock.Lock) {
	in.out = u.engine.Run(ctx, w.jobOn(u, in, job, l))
	if !u.onlyLayers() {
		in.update(in.out.Items)
	}
}

// jobOn returns a job for one of a unit's inputs.
func (w *Workspace) jobOn(u *unit, in *input, job engine.Job, l *lock.Lock) engine.Job {
	job.CRDs = w.crdsFor(u)
	job.Repository = w.surroundings(u, in.deployment)
	job.Stored, job.Forced = w.stored(u, in), u.isForced()
	return w.complete(job, u.engine, in.items, l)
}

// complete fills in the fields of a job that differ from run to run.
func (w *Workspace) complete(job engine.Job, e *engine.Engine, items []*resource.Resource, l *lock.Lock) engine.Job {
	job.Items, job.Lock, job.CanSaveLock = items, l, job.CanSaveLock && l.HasFile()
	job.Offline = w.options.Offline || e.Policy().Spec.Offline && !w.task.Online
	job.Charts = w.charts.renderer(e)
	if w.IsRepository() {
		job.Remedy = "run `berth compile`"
	}
	return job
}

// each works on so many units at once, or on all for a limit of -1.
func (w *Workspace) each(step string, units []*unit, limit int, do func(*unit)) {
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(limit)
	done := 0
	for _, u := range units {
		group.Go(func() error {
			do(u)
			mu.Lock()
			defer mu.Unlock()
			if done++; w.options.Progress != nil {
				w.options.Progress(step, done, len(units))
			}
			return nil
		})
	}
	_ = group.Wait() // Each unit keeps its own errors.
}
