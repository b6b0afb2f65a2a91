package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/chart"
	"berth.fn/berth/fn/internal/core/patch"
	"berth.fn/berth/fn/internal/core/plan"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// release is a HelmRelease under a policy that renders charts. The resources of
// its chart go through the run like any others, until finishRelease turns their
// edits into a post-renderer.
type release struct {
	*plan.Release
	// earlier is the policy's post-renderer from an earlier run, if it has a Value.
	earlier record.Edit

	// read is the release with its references followed, even if it then did not render.
	read *chart.Release

	// The rest is zero if the chart was not rendered.
	chart     *chart.Release
	archives  []lock.Chart
	resources []*object
	withheld  []patch.Refusal
	failure   *chart.Error
}

// failed reports whether an error kept the chart from being rendered. rel may be nil.
func (rel *release) failed() bool {
	return rel != nil && rel.failure != nil && rel.failure.Reason != report.ImplicitImage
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

// renderCharts renders each release among the authored resources. It adds the
// charts' resources to the run's objects, and returns them.
func (r *run) renderCharts(ctx context.Context, authored []*resource.Resource) (rendered []*resource.Resource) {
	if !r.policy.Spec.Charts.Render {
		return nil
	}
	pkg := r.planner.Package(authored, r.CRDs)
	var renders sync.WaitGroup
	for i, o := range r.objects {
		if o.record.Authored == nil || !r.renders(authored[i]) {
			continue
		}
		if planned := pkg.PlanRelease(authored[i], o.record.Edits); planned != nil {
			o.release = &release{Release: planned}
			renders.Go(func() { r.render(ctx, o.release, authored[i], pkg) })
		}
	}
	renders.Wait()
	for _, o := range r.objects[:len(authored)] {
		if o.release.failed() && o.release.failure.Reason.IsOutage() {
			r.out.Unfinished = true
		}
		if o.release != nil && o.release.read != nil && o.release.read.HasSecrets() {
			r.out.releasesWithSecrets = append(r.out.releasesWithSecrets, o)
		}
		if o.release == nil || o.release.chart == nil {
			continue
		}
		r.out.releases = append(r.out.releases, o)
		r.noteArchives(o.release.archives)
		for _, part := range o.release.resources {
			r.objects, rendered = append(r.objects, part), append(rendered, part.current)
		}
	}
	return rendered
}

// renders reports whether a resource is a release whose chart the policy wants rendered.
func (e *Engine) renders(r *resource.Resource) bool {
	return e.policy.Spec.Charts.Render && chart.IsRelease(r)
}

func (r *run) render(ctx context.Context, rel *release, authored *resource.Resource, pkg *plan.Package) {
	var before []*yamledit.Node
	if before, rel.earlier = rel.Entries(); r.Charts == nil {
		rel.failure = chart.Errorf(report.ImplicitImage, "its chart is not rendered here: run `berth compile` or `berth render` on it before it is applied")
		return
	}
	read, failure := chart.Read(authored, before, chart.Surroundings{Items: pkg.Named, Repository: r.Repository})
	var rendered *chart.Rendered
	if failure == nil {
		rel.read = read
		rendered, failure = r.Charts.Render(ctx, chart.Request{Release: read, Locked: r.lockedChart, Offline: r.Offline})
	}
	if rel.failure = failure; failure != nil {
		return
	}
	read.Floats = append(read.Floats, rendered.Floats...)
	rel.chart, rel.archives = read, rendered.Archives
	for _, found := range rendered.Resources {
		own := *found
		own.Release, own.Origin, own.Namespace = authored, authored.Origin, cmp.Or(own.Namespace, read.Namespace)
		rel.resources = append(rel.resources, &object{current: &own, output: own.Node, record: record.Record{Authored: own.Node}, renderedBy: rel})
	}
}

// lockedChart returns the archive to render, or nil to take the repository's choice.
func (r *run) lockedChart(key lock.ChartKey) (*lock.Chart, *chart.Error) {
	locked := r.Lock.Chart(key)
	switch moves := r.updates() && r.Only == nil; {
	case locked == nil && r.lockBinds():
		return nil, chart.Errorf(report.NotLocked, "the chart %s %s", key, r.notInLock())
	case r.From != nil && locked == nil && r.From.Chart(key) == nil:
		return nil, chart.Errorf(report.NotLocked, "the chart %s is in neither lock: run `berth lock` for one of them", key)
	case r.From != nil && (moves || locked == nil):
		return cmp.Or(r.From.Chart(key), locked), nil
	case moves:
		return nil, nil
	}
	return locked, nil
}

// noteArchives puts the archives of a release into the outcome's moves and changes to the lock.
func (r *run) noteArchives(archives []lock.Chart) {
	for _, archive := range archives {
		if _, noted := r.out.LockChanges.Charts[archive.ChartKey]; noted || !r.lockGrows() {
			continue
		}
		r.out.LockChanges.Charts[archive.ChartKey] = archive
		old := r.Lock.Chart(archive.ChartKey)
		if old == nil || *old != archive {
			r.out.ChartMoves = SortChartMoves(append(r.out.ChartMoves, ChartMove{Old: old, New: archive}))
		}
		if old != nil && *old != archive {
			r.out.Results.Infof(report.Updated, report.Place{}, "the chart %s moved from %s (%s) to %s (%s)", archive.ChartKey, old.Version, old.Digest, archive.Version, archive.Digest)
		}
	}
}
