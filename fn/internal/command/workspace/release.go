package workspace

// A release, such as the chart of an Argo CD Application, is a unit whose only item is the object that asks
// for it. The search for units and the builds need charts too, before any unit has its policy. This file
// serves both.

import (
	"context"
	"sync"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/locate"
	"berth.fn/berth/fn/internal/command/lockfile"
	"berth.fn/berth/fn/internal/deliver"
	"berth.fn/berth/fn/internal/deliver/readonly"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// readRelease gives the unit of a release its input, or else the warning that it is not rendered.
func (u *Unit) readRelease() {
	release := u.found.Release
	e := u.policy.rendererOf(release)
	if e != nil {
		u.inputs = []*input{{items: []*resource.Resource{release.Origin.Resource}, isRelease: true}}
		return
	}
	warning := u.unseen.Warnf(release.Unrendered.Cause, release.Origin, "%v", release.Unrendered.Problem)
	if u.policy != nil && u.policy.engine != nil {
		warning.Excuse.Rule = u.policy.engine.LeavesOut(release.Origin.Resource)
	}
}

// rendererOf returns the policy's engine if it asks for a release to be rendered, and else nil. p may be nil.
func (p *policy) rendererOf(release *gitops.Release) *engine.Engine {
	if p == nil || p.engine == nil || p.results.Failed() || !p.rendersCharts() || p.engine.LeavesOut(release.Origin.Resource) != "" {
		return nil
	}
	return p.engine
}

// releaseKind returns what renders a release under a policy.
func (w *Workspace) releaseKind(ctx context.Context, p *policy, release *gitops.Release) readonly.Release {
	return readonly.Release{
		Release:    release,
		Renderer:   w.charts.client.Renderer(&p.engine.Policy().Spec, w.charts.root()),
		Kustomize:  kustomize.Options{Cache: w.options.Kustomize.Cache, Charts: w.chartsOfBuilds(ctx, func() *policy { return p })},
		IsDeployer: IsDeployer,
	}
}

// MoveCharts has the search and the builds take the charts that an update is going to lock. Call it first.
func (w *Workspace) MoveCharts(move *engine.Selection, from *lock.Lock) {
	w.charts.move = move
	w.charts.otherLock = from
}

// requestAhead returns the request for a chart that is needed before the locks are open. The run on the
// chart's unit then finds the same chart, and locks it or reports that the lock lacks it.
func (w *Workspace) requestAhead(p *policy, e *engine.Engine) engine.RenderRequest {
	job := w.newJob(e, nil, w.charts.locks.Get(p.lockPath, func() *lock.Lock { return lockfile.Peek(p.lockPath) }))
	job.Sources.AnyChart = true
	job.Sources.CanSaveLock = w.isOnline
	job.Sources.Move = w.charts.move
	job.Sources.OtherLock = w.charts.otherLock
	job.Input.CRDs = w.charts.crds()
	return e.RequestFor(job.Input, job.Sources)
}

// searchCharts is the repository.Charts of a workspace.
type searchCharts struct {
	ctx context.Context
	w   *Workspace
}

func (s searchCharts) ForBuilds(dir string) kustomize.Charts {
	return s.w.chartsOfBuilds(s.ctx, func() *policy { return s.w.policyAhead(dir) })
}

func (s searchCharts) Render(dir string, release *gitops.Release) ([]*resource.Resource, bool) {
	p := s.w.policyAhead(dir)
	e := p.rendererOf(release)
	if e == nil {
		return nil, !p.results.Failed()
	}
	resources, err := s.w.releaseKind(s.ctx, p, release).Resources(s.ctx, s.w.requestAhead(p, e))
	// What is only not seen has a warning, which the policy can excuse.
	return resources, err == nil || err.Reason == report.ImplicitImage
}

// buildCharts is the kustomize.Charts of a folder. Most builds have no chart, and never need its policy.
type buildCharts struct {
	ctx   context.Context
	tools func() chartTools
}

// chartTools fetch and render the charts of one policy.
type chartTools struct {
	chart.Renderer
	request chart.Request
	// stated are the policy's own capabilities.
	stated chart.Capabilities
}

func (w *Workspace) chartsOfBuilds(ctx context.Context, find func() *policy) kustomize.Charts {
	return buildCharts{ctx: ctx, tools: sync.OnceValue(func() chartTools { return w.chartToolsOf(find()) })}
}

func (w *Workspace) chartToolsOf(p *policy) chartTools {
	e := p.engine
	if e == nil {
		// A plain command loads its policy after the build, since that may hold its parent.
		e, _ = w.newEngine(p.doc, nil)
	}
	spec := &e.Policy().Spec
	request := deliver.ChartRequest(w.requestAhead(p, e))
	request.Offline = w.options.Offline // The policy's field is about berth's own runs, and kustomize pulls anyway.
	stated := chart.Capabilities{KubeVersion: spec.Charts.KubeVersion, APIVersions: spec.Charts.APIVersions}
	return chartTools{Renderer: w.charts.client.Renderer(spec, w.charts.root()), request: request, stated: stated}
}

func (b buildCharts) Open(source chart.Source) (chart.Opened, *chart.Error) {
	return b.tools().Open(b.ctx, b.tools().request, source)
}

// Capabilities gives a build without a deployer that knows the cluster only what the policy states.
func (b buildCharts) Capabilities(stated *chart.Capabilities) chart.Capabilities {
	if stated == nil {
		return b.tools().stated
	}
	return b.tools().Capabilities(b.tools().request, *stated)
}

// doubtCharts warns of each of a unit's helmCharts whose images or pods depend on something that its
// deployer tells it of the cluster, and that berth does not know.
func (w *Workspace) doubtCharts(ctx context.Context, u *Unit) {
	for _, build := range u.builds() {
		deployment := build.Deployment()
		if deployment == nil || deployment.Capabilities == nil || build.Releases() == nil {
			continue
		}
		tools := w.chartToolsOf(u.policy)
		if tools.stated.KubeVersion != "" && tools.stated.APIVersions != nil {
			continue
		}
		for _, release := range build.Releases() {
			request := tools.request
			request.Release = release
			rendered, err := tools.Render(ctx, request)
			if err != nil {
				continue // kustomize has rendered the chart, and has the last word.
			}
			for _, unseen := range rendered.Unseen {
				u.unseen.Warnf(unseen.Cause, report.Place{Resource: deployment.Object}, "for %s in its helmCharts, %v", release.Name, unseen.Problem)
			}
		}
	}
}

// policyAhead returns the loaded policy of a folder, before the units are known. Several calls can run at once.
func (w *Workspace) policyAhead(dir string) *policy {
	w.policiesMu.Lock()
	defer w.policiesMu.Unlock()
	p, _ := w.findPolicy(locate.Search{Path: files.Relative(dir), LockDir: files.Relative(w.repository.Root)})
	w.load(p, func() []*resource.Resource { return w.repository.PoliciesOf(dir) })
	return p
}
