package workspace

import (
	"sync"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/deliver/postrenderer"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/engine/crd"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/flux/helmrelease"
	"berth.fn/berth/fn/internal/gitops/fluxoperator"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/helm"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// charts is what the units of a command share to render HelmReleases. Each of its functions does
// its work once, and is called only if a policy renders charts.
type charts struct {
	client *helm.Client
	// root returns the top of the repository, from which local charts are read.
	root func() string
	// folders returns the repository's charts that one of its releases deploys.
	folders func() map[string]bool

	// The rest is for the charts that are needed ahead of the runs: see release.go.
	locks     memo.Map[string, *lock.Lock]
	crds      func() *crd.Set
	move      *engine.Selection
	otherLock *lock.Lock
}

func (w *Workspace) newCharts() *charts {
	c := &charts{client: helm.NewClient(w.pool)}
	c.root = sync.OnceValue(func() string {
		if w.IsRepository() {
			return w.repository.Root
		}
		return repository.Root(w.options.Folder())
	})
	c.folders = sync.OnceValue(func() map[string]bool { return c.foldersOf(w.repository.Resources()) })
	c.crds = sync.OnceValue(func() *crd.Set { return crd.NewSet(w.repositoryCRDs, nil) })
	return c
}

// foldersOf returns the local charts that the releases among some resources deploy.
func (c *charts) foldersOf(resources []*resource.Resource) map[string]bool {
	return helm.Folders(c.root(), helmrelease.GitPaths(fluxoperator.Items(resources).WithMade()))
}

// releases returns the kinds of release for the runs of a policy.
func (c *charts) releases(e *engine.Engine, deployments postrenderer.Deployments) []engine.ReleaseKind {
	spec := &e.Policy().Spec
	releases := postrenderer.HelmReleases{Deployments: deployments}
	if spec.Charts.Render {
		releases.Renderer = c.client.Renderer(spec, c.root())
		releases.Checkout = sync.OnceValue(func() gitops.Checkout { return repository.CheckoutOf(c.root(), spec.Repository) })
	}
	return releases.Kinds()
}

// deployments returns where the resources of one of a unit's inputs are deployed.
func (w *Workspace) deployments(u *Unit, in *input) postrenderer.Deployments {
	deployments := postrenderer.Deployments{Clusters: w.clusters(u, in.deployment)}
	// Files that are edited in place are in every build already. A delivery's trial is about one build.
	if !in.isBuilt() {
		return deployments
	}
	deployments.OtherBuilds = sync.OnceValue(func() []postrenderer.Build {
		var builds []postrenderer.Build
		for _, other := range u.inputs {
			if other.isBuilt() && other.deployment != in.deployment {
				builds = append(builds, postrenderer.Build{Items: other.items, Clusters: w.clusters(u, other.deployment)})
			}
		}
		return builds
	})
	return deployments
}

// clusters returns those that get a unit as it is built in some way. It returns none where kustomize
// runs berth, since the function sees only its items.
func (w *Workspace) clusters(u *Unit, deployment *kustomize.Deployment) []gitops.Destination {
	if !w.IsRepository() || u.runsBerth() {
		return nil
	}
	return u.found.Destinations(deployment)
}

// excuseRenderedCharts drops the warnings about chart folders that berth sees through a release.
func (w *Workspace) excuseRenderedCharts(u *Unit) {
	rendersCharts := u.policy.engine != nil && u.policy.engine.Policy().Spec.Charts.Render
	if u.unseen == nil || !rendersCharts {
		return
	}
	var isRendered map[string]bool
	if w.IsRepository() {
		isRendered = w.charts.folders()
	} else {
		isRendered = w.charts.foldersOf(u.resourcesAndLocalConfig())
	}
	var unseen report.Results
	for _, r := range u.unseen {
		if !isRendered[files.Resolve(r.Resource.File)] {
			unseen = append(unseen, r)
		}
	}
	u.unseen = unseen
}
