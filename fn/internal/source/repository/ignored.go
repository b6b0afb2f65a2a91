package repository

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Ignored is a build that berth leaves alone, because its kustomization, its folder or its
// deployer is hidden or listed in an IgnoreFile. It may be deployed all the same, and then gets
// the edits of the units that it includes.
type Ignored struct {
	dir        string
	deployment *kustomize.Deployment
	// reads holds the files and folders in the build.
	reads      map[string]bool
	repository *Repository
}

// Build returns the build without any generated file, or nil if there is none. It fetches nothing
// and runs no program. Where a full build would need that, or fails, an outline stands in for it.
func (i *Ignored) Build() *kustomize.Result {
	options := kustomize.Options{Deployment: i.deployment, Uncompiled: true, Unrestricted: true, Offline: true}
	result, err := kustomize.Build(files.Relative(i.dir), options)
	if err != nil {
		options.Outline = i.repository.isUnread
		result, _ = kustomize.Build(files.Relative(i.dir), options) // A file is often ignored just because it does not build.
	}
	return result
}

// isUnread reports whether a path is none of the repository's kustomizations and manifests.
func (r *Repository) isUnread(path string) bool {
	f := r.byPath[path]
	return r.manifests[path] == nil && (f == nil || f.kustomization == nil)
}

// readIgnored notes the kustomizations among what the walk has left out, and returns the
// deployers there. What cannot be read is passed over.
func (r *Repository) readIgnored() (deployers []*resource.Resource) {
	for _, top := range r.leftOut {
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, _ error) error {
			switch {
			case entry == nil:
			case entry.IsDir() && (entry.Name() == ".git" || IsGit(path)):
				return filepath.SkipDir // The paths in another checkout are not those of this one.
			case !entry.Type().IsRegular():
			case files.IsKustomizationFile(path):
				k := &kustomization{file: path}
				k.read()
				r.ignored[filepath.Dir(path)] = k
			case files.HasManifestExtension(path) && mentionsDeployer(path):
				var reader files.Reader
				reader.AddFound(files.Relative(path))
				deployers = append(deployers, (&manifest{read: reader}).resources()...)
			}
			return nil
		})
	}
	return deployers
}

// mentionsDeployer saves parsing most of the ignored files.
func mentionsDeployer(path string) bool {
	data, _ := os.ReadFile(path)
	return bytes.Contains(data, []byte(fluxKustomizations)) || bytes.Contains(data, []byte(argoGroup))
}

// ignoredBuilds returns one for each ignored kustomization that no other build has as a part, and
// for each of some deployers that changes what it deploys.
func (s *search) ignoredBuilds(deployers []deployer) (builds []*Ignored) {
	for _, dir := range slices.Sorted(maps.Keys(s.ignored)) {
		if !s.ignored[dir].isComponent && s.listed[dir] == "" {
			builds = append(builds, &Ignored{dir: dir, reads: s.sources(dir), repository: s.Repository})
		}
	}
	for _, d := range deployers {
		if d.dir != "" && d.changesBuild() {
			builds = append(builds, &Ignored{dir: d.dir, deployment: d.deployment(s.Root), reads: s.sources(d.dir), repository: s.Repository})
		}
	}
	return builds
}

// includes reports whether the build has the unit's kustomization, or one of its files.
func (i *Ignored) includes(u *Unit) bool {
	return u.Builds != nil && i.reads[u.Dir] || slices.ContainsFunc(u.Files, func(f *files.File) bool { return i.reads[files.Resolve(f.Path)] })
}
