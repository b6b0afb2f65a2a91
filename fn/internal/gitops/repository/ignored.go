package repository

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Ignored is a build that berth leaves alone, because a file is hidden or listed in an IgnoreFile.
// That is the kustomization, or the Flux Kustomization or Argo CD Application that deploys it. The
// build may be deployed all the same, and then gets the edits of the units that it includes.
type Ignored struct {
	dir        string
	deployment *kustomize.Deployment
	search     *search
}

// Build returns the build without any berth.gen.yaml, or nil if the folder cannot be built. It fetches
// nothing and runs no program. If a full build fails, perhaps for that reason, Build falls back on an
// outline, which has only the kustomizations' fields that include and rename resources.
func (i *Ignored) Build() *kustomize.Result {
	dir := i.search.relative(i.dir)
	options := kustomize.Options{Deployment: i.deployment, Uncompiled: true, Unrestricted: true, Offline: true, Cache: i.search.options.Cache}
	result, err := kustomize.Build(dir, options)
	if err != nil {
		options.ReducesToOutline = i.search.isUnindexed
		result, _ = kustomize.Build(dir, options) // A file is often ignored just because it does not build.
	}
	return result
}

// includes reports whether the build has the unit's kustomization, or one of its files.
func (i *Ignored) includes(u *Unit) bool {
	sources := i.search.sources(i.dir)
	isBuilt := len(u.Builds) > 0
	if isBuilt && sources[u.Dir] {
		return true
	}
	return slices.ContainsFunc(u.paths, func(path string) bool { return sources[path] })
}

// isUnindexed reports whether a path is neither a kustomization nor a manifest that the walk has read.
func (r *Repository) isUnindexed(path string) bool {
	f := r.byPath[path]
	isKustomization := f != nil && f.kustomization != nil
	return !isKustomization && r.manifests[path] == nil
}

// readIgnored fills r.ignored with the kustomizations among the paths that the walk has left out. It
// returns the deployers' objects in those paths, and passes over files that cannot be read.
func (r *Repository) readIgnored(d deployers) []*resource.Resource {
	var objects []*resource.Resource
	for _, path := range r.leftOutFiles() {
		switch {
		case files.IsKustomizationFile(path):
			k := &kustomization{file: path}
			r.readKustomization(k)
			r.ignored[filepath.Dir(path)] = k
		case files.HasManifestExtension(path) && d.mayBeIn(path):
			m := &manifest{path: path}
			r.readManifest(m)
			objects = append(objects, d.objectsIn(m.resources())...)
		}
	}
	r.knownSources = &memo.Map[string, pathSet]{} // The earlier answers stopped at ignored kustomizations.
	return objects
}

// leftOutFiles returns the regular files in and below the paths that the walk has left out.
func (r *Repository) leftOutFiles() []string {
	var paths []string
	for _, top := range r.leftOut {
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, _ error) error {
			if entry == nil {
				return nil
			}
			if entry.IsDir() && (entry.Name() == ".git" || IsGit(path)) {
				return filepath.SkipDir // The paths in another checkout are not those of this one.
			}
			if entry.Type().IsRegular() {
				paths = append(paths, path)
			}
			return nil
		})
	}
	return paths
}

// mayBeIn reports whether a file mentions a deployer's API group. It saves parsing most files.
func (d deployers) mayBeIn(path string) bool {
	data, _ := os.ReadFile(path)
	for kind := range d {
		if bytes.Contains(data, []byte(kind.Group)) {
			return true
		}
	}
	return false
}

// ignoredBuilds returns a build for each ignored kustomization that is not part of a unit. It also returns
// one for each folder that a deployer builds with other images, if berth makes no unit of that build.
// An example is the path of an ignored Flux Kustomization that has spec.images.
func (s *search) ignoredBuilds() []*Ignored {
	var builds []*Ignored
	for _, dir := range slices.Sorted(maps.Keys(s.ignored)) {
		if !s.ignored[dir].isComponent && !s.isListed(dir) {
			builds = append(builds, &Ignored{dir: dir, search: s})
		}
	}
	for _, t := range s.unfollowed {
		if t.exists() && t.ChangesImages {
			builds = append(builds, &Ignored{dir: t.dir, deployment: t.Deployment, search: s})
		}
	}
	return builds
}
