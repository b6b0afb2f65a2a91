package readonly

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/deliver"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// tools are the gitops.Tools for rendering one release once.
type tools struct {
	release Release
	request chart.Request

	// These gather what the calls have used and found.
	archives []lock.Chart
	floats   []*problem.Error
	unseen   []*chart.Error
}

func (r Release) newTools(request engine.RenderRequest) *tools {
	t := &tools{release: r, request: deliver.ChartRequest(request)}
	// What a deployer's object leads to may depend on the cluster, just as an image may.
	t.request.Sites = func(rendered *resource.Resource) []string {
		if r.IsDeployer(rendered) {
			return []string{rendered.Node.Get("spec").JSON()}
		}
		return request.Sites(rendered)
	}
	return t
}

func (t *tools) IsLocked(source chart.Source) bool { return t.request.Lock.Chart(source.Key()) != nil }

func (t *tools) CanLock() bool { return !t.request.LockBinds }

func (t *tools) NotSeen(why *chart.Error) { t.unseen = append(t.unseen, why) }

func (t *tools) Open(ctx context.Context, source chart.Source) (fs.FS, *chart.Error) {
	opened, err := t.open(ctx, source)
	return opened.Files, err
}

func (t *tools) open(ctx context.Context, source chart.Source) (chart.Opened, *chart.Error) {
	opened, err := t.release.Renderer.Open(ctx, t.request, source)
	if err == nil {
		t.archives = append(t.archives, opened.Archive)
		t.floats = append(t.floats, source.Floats()...)
	}
	return opened, err
}

func (t *tools) Template(ctx context.Context, release *chart.Release) ([]*resource.Resource, *chart.Error) {
	request := t.request
	request.Release = release
	rendered, err := t.release.Renderer.Render(ctx, request)
	if err != nil {
		return nil, err
	}
	t.archives = append(t.archives, rendered.Archives...)
	t.floats = append(t.floats, rendered.Floats...)
	t.unseen = slices.Concat(t.unseen, release.Unseen, rendered.Unseen)
	return rendered.Resources, nil
}

func (t *tools) Build(ctx context.Context, source chart.Source, deployment *kustomize.Deployment) ([]*resource.Resource, *chart.Error) {
	opened, failure := t.open(ctx, source)
	if failure != nil {
		return nil, failure
	}
	// Nobody has reviewed that repository, so it runs no plugin and reads nothing else on this machine.
	given := t.release.Kustomize
	options := kustomize.Options{Deployment: deployment, Cache: given.Cache, Charts: given.Charts, EnableHelm: true, Offline: t.request.Offline}
	root, err := options.Cache.Unpack(map[string]chart.Opened{".": opened})
	if err != nil {
		return nil, chart.Errorf(report.WriteFailed, "%v", err)
	}
	options.Root = root
	build, err := kustomize.Build(filepath.Join(root, source.Name), options)
	if err == nil && build.Compiled != nil {
		build, err = build.Rebuild(nil) // berth has compiled that repository too, and its edits are deployed.
	}
	if inFile, ok := errors.AsType[*files.Error](err); ok {
		err = inFile.Err
	}
	if err != nil {
		return nil, chart.Errorf(report.OtherSource, "its folder in %s is not seen, since %v", source.Key().Chart, err)
	}
	t.archives = append(t.archives, build.Archives()...)
	return build.File.Resources, nil
}

// warnings returns what there is to say about the release as a whole.
func (t *tools) warnings(at report.Place) report.Results {
	var results report.Results
	for _, unseen := range t.unseen {
		results.Warnf(unseen.Cause, at, "%v", unseen.Problem)
	}
	return append(results.Distinct(), chart.WarnOfFloats(at, t.floats)...)
}
