package workspace

import (
	"cmp"
	"context"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/lockfile"
	"berth.fn/berth/fn/internal/deliver/postrenderer"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/engine/crd"
	"berth.fn/berth/fn/internal/function"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// A layer is a transformer of berth's in a unit's build, other than the unit's own policy. For example,
// base/kustomization.yaml lists base/berth.yaml, and the unit overlays/prod includes base. The base's
// policy is then a layer of overlays/prod, and runs first.

// withPolicy returns options that build up to the unit's policy, and run its layers on the way.
func (w *Workspace) withPolicy(ctx context.Context, options kustomize.Options, u *Unit, step Step) kustomize.Options {
	options.Charts = w.chartsOfBuilds(ctx, func() *policy { return cmp.Or(u.policy, &policy{}) })
	if u.policy == nil {
		return options
	}
	options.Policy = u.policy.doc
	options.Lock = u.policy.lockPath
	options.EnableHelm = options.EnableHelm || u.policy.rendersCharts()
	options.Run = func(t kustomize.Transformer, items, local []*resource.Resource) ([]*yamledit.Node, error) {
		u.hasLayers = true
		if u.hasOnlyLayers() && u.needsOwnPolicy {
			// This user has policies, and does not mean to pin everything by default.
			return nil, problem.Errorf("it has no policy of its own, but %s has", t.Dir).Fix("run the command on that folder")
		}
		edited, results := w.runLayer(ctx, u, t.Config, items, local, step)
		u.results = append(u.results, results...)
		if results.Failed() {
			return nil, problem.Errorf("it builds on %s, where %s fails", t.Dir, t.Config).Fix("mend that first")
		}
		return edited, nil
	}
	return options
}

// runLayer returns the items as a layer leaves them, and its errors and warnings.
func (w *Workspace) runLayer(ctx context.Context, u *Unit, config *resource.Resource, items, local []*resource.Resource, step Step) ([]*yamledit.Node, report.Results) {
	e, results := w.newEngine(config, local)
	if results != nil {
		return nil, results
	}
	l, results := lock.Find(local, e.Policy().Name())
	if results != nil {
		return nil, results
	}
	job := w.newJob(e, items, l)
	job.Input.Releases = w.charts.releases(e, postrenderer.Deployments{})
	job.Input.CRDs = crd.NewSet(func() []*resource.Resource { return local }, nil)

	var store *lockfile.Store
	if step != nil {
		store = w.layerStore(l)
	}
	if l.HasFile() && files.ReadConflict(l.Resource.File) != nil {
		// The build has read only one side of the conflict.
		if store == nil {
			return nil, lockfile.Open(l.Resource.File).Results
		}
		job.Sources.Lock = store.Lock()
	}
	var out engine.Outcome
	if store == nil {
		out = w.runAsFunction(ctx, job)
	} else {
		out = step(ctx, job)
		if !out.Results.Failed() {
			store.Add(out)
		}
	}
	for _, r := range e.Conclude(out) {
		if r.Severity != report.Info {
			results = append(results, r)
		} else if r.IsUnseen() {
			u.layerNotes = append(u.layerNotes, r)
		}
	}
	u.layerIgnored = append(u.layerIgnored, out.Ignored...)
	return out.Items, results
}

// runAsFunction runs a layer as kustomize would. It goes by the policy's own mode and offline fields,
// and cannot add to the lock.
func (w *Workspace) runAsFunction(ctx context.Context, job Job) engine.Outcome {
	job.Sources.Offline = w.options.Offline || job.Engine.Policy().Spec.Offline
	job.Input.Remedy = ""
	return function.Transform(ctx, job.Engine, job.Input, job.Sources)
}

// layerStore returns where to save a layer's lock, or nil if it has no file of its own in the repository.
func (w *Workspace) layerStore(l *lock.Lock) *lockfile.Store {
	if !w.IsRepository() || !l.HasFile() || !w.repository.Contains(l.Resource.File) {
		return nil
	}
	w.locksMu.Lock()
	defer w.locksMu.Unlock()
	store := w.storeAt(l.Resource.File)
	if store == nil {
		store = w.readLock(l.Resource.File)
		w.locks = append(w.locks, store)
	}
	if store.Failed() {
		return nil
	}
	return store
}
