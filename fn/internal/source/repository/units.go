package repository

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Unit is something that is deployed by itself. One with neither builds nor files
// stands for what berth cannot see into, or for a folder that only has a generated
// file left from when it was a unit.
type Unit struct {
	Dir string
	// Builds has an entry for each way in which kustomize builds the folder. It is nil
	// for a plain `kustomize build`.
	Builds []*kustomize.Deployment
	// Files are the manifests that are edited in place. A Flux path without a
	// kustomization has both files and builds.
	Files []*files.File
	// PartOf is set for a kustomization that is deployed only because Flux finds it
	// below the path of that unit.
	PartOf *Unit
	// Compiled says that the folder has a generated file, or an entry for one.
	Compiled bool
	// HasDeployer says that a Flux Kustomization or an Argo CD Application leads to the
	// unit, and IsPackage that it is a kpt package.
	HasDeployer, IsPackage bool
	// Unfollowed are the ways in which deployers that berth does not follow would build a
	// compiled folder that has no other. It may have been compiled for one of them.
	Unfollowed []*kustomize.Deployment
	// Ignored are the builds that include the unit, and that berth leaves alone.
	Ignored []*Ignored
	// Errors are the files that should be manifests and cannot be read.
	Errors []error
	// Unseen has a warning for each thing that the unit deploys and berth cannot see.
	Unseen report.Results

	repository *Repository
	settings   []string
}

// Units returns the units of the repository, sorted by folder. It builds those that
// may hold a Flux Kustomization or an Argo CD Application.
func (r *Repository) Units(options kustomize.Options) []*Unit {
	s := newSearch(r, options)
	s.followDeployers()
	for _, f := range s.undeployed() {
		lister := s.listedByIgnored[f.path]
		switch {
		case f.kustomization == nil:
		case lister != "" && !f.kustomization.isCompiled():
			s.passOver(f, f.path, lister)
		default:
			s.unit(f).Builds = []*kustomize.Deployment{nil}
		}
	}
	for _, f := range r.folders {
		s.assign(f)
		if f.kustomization != nil && f.kustomization.isCompiled() {
			s.keepCompiled(f)
		}
	}

	ignored := s.ignoredBuilds(s.unfollowed)
	var units []*Unit
	for _, f := range r.folders {
		u := s.units[f]
		if u == nil || !u.Compiled && u.Builds == nil && u.Files == nil && u.Errors == nil && u.Unseen == nil {
			continue
		}
		u.HasDeployer, u.IsPackage = s.paths[f] != nil || u.PartOf != nil, f.isPackage
		u.Ignored = slices.DeleteFunc(slices.Clone(ignored), func(build *Ignored) bool { return !build.includes(u) })
		units = append(units, u)
	}
	return units
}

// passOver notes a file or a folder that is deployed only through an ignored kustomization, if at all.
func (s *search) passOver(owner *folder, path, lister string) {
	s.unit(owner).Unseen.Warnf(report.Skipped, report.InFile(files.Relative(path)),
		"passed over, since only %s includes it, which is hidden or ignored: list it in %s too, or add an overlay that deploys it", files.Relative(lister), IgnoreFile)
}

// keepCompiled keeps a compiled folder a unit for as long as something may deploy it. Otherwise
// it would lose its pins just because berth cannot follow its deployer.
func (s *search) keepCompiled(f *folder) {
	u := s.unit(f)
	u.Compiled = true
	if s.paths[f] != nil || u.PartOf != nil || f.kustomization.isComponent {
		return
	}
	mayBeDeployed := s.hasUnreadable
	for _, d := range slices.Concat(s.declared, s.unfollowed) {
		mayBeDeployed = mayBeDeployed || d.names(f, s.Root) || d.hasVariablePath()
		if d.names(f, s.Root) && d.changesBuild() {
			u.Unfollowed = append(u.Unfollowed, d.deployment(s.Root))
		}
	}
	if mayBeDeployed {
		u.Builds = []*kustomize.Deployment{nil}
	}
}

// assign gives the manifests of a folder to their unit, and notes what else is there.
func (s *search) assign(f *folder) {
	warn := func(owner *folder, reason report.Reason, path, message string) {
		s.unit(owner).Unseen.Warnf(reason, report.InFile(files.Relative(path)), "%s", message)
	}
	owner := s.owner(f)
	switch {
	case f.isChart && f.kustomization == nil && (owner != nil || s.paths[f] != nil):
		warn(f, report.ImplicitImage, f.path, "is a Helm chart, whose images berth does not see: run berth as its post-renderer, or list the folder in "+IgnoreFile)
	case f.hasJsonnet && owner != nil:
		warn(owner, report.ImplicitImage, f.path, "holds jsonnet, whose images berth does not see: commit what it generates, or list the folder in "+IgnoreFile)
	}
	if owner == nil {
		return
	}
	if f.hasGenerated {
		s.unit(owner).Errors = append(s.unit(owner).Errors, &files.Error{
			Path: files.Relative(filepath.Join(f.path, kustomize.GeneratedFile)),
			Err:  errors.New("its kustomization is gone, so it would be deployed as a manifest: delete it"),
		})
	}
	for _, link := range f.links {
		// What a link leads to is handled where it really is, if that is in a unit's files.
		if target := s.byPath[filepath.Dir(files.Resolve(link))]; !s.Contains(link) || !files.IsDir(link) && (target == nil || s.owner(target) == nil) {
			warn(owner, report.Skipped, link, "passed over, since berth does not write through a symbolic link: copy the manifests here, or list the link in "+IgnoreFile)
		}
	}
	for _, m := range f.manifests {
		if s.listed[m.path] != "" && s.paths[owner] == nil {
			continue // It reaches the cluster through a kustomization elsewhere.
		}
		deployable := slices.ContainsFunc(m.resources(), func(r *resource.Resource) bool { return !r.IsLocal() || r.Kind == "Kptfile" })
		lister := s.listedByIgnored[m.path]
		if lister != "" && deployable && s.paths[owner] == nil && !slices.ContainsFunc(m.resources(), HasRecord) {
			s.passOver(owner, m.path, lister)
			continue
		}
		u := s.unit(owner)
		if u.Errors = append(u.Errors, m.read.Errors...); m.read.Templates != nil {
			warn(owner, report.Skipped, m.path, "passed over, since it looks like a template: commit what it renders to, or list it in "+IgnoreFile)
		}
		if deployable {
			u.Files = append(u.Files, m.read.Files...)
		}
	}
}

// owner returns the folder of the unit that has the loose manifests of a folder, or
// nil if they are a kustomization's business.
func (s *search) owner(f *folder) *folder {
	var kptPackage *folder
	for up := f; up != nil; up = up.parent {
		switch {
		case up.kustomization != nil:
			return nil
		case slices.ContainsFunc(s.paths[up], func(d deployer) bool { return d.takes(f) }):
			return up
		case up.isPackage && kptPackage == nil:
			kptPackage = up
		}
	}
	return cmp.Or(kptPackage, f)
}

// IncludesAny reports whether building the unit reads the kustomization of any of some others.
func (u *Unit) IncludesAny(others []*Unit) bool {
	if u.Builds == nil {
		return false
	}
	sources := u.repository.sources(u.Dir)
	return slices.ContainsFunc(others, func(other *Unit) bool { return sources[other.Dir] })
}

// Policies returns berth's own resources among the unit's files, sorted by file.
func (u *Unit) Policies() (found []*resource.Resource) {
	for _, path := range slices.Sorted(maps.Keys(u.repository.sources(u.Dir))) {
		found = append(found, u.repository.manifests[path].resources()...)
	}
	return slices.DeleteFunc(found, func(r *resource.Resource) bool { return r.Group != resource.Group })
}
