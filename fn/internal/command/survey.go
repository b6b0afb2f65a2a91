package command

import (
	"context"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/workspace"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/argocd"
	"berth.fn/berth/fn/internal/gitops/flux/helmrelease"
	"berth.fn/berth/fn/internal/gitops/fluxoperator"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Contents says what some manifests hold.
type Contents struct {
	// Applications counts an ApplicationSet as one.
	Units, HelmReleases, Applications, CustomResources int
	HasKustomization, HasDeployers                     bool
	// Chart is the folder of a Helm chart, if the paths are that. IsFromHelm says that they are one, or what one renders to.
	Chart      string
	IsFromHelm bool
	// HasCharts says that there are charts, which the policy has to ask for.
	HasCharts bool
	// Root is the top of the repository, and Checkout how its clusters know it. Both are zero for other manifests.
	Root     string
	Checkout gitops.Checkout
	// Broken are the units that cannot be read or built.
	Broken []string
	// NeedsUnrestricted says that more units would be broken under kustomize's load restriction.
	NeedsUnrestricted bool
}

// Survey lists the images of the manifests without a policy or a registry, for `berth init`. It takes
// a folder for a repository if that is the top of one, or has units below it.
func Survey(ctx context.Context, options Options) (*Report, Contents) {
	if path := options.Paths[0]; len(options.Paths) == 1 && files.IsChart(path) && !files.IsKustomization(path) {
		// What a chart runs depends on values that only the user knows.
		w := workspace.New(options)
		defer w.Close()
		return &Report{workspace: w}, Contents{Chart: path, IsFromHelm: true}
	}
	r, contents := survey(ctx, options)
	if contents.Broken == nil {
		return r, contents
	}
	// Flux has no load restriction, so its repositories often have kustomizations that kustomize refuses.
	options.Kustomize.Root = contents.Root
	again, unrestricted := survey(ctx, options)
	if len(unrestricted.Broken) == len(contents.Broken) {
		return r, contents
	}
	unrestricted.NeedsUnrestricted = true
	return again, unrestricted
}

func survey(ctx context.Context, options Options) (*Report, Contents) {
	dir := options.Folder()
	options.Recursive = slices.Equal(options.Paths, []string{dir}) && workspace.LooksLikeRepository(dir)
	w := workspace.New(options)
	defer w.Close()

	w.FindUnits(ctx)
	w.ReadAsWritten(ctx)
	results := w.Results()
	contents := Contents{Units: w.CountUnits(), HasKustomization: w.HasKustomization(), IsFromHelm: w.IsHelmOutput()}
	if w.IsRepository() {
		for _, result := range results.OfUnits {
			// Without a policy, no build renders its helmCharts.
			needsCharts := result.Severity == report.Error && w.RendersCharts(result.Unit)
			if needsCharts || result.Is(report.ApplicationChart) || result.Is(report.ChartFolder) {
				contents.HasCharts = true
			} else if result.Severity == report.Error {
				contents.Broken = append(contents.Broken, result.Unit)
			}
		}
		contents.Broken = slices.Compact(contents.Broken)
		// The policy is worth having even if some units do not build.
		errorsToWarnings(results.OfUnits)

		// A patch may give a source its branch, so the builds go before the files.
		contents.Root = repository.Root(dir)
		contents.Checkout = identify(contents.Root, append(slices.Concat(w.Resources()...), w.Unbuilt()...))
	}

	r := &Report{Results: results.All(), workspace: w}
	for _, resources := range w.Resources() {
		contents.add(resources)
		r.Images = append(r.Images, discoverImages(ctx, resources)...)
	}
	return r, contents
}

func errorsToWarnings(results report.Results) {
	for i := range results {
		if results[i].Severity == report.Error {
			results[i].Severity = report.Warning
		}
	}
}

func (c *Contents) add(resources []*resource.Resource) {
	for _, r := range fluxoperator.Items(resources).WithMade() {
		c.HasDeployers = c.HasDeployers || workspace.IsDeployer(r) || strings.HasSuffix(r.Group, ".fluxcd.io")
		isBuiltIn := !strings.Contains(r.Group, ".") || strings.HasSuffix(r.Group, ".k8s.io")
		switch {
		case helmrelease.Is(r):
			c.HelmReleases++
			c.HasCharts = true
		case argocd.Is(r):
			c.Applications++
		case !isBuiltIn && !r.IsLocal():
			c.CustomResources++
		}
	}
}
