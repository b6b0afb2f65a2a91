package engine

import (
	"context"
	"slices"
	"sync"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// release is the state of a release on its way through a run. The resources of its chart go through
// the run like any others, until finishRelease delivers their edits.
type release struct {
	plan *plan.Release
	// rendering is what kind has made of request.
	kind      ReleaseKind
	request   RenderRequest
	rendering Rendering

	// The rest is zero if the chart was not rendered. Each of resources is called a part of the release.
	resources []*object
	withheld  []withheldEdit
	// pins are those that the release's record is to list. finishRelease sets them.
	pins []record.ChartPin
	// edits are those that a release which holds resources is to have as a release.
	edits []record.Edit
}

// failed reports whether an error kept the chart from being rendered. rel may be nil.
func (rel *release) failed() bool {
	if rel == nil {
		return false
	}
	failure := rel.rendering.Failure
	return failure != nil && failure.Reason != report.ImplicitImage
}

// releaseKind returns the kind of a release that is to be rendered, and nil for any other resource.
func (r *run) releaseKind(of *resource.Resource) ReleaseKind {
	for _, kind := range r.input.Releases {
		if kind.Recognises(of) && (r.policy.Spec.Charts.Render || kind.HoldsResources()) {
			return kind
		}
	}
	return nil
}

// renderReleases renders each release among the authored resources, all at once. It adds the
// resources of their charts to the run's objects, and returns them.
func (r *run) renderReleases(ctx context.Context, authored []*resource.Resource) []*resource.Resource {
	if !slices.ContainsFunc(authored, func(item *resource.Resource) bool { return r.releaseKind(item) != nil }) {
		return nil
	}
	pkg := r.planner.Package(authored, r.input.CRDs)
	var releases []*object
	var renders sync.WaitGroup
	for i, o := range r.objects {
		kind := r.releaseKind(authored[i])
		if kind == nil || o.isPassedThrough() {
			continue
		}
		planned := pkg.PlanRelease(authored[i], o.record.Edits, kind.Setting())
		if planned == nil {
			continue
		}
		request := r.newRequest(pkg, authored)
		request.Current, request.Authored = o.current, authored[i]
		request.Before, request.Earlier = planned.Earlier()
		if r.input.Stored != nil {
			request.Stored = r.input.Stored(o.current)
		}
		o.release = &release{plan: planned, kind: kind, request: request, edits: o.record.Edits}
		releases = append(releases, o)
		renders.Go(func() { o.release.render(ctx) })
	}
	renders.Wait()
	for _, o := range releases {
		r.secrets = r.secrets.Plus(o.release.rendering.Secrets)
	}

	var rendered []*resource.Resource
	for _, o := range releases {
		r.noteRendering(o)
		for _, part := range o.release.resources {
			r.objects = append(r.objects, part)
			rendered = append(rendered, part.current)
		}
	}
	return rendered
}

// newRequest returns what the requests for all releases among some items share.
func (r *run) newRequest(pkg *plan.Package, items []*resource.Resource) RenderRequest {
	request := RenderRequest{Policy: &r.policy.Spec, Items: items, Named: pkg.Named, Locked: r.lockedChart, Offline: r.sources.Offline}
	request.Lock, request.LockBinds = r.sources.Lock, r.sources.lockBinds()
	request.CRDs, request.Sites = pkg.CustomKinds, pkg.Sites
	return request
}

// RequestFor returns the request that a run would make, but for the release itself. It is for a caller
// that needs a chart before it can start a run.
func (e *Engine) RequestFor(input Input, sources Sources) RenderRequest {
	r := &run{Engine: e, input: input, sources: sources}
	return r.newRequest(e.planner.Package(input.Items, input.CRDs), input.Items)
}

// LeavesOut names the marker or the rule by which the policy does not work on a resource, or returns "".
func (e *Engine) LeavesOut(r *resource.Resource) string {
	return e.planner.Package(nil, nil).LeavesOut(r)
}

// lockBuiltCharts treats the charts that the items were built from as those of a release.
func (r *run) lockBuiltCharts() {
	for _, archive := range r.input.Charts {
		if _, failure := r.lockedChart(archive.ChartKey); failure != nil {
			r.out.Results.Errorf(failure.Cause, report.Place{}, "%v", failure.Problem)
		}
		r.lockChart(archive)
	}
}

func (rel *release) render(ctx context.Context) {
	rel.rendering = rel.kind.Render(ctx, rel.request)
	if rel.rendering.Failure != nil {
		return
	}
	for _, rendered := range rel.rendering.Resources {
		own := rendered.Resource
		own.Secrets = rel.rendering.Secrets
		own.Origin = rel.request.Authored.Origin
		part := &object{current: own, output: own.Node, record: record.Record{Authored: own.Node}, renderedBy: rel}
		rel.resources = append(rel.resources, part)
	}
}

// noteRendering puts what came of rendering a release into the outcome.
func (r *run) noteRendering(o *object) {
	rendering := &o.release.rendering
	if rendering.Failure != nil {
		r.out.Unfinished = r.out.Unfinished || rendering.Failure.Reason.IsOutage()
		return
	}
	r.out.releases = append(r.out.releases, o)
	for _, archive := range rendering.Archives {
		r.lockChart(archive)
	}
}

// unsureResources returns what plan.Package calls Unsure.
func (r *run) unsureResources() map[*resource.Resource]*yamledit.Node {
	unsure := map[*resource.Resource]*yamledit.Node{}
	for _, o := range r.out.releases {
		rendering := &o.release.rendering
		for _, rendered := range rendering.Resources {
			if rendered.MayHaveMoreSettings {
				unsure[rendered.Resource] = rendering.Delivery.Replay(rendered.Resource)
			}
		}
	}
	return unsure
}

// secretsByName returns the outcome's Secrets.
func (r *run) secretsByName() map[string]*resource.Secrets {
	byName := map[string]*resource.Secrets{}
	for _, o := range r.out.releases {
		secrets := o.release.rendering.Secrets
		if secrets == nil {
			continue
		}
		for _, archive := range o.release.rendering.Archives {
			byName[archive.Chart] = byName[archive.Chart].Plus(secrets)
		}
		for _, part := range o.release.resources {
			for _, image := range part.images() {
				byName[image.Pin.Image] = byName[image.Pin.Image].Plus(secrets)
			}
		}
	}
	return byName
}

// lockedChart returns the archive to render, or nil to take the repository's choice.
func (r *run) lockedChart(key lock.ChartKey) (*lock.Chart, *Failure) {
	if r.sources.Lock.DisputesChart(key) {
		if r.sources.Offline {
			why := problem.Errorf("the chart %s has two archives in the lock's merge conflict, and the run is offline", key).Fix(settleOnline)
			return nil, &Failure{Cause: report.InvalidLock.AsCause(), Problem: why}
		}
		return nil, nil
	}
	locked := r.sources.Lock.Chart(key)
	if locked == nil && r.sources.lockBinds() && !r.sources.AnyChart {
		return nil, notLocked(problem.Errorf("the chart %s %w", key, r.notInLock()))
	}
	if locked != nil && !r.sources.movesScheduled() {
		return locked, nil
	}
	if r.sources.OtherLock == nil {
		return nil, nil
	}
	other := r.sources.OtherLock.Chart(key)
	if other != nil {
		return other, nil
	}
	if locked == nil {
		return nil, notLocked(problem.Errorf("the chart %s is in neither lock", key).Fix("run `berth lock` for one of them"))
	}
	return locked, nil
}

func notLocked(why *problem.Error) *Failure {
	return &Failure{Cause: report.NotLocked.AsCause(), Problem: why}
}

// lockChart puts an archive into the outcome's moves and its changes to the lock.
func (r *run) lockChart(archive lock.Chart) {
	_, noted := r.out.LockChanges.Charts[archive.ChartKey]
	if noted || !r.sources.lockGrows() {
		return
	}
	r.out.LockChanges.Charts[archive.ChartKey] = archive
	old := r.sources.Lock.Chart(archive.ChartKey)
	if old != nil && *old == archive {
		return
	}
	r.out.ChartMoves = SortChartMoves(append(r.out.ChartMoves, ChartMove{Old: old, New: archive}))
	if old != nil {
		r.reportMove(problem.Errorf("the chart %s moved from %s (%s) to %s (%s)",
			archive.ChartKey, old.Version, old.Digest, archive.Version, archive.Digest))
	}
}

// ChartMove is a chart that changed or entered the lock. Old is nil for one that is new.
type ChartMove struct {
	Old *lock.Chart
	New lock.Chart
}

// SortChartMoves sorts moves as the lock is sorted, and drops those that are repeated.
func SortChartMoves(moves []ChartMove) []ChartMove {
	slices.SortStableFunc(moves, func(a, b ChartMove) int { return a.New.Compare(b.New.ChartKey) })
	return slices.CompactFunc(moves, func(a, b ChartMove) bool { return a.New == b.New })
}
