package repository

// A manifest that lies under no kustomization is deployed as it is, so berth has to edit it in place.
// This file assigns each such manifest to a unit, and warns of files that berth cannot edit.

import (
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// owner returns the folder of the unit that the manifests of f belong to. That is the nearest folder whose
// deployer deploys them, or else the nearest kpt package, or else f itself. It returns nil if it meets a
// kustomization first, since the kustomization decides which files are deployed.
func (s *search) owner(f *folder) *folder {
	var kptPackage *folder
	for up := f; up != nil; up = up.parent {
		switch {
		case up.kustomization != nil:
			return nil
		case slices.ContainsFunc(s.deployedBy[up], func(t target) bool { return t.deploysFilesOf(f) }):
			return up
		case up.isPackage && kptPackage == nil:
			kptPackage = up
		}
	}
	if kptPackage != nil {
		return kptPackage
	}
	return f
}

// assign gives the manifests of a folder to their unit, and warns of what else is there. isRendered
// holds the folders of the charts that something renders.
func (s *search) assign(f *folder, isRendered map[string]bool) {
	owner := s.owner(f)
	isBareChart := f.isChart && f.kustomization == nil
	if isBareChart && !isRendered[f.path] && (owner != nil || s.deployedBy[f] != nil) {
		s.warn(f, report.ChartFolder, f.path, "is a Helm chart, whose images berth does not see").
			Fix("set charts.render: true and add its HelmRelease or Application; or list it in %s if nothing deploys it or berth is its post-renderer", IgnoreFile)
	}
	if owner == nil {
		return
	}
	if f.hasGenerated {
		u := s.ensureUnit(owner)
		u.Errors = append(u.Errors, &files.Error{
			Path: s.relative(filepath.Join(f.path, kustomize.GeneratedFile)),
			Err:  problem.Errorf("its kustomization is gone, so it would be deployed as a manifest").Fix("delete it"),
		})
	}
	if s.namesItsFiles(owner, f) {
		return
	}
	if f.hasJsonnet {
		s.warnOfJsonnet(owner, f.path)
	}
	for _, link := range f.links {
		s.warnOfLink(owner, link)
	}
	for _, m := range f.manifests {
		s.assignManifest(m, owner)
	}
}

func (s *search) warnOfJsonnet(owner *folder, dir string) {
	s.warn(owner, report.Jsonnet, dir, "holds jsonnet, whose images berth does not see").
		Fix("commit what it generates to another folder, and list this one in %s", IgnoreFile)
}

func (s *search) warnOfLink(owner *folder, link string) {
	if !s.isHandledAtItsTarget(link) {
		s.warn(owner, report.SymbolicLink, link, "passed over, since berth does not write through a symbolic link").
			Fix("replace it with a copy of the manifests, or list the link in %s", IgnoreFile)
	}
}

// isHandledAtItsTarget reports whether a link leads to a folder of the repository, or to a file
// that some unit edits in place.
func (s *search) isHandledAtItsTarget(link string) bool {
	if !s.Contains(link) {
		return false
	}
	if files.IsDir(link) {
		return true
	}
	path := files.Resolve(link)
	f := s.byPath[filepath.Dir(path)]
	return s.takenBy[path].isFollowed() || f != nil && s.owner(f) != nil && !s.namesItsFiles(s.owner(f), f)
}

// assignManifest adds a manifest, or the reason why it cannot be read, to the unit of owner. If no deployer
// leads to owner, it leaves out a manifest that a kustomization elsewhere lists.
func (s *search) assignManifest(m *manifest, owner *folder) {
	if s.deployedBy[owner] == nil {
		if s.isListed(m.path) {
			return // It reaches the cluster through a kustomization elsewhere.
		}
		lister, isListedByIgnored := s.listedByIgnored[m.path]
		// A manifest that berth has edited before stays with its unit.
		if isListedByIgnored && m.isDeployable() && !slices.ContainsFunc(m.resources(), HasRecord) {
			s.passOver(owner, m.path, lister)
			return
		}
	}

	s.addToUnit(m, s.ensureUnit(owner))
}

func (m *manifest) isDeployable() bool {
	return slices.ContainsFunc(m.resources(), func(r *resource.Resource) bool { return !r.IsLocal() || r.Kind == "Kptfile" })
}

func (s *search) addToUnit(m *manifest, u *Unit) {
	s.isAssigned[m.path] = true
	u.Errors = append(u.Errors, m.read.Errors...)
	if m.read.Templates != nil {
		u.Unseen.Warnf(report.Template, report.InFile(s.relative(m.path)), "passed over, since it looks like a template").
			Fix("commit what it renders to in its place, or list it in %s", IgnoreFile)
	}
	if m.isDeployable() {
		u.Files = append(u.Files, m.read.Files...)
		u.paths = append(u.paths, s.resolve(m.path))
	}
}

// passOver warns of a file or a folder that is deployed only through an ignored kustomization, if at all.
// lister is the file of that kustomization.
func (s *search) passOver(owner *folder, path, lister string) {
	s.warn(owner, report.IgnoredIncluder, path, "passed over, since only %s includes it, which is hidden or ignored", s.relative(lister)).
		Fix("list it in %s too, or add an overlay that deploys it", IgnoreFile)
}

// warn adds a warning about a file or a folder to the unit of owner.
func (s *search) warn(owner *folder, cause report.Cause, path, format string, args ...any) *report.Result {
	return s.ensureUnit(owner).Unseen.Warnf(cause, report.InFile(s.relative(path)), format, args...)
}
