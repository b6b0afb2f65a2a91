package argocd

// berth can store no edit in a chart that Argo CD renders, nor in a folder of another repository. This
// file fetches and renders those, so that their images and pods are seen.

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/git"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// setRelease makes a target of the source as a release.
func (s source) setRelease(t *gitops.Target) {
	t.Release = &gitops.Release{Origin: t.Origin, Render: s.render, Unrendered: errNotRendered}
	if !s.isLocal() && !s.isPackaged() {
		t.Release.Unrendered = errOtherSource
	}
	t.Variant = group + s.inputs().JSON()
}

// inputs returns all of the Application that matters to the release. The policy can select by its
// metadata, and the values can take its project and the files of its other sources.
func (s source) inputs() *yamledit.Node {
	spec := s.application.Node.Get("spec")
	own := s.at.Node
	if s.isLocal() {
		own = own.With("repoURL", nil).With("targetRevision", nil)
	}
	inputs := yamledit.Map().With("source", own).With("sources", spec.Get("sources"))
	inputs = inputs.With("name", yamledit.String(s.application.String())).With("labels", s.application.Node.Get("metadata").Get("labels"))
	inputs = inputs.With("isElsewhere", yamledit.String(strconv.FormatBool(s.isElsewhere)))
	return inputs.With("namespace", yamledit.String(s.namespace())).With("project", yamledit.String(s.project()))
}

var (
	errNotRendered = chart.Errorf(report.ApplicationChart, "its chart is not rendered, so berth does not see the images").
			Fix("set charts.render: true in the policy")
	errOtherSource = chart.Errorf(report.OtherSource, "its repoURL is not this repository").
			Fix("set charts.render: true, or run berth there and excuse it in the policy's ignore; if it is this one, add the URL to spec.repository.urls")
)

// render implements gitops.Release.Render.
func (s source) render(ctx context.Context, tools gitops.Tools) ([]*resource.Resource, *chart.Error) {
	from, tree, err := s.fetch(ctx, tools)
	if err != nil {
		return nil, err
	}
	if _, missing := fs.Stat(tree, s.dir()); missing != nil {
		return nil, chart.Errorf(report.MissingFolder, "its path %q is no folder of %s", s.dir(), from.Key()).
			Fix("correct the path, or run `berth update` if the folder is newer than the locked commit")
	}
	f, err := s.open(tree)
	if err != nil {
		return nil, err
	}

	var resources []*resource.Resource
	switch f.tool {
	case helm:
		resources, err = f.template(ctx, tools, from)
	case kustomizeTool:
		resources, err = tools.Build(ctx, from, deployment(s.application, f.kustomizeSettings()))
	default:
		resources, err = f.readManifests()
	}
	applied := make([]*resource.Resource, len(resources))
	for i, r := range resources {
		applied[i] = s.apply(r.As(r.Node))
		applied[i].Origin = f.originOf(r)
	}
	return applied, err
}

// originOf returns where results about a rendered resource go: to the nearest file that the checkout has.
func (f folder) originOf(rendered *resource.Resource) resource.Origin {
	for _, name := range []string{rendered.File, "values.yaml", "Chart.yaml"} {
		if f.isLocal() && f.has(name) {
			return resource.Origin{File: files.Relative(filepath.Join(f.cluster.Root(), f.dir(), name))}
		}
	}
	return f.application.Origin
}

// fetch returns where the source comes from, and all files there.
func (s source) fetch(ctx context.Context, tools gitops.Tools) (chart.Source, fs.FS, *chart.Error) {
	from, err := s.locate()
	switch {
	case err != nil:
		return from, nil, err
	case s.isLocal():
		return from, s.cluster.FS(), nil
	case s.isPackaged() || tools.IsLocked(from):
		tree, err := tools.Open(ctx, from)
		return from, tree, err
	case !tools.CanLock():
		return from, nil, notFetched(problem.Errorf("the lock has nothing for it").Fix("run `berth compile`"))
	}
	// Another repository is often another team's, and out of reach. Only one that berth has seen before must be there.
	tree, err := tools.Open(ctx, from)
	if err != nil {
		return from, nil, notFetched(err.Problem)
	}
	return from, tree, nil
}

func notFetched(why *problem.Error) *chart.Error {
	return chart.Errorf(report.OtherSource, "its repoURL is not this repository, and %v", why).
		Fix("%s, or run berth there and excuse it in the policy's ignore; if it is this one, add the URL to spec.repository.urls", problem.Words(why.Remedy))
}

// locate returns where the source comes from.
func (s source) locate() (chart.Source, *chart.Error) {
	switch {
	case s.isLocal():
		return chart.Source{Kind: chart.Folder, Name: s.dir()}, nil
	case s.isArtifact():
		return artifactAt(s.url(), s.revision())
	case s.isPackaged() && !strings.Contains(s.url(), "://"):
		return chart.InRepository("oci://"+s.url(), text(s.at.Node, "chart"), s.revision())
	case s.isPackaged():
		return chart.InRepository(s.url(), text(s.at.Node, "chart"), s.revision())
	}
	address := git.ParseURL(git.WithScheme(s.url()))
	if address == nil {
		return chart.Source{}, notFetched(problem.Errorf("berth cannot fetch it").Fix("give it an https, http or ssh URL"))
	}
	revision := cmp.Or(s.revision(), "HEAD")
	return chart.Source{Kind: chart.Git, URL: address, Name: s.dir(), RefField: chart.AnyRef, Version: revision, Range: chart.RangeIn(revision)}, nil
}

// artifactAt returns the source for a tag, a digest or a range of versions in an OCI repository.
func artifactAt(address, revision string) (chart.Source, *chart.Error) {
	parsed, err := chart.ParseURL(address)
	if err != nil {
		return chart.Source{}, err
	}
	from := chart.Source{Kind: chart.Artifact, URL: parsed, Version: cmp.Or(revision, "latest"), LayerType: chart.LayerType}
	from.Range = chart.RangeIn(revision)
	return from, nil
}
