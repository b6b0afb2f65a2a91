package repository

// A deployer may apply some files of a folder as they stand, as Argo CD does for a directory source. It
// then decides which files those are: hidden ones and those beside a kustomization may be among them,
// and others may be left out. This file gives each such file to a unit.

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// addTaken adds the files that the target of a visit names.
func (s *search) addTaken(c *contents, v visit) {
	c.folders = nil
	for _, name := range v.target().Files() {
		// The file itself may be a link, which has to show.
		path := filepath.Join(s.resolve(filepath.Join(s.Root, filepath.Dir(name))), filepath.Base(name))
		if !files.IsWithin(path, s.Root) {
			continue
		}
		c.taken = append(c.taken, path)
		if f := s.byPath[filepath.Dir(path)]; f != nil {
			c.folders = append(c.folders, f)
		}
		if !s.isIgnoredAtAll(path) {
			c.objects = append(c.objects, resource.WithoutLists(s.manifestAt(path).resources())...)
		}
	}
}

// isIgnoredAtAll reports whether an IgnoreFile excludes a file, or a folder above it.
func (r *Repository) isIgnoredAtAll(file string) bool {
	for path := file; path != r.Root && r.byPath[path] == nil; path = filepath.Dir(path) {
		if r.isIgnored(path, path != file) {
			return true
		}
	}
	return false
}

// manifestAt returns the manifest in a file, even if the walk has left that out.
func (s *search) manifestAt(path string) *manifest {
	if m := s.manifests[path]; m != nil {
		return m
	}
	return s.unindexed.Get(path, func() *manifest {
		m := &manifest{path: path}
		if filepath.Base(path) != kustomize.GeneratedFile && filepath.Ext(path) != ".jsonnet" {
			s.readManifest(m)
		}
		return m
	})
}

// noteTaken notes the files that a visit deploys. One that several do belongs to the deepest folder.
func (s *search) noteTaken(v visit) {
	for _, path := range s.contentsOf(v).taken {
		if other, isTaken := s.takenBy[path]; !isTaken || len(v.folder.path) > len(other.folder.path) {
			s.takenBy[path] = v.target()
		}
	}
}

// namesItsFiles reports whether all targets that deploy a folder from that of owner say which files they take.
func (s *search) namesItsFiles(owner, f *folder) bool {
	reaches := func(t target) bool { return t.deploysFilesOf(f) }
	takesAll := func(t target) bool { return reaches(t) && t.Files == nil }
	return slices.ContainsFunc(s.deployedBy[owner], reaches) && !slices.ContainsFunc(s.deployedBy[owner], takesAll)
}

// passOverKustomizations marks those that are applied as files, and takes what they list out of the index.
func (s *search) passOverKustomizations() {
	found := false
	for _, f := range s.folders {
		if s.isAppliedAsFiles(f) {
			f.kustomization.isPassedOver = true
			found = true
		}
	}
	if found {
		s.indexListed()
	}
}

// isAppliedAsFiles reports whether a deployer passes over a folder's kustomization, and applies what that
// lists. Those files are edited in place, so the kustomization is no unit unless a deployer builds it.
func (s *search) isAppliedAsFiles(f *folder) bool {
	isTaken := func(path string) bool {
		t := s.takenBy[path]
		return t.isFollowed() && files.IsWithin(f.path, t.folder.path) && filepath.Base(path) != kustomize.GeneratedFile
	}
	return f.kustomization != nil && !s.isDeployed(f) && !s.isListed(f.path) && slices.ContainsFunc(f.kustomization.lists, isTaken)
}

// assignTaken gives each file that a target names to a unit, unless it has one.
func (s *search) assignTaken() {
	for _, path := range slices.Sorted(maps.Keys(s.takenBy)) {
		t := s.takenBy[path]
		info, err := os.Lstat(path)
		s.warnOfLocalConfig(t.folder, path)
		switch {
		case s.isAssigned[path] || s.isIgnoredAtAll(path):
		case slices.Contains(s.standIns, path):
			s.ensureUnit(t.folder).Unseen.Errorf(report.InvalidConfig, report.InFile(s.relative(path)), "%s would deploy these stand-ins over the real objects", t.Deployment).
				Fix("start the file with the comment `# %s`", files.SkipRendering)
		case filepath.Ext(path) == ".jsonnet":
			s.warnOfJsonnet(t.folder, filepath.Dir(path))
		case err == nil && !info.Mode().IsRegular():
			s.warnOfLink(t.folder, path)
		default:
			s.addToUnit(s.manifestAt(path), s.unitOfFiles(t.folder))
		}
	}
}

// warnOfLocalConfig warns of a resource that berth passes over as local config, and that is applied all the same.
func (s *search) warnOfLocalConfig(owner *folder, path string) {
	if s.isIgnoredAtAll(path) {
		return
	}
	for _, r := range resource.WithoutLists(s.manifestAt(path).resources()) {
		if r.IsMarkedLocal() && !isBerthResource(r) && r.Node.Get("spec") != nil {
			s.warn(owner, report.AppliedLocalConfig, path, "Argo CD applies its %s, which berth passes over as local config", r).
				Fix("remove the annotation %s, or start the file with the comment `# %s`", resource.LocalConfig, files.SkipRendering)
		}
	}
}

// unitOfFiles returns the unit for the files that are taken from a folder. If that has a kustomization,
// they get a unit apart from its builds.
func (s *search) unitOfFiles(f *folder) *Unit {
	if f.kustomization == nil {
		return s.ensureUnit(f)
	}
	return s.ensureApart(f, "")
}
