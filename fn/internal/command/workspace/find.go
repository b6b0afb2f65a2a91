package workspace

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/crd"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/argocd"
	"berth.fn/berth/fn/internal/gitops/flux"
	"berth.fn/berth/fn/internal/gitops/fluxoperator"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// deployers are the tools whose objects berth follows to the folders that they deploy.
var deployers = []gitops.Deployer{flux.Deployer{}, fluxoperator.Deployer{}, argocd.Deployer{}}

// IsDeployer reports whether a resource tells Flux or Argo CD to deploy something.
func IsDeployer(r *resource.Resource) bool {
	actsOn := func(d gitops.Deployer) bool { return slices.Contains(d.Kinds(), gitops.KindOf(r)) }
	return slices.ContainsFunc(deployers, actsOn)
}

// LooksLikeRepository reports whether a folder is the top of a git repository, or has units below it.
func LooksLikeRepository(dir string) bool {
	return repository.LooksLikeOne(files.Resolve(dir), deployers)
}

// AreDeployed reports whether some paths are all folders that hold a repository's units, or lie in a
// git repository that has deployers.
func AreDeployed(paths []string) bool {
	if slices.ContainsFunc(paths, func(path string) bool { return !files.IsDir(path) }) {
		return false
	}
	if slices.ContainsFunc(paths, isCompiled) || slices.ContainsFunc(paths, LooksLikeRepository) {
		return true
	}
	root := repository.Root(paths...)
	return repository.IsGit(root) && slices.ContainsFunc(repository.Open(root).Resources(), IsDeployer)
}

// FindUnits takes the units under the paths if the command is recursive, and else the paths as one unit.
func (w *Workspace) FindUnits(ctx context.Context) {
	if w.options.Recursive {
		w.findInRepository(ctx)
		return
	}
	w.readSettings()
	w.units = []*Unit{{found: &repository.Unit{}}}
	if progress := w.options.Progress; progress != nil {
		// With a single unit, there is only the number of images to tell how far a run has got.
		w.pool.Progress = func(done, total int) { progress("Looking up images", done, total) }
	}
}

// FindUnitsToChange is FindUnits, but takes compiled kustomizations as units of their repository.
// What belongs in a generated file depends on what deploys the folder, and on what includes it.
func (w *Workspace) FindUnitsToChange(ctx context.Context) {
	paths := w.options.Paths
	isOther := func(path string) bool { return !files.IsKustomization(path) }
	if slices.ContainsFunc(paths, isCompiled) && !slices.ContainsFunc(paths, isOther) {
		w.findInRepository(ctx)
	} else {
		w.FindUnits(ctx)
	}
	// The generated file of any unit could break such a generator.
	var harmed report.Results
	for _, u := range w.units {
		isHarmless := func(r report.Result) bool { return !r.Is(report.GeneratorReadsGenerated) }
		harmed = append(harmed, slices.DeleteFunc(slices.Clone(u.unseen), isHarmless)...)
	}
	w.abort(harmed)
}

func isCompiled(dir string) bool {
	return files.IsKustomization(dir) && files.Exists(filepath.Join(dir, kustomize.GeneratedFile))
}

// AddIncluders also takes the units that include one under the paths. Their generated files build
// on the edits of that one, and have to go on fitting them.
func (w *Workspace) AddIncluders() {
	var included []*repository.Unit
	for _, u := range w.units {
		if u.role == asked && !u.found.IsApart {
			included = append(included, u.found)
		}
	}
	for _, u := range w.units {
		if u.role == bystander && u.found.IncludesAny(included) {
			u.role = includer
		}
	}
}

func (w *Workspace) findInRepository(ctx context.Context) {
	if !w.openRepository() {
		return
	}
	for _, found := range w.repository.Units(w.kustomizeOptions(), deployers, searchCharts{ctx: ctx, w: w}) {
		u := &Unit{found: found, name: files.Relative(found.Dir), unseen: found.Unseen}
		if !w.asksFor(found) {
			u.role = bystander
		}
		w.units = append(w.units, u)
	}
	if !slices.ContainsFunc(w.units, func(u *Unit) bool { return u.role == asked }) {
		var results report.Results
		results.Errorf(report.InvalidResource, report.Place{}, "there is no unit in %s", strings.Join(w.options.Paths, ", ")).
			Fix("name a folder that is deployed by itself, such as an overlay, or one above it, and check that %s does not exclude it", repository.IgnoreFile)
		w.abort(results)
	}
}

// openRepository reads the repository that the paths lie in, and reports whether there is one.
func (w *Workspace) openRepository() bool {
	root := repository.Root(w.options.Paths...)
	var dirs []string
	for _, path := range w.options.Paths {
		own := repository.Root(path)
		isInOther := own != root && repository.IsGit(own)
		dir := files.Resolve(path)
		if isInOther || !files.IsWithin(dir, root) {
			w.results.Errorf(report.InvalidResource, report.InFile(path), "it is not in the same repository as the other paths").
				Fix("run the command for each repository")
			return false
		}
		dirs = append(dirs, dir)
	}
	w.dirs = dirs
	w.restoreCollector = kustomize.AllowGarbage()
	w.repository = repository.Open(root)
	w.finder.Root = root
	w.readSettings()
	w.repository.Configure(w.settings.Repository, w.settings.readStandIns())
	w.options.Kustomize.Pending = w.missingAdmissions()
	w.crds.indexed = crd.Among(slices.Concat(w.repository.Resources(), w.repository.Assumed))
	return true
}

// asksFor reports whether a unit is one that the paths name. A kustomization that is deployed only
// as a part of some folder is worked on with that folder.
func (w *Workspace) asksFor(found *repository.Unit) bool {
	if found.PartOf != nil && w.asksFor(found.PartOf) {
		return true
	}
	return slices.ContainsFunc(w.dirs, func(dir string) bool {
		return found.Dir == dir || w.options.Recursive && files.IsWithin(found.Dir, dir)
	})
}

// kustomizeOptions returns the options with which the units of a repository are built.
func (w *Workspace) kustomizeOptions() kustomize.Options {
	options := w.options.Kustomize
	options.Offline = w.options.Offline
	options.Uncompiled = true
	return options
}
