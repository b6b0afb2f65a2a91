package workspace

import (
	"context"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/locate"
	"berth.fn/berth/fn/internal/engine/crd"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/render"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// ReadCRDs returns the CRDs at the paths. It is an error if there is none.
func (w *Workspace) ReadCRDs(ctx context.Context) []*resource.Resource {
	w.FindUnits(ctx)
	w.ReadAsWritten(ctx)
	crds := crd.Among(slices.Concat(w.Resources()...))
	if crds != nil || w.Results().All().Failed() {
		return crds
	}
	var at report.Place
	if paths := w.options.Paths; len(paths) == 1 && paths[0] != render.Stdin {
		at = report.InFile(paths[0])
	}
	w.results.Errorf(report.InvalidResource, at, "there is no CustomResourceDefinition here").
		Fix("name the files, folders or kustomizations that hold the CRDs")
	return nil
}

// outsideCRDs are the CRDs for discover that are not among a unit's items.
type outsideCRDs struct {
	// named has the CRDs of --crds. all has those first, and then the repository's.
	named, all *crd.Set
	// indexed are those of the workspace's repository, taken before any file is edited.
	indexed []*resource.Resource
}

// readOutsideCRDs reads the CRDs that the command line names. Those of the repository are read only
// once a unit asks for them.
func (w *Workspace) readOutsideCRDs(ctx context.Context) {
	var named []*resource.Resource
	var results report.Results
	for _, path := range w.options.CRDs {
		if path == render.Stdin {
			results.Errorf(report.InvalidResource, report.Place{}, "--crds cannot read standard input").
				Fix("pipe the CRDs in together with the manifests")
			continue
		}
		source := New(Options{Paths: []string{path}, Kustomize: w.options.Kustomize})
		named = append(named, source.ReadCRDs(ctx)...)
		results = append(results, source.Results().All()...)
		source.Close()
	}
	w.abort(results)

	getNamed := func() []*resource.Resource { return named }
	w.crds.named = crd.NewSet(getNamed, nil)
	w.crds.all = crd.NewSet(getNamed, crd.NewSet(w.repositoryCRDs, nil))
}

// repositoryCRDs returns the CRDs in the repository that the paths lie in. A file outside any git
// repository has none, and nor has standard input.
func (w *Workspace) repositoryCRDs() []*resource.Resource {
	if w.IsRepository() {
		return w.crds.indexed
	}
	var crds []*resource.Resource
	seen := map[string]bool{}
	for _, path := range w.options.Paths {
		root := repository.Root(locate.FolderOf(path))
		hasRepository := path != render.Stdin && (files.IsDir(path) || repository.IsGit(root))
		if hasRepository && !seen[root] {
			seen[root] = true
			crds = append(crds, crd.Among(repository.Open(root).Resources())...)
		}
	}
	return crds
}

// crdsFor returns the CRDs outside a unit's items from which discover may infer. First come those
// marked local-config, which kustomize reads but does not print.
func (w *Workspace) crdsFor(u *Unit) *crd.Set {
	// When kustomize runs berth, that run does not see the repository, and a command has to give the
	// same result. Otherwise a plain command reads the repository only for discover.
	seesRepository := !u.runsBerth() && (w.IsRepository() || u.engine.Policy().Spec.Discover)
	if seesRepository {
		return crd.NewSet(u.localConfig, w.crds.all)
	}
	return crd.NewSet(u.localConfig, w.crds.named)
}
