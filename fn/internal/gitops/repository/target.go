package repository

import (
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// A deployer, such as Flux or Argo CD, acts on objects, such as a Flux Kustomization or an Application.
// This file asks the deployers for the targets of their objects, which are the paths that those deploy,
// and finds the folder of each target in the repository.

// deployers holds the deployer for each kind of object that deploys something.
type deployers map[gitops.Kind]gitops.Deployer

func byKind(list []gitops.Deployer) deployers {
	all := deployers{}
	for _, deployer := range list {
		for _, kind := range deployer.Kinds() {
			all[kind] = deployer
		}
	}
	return all
}

// of returns the deployer that acts on a resource, or nil.
func (d deployers) of(r *resource.Resource) gitops.Deployer {
	deployer := d[gitops.KindOf(r)]
	if deployer == nil || r.IsLocal() {
		return nil
	}
	return deployer
}

// objectsIn returns the resources that deploy something, also from within Lists.
func (d deployers) objectsIn(resources []*resource.Resource) []*resource.Resource {
	var objects []*resource.Resource
	for _, r := range resource.WithoutLists(resources) {
		if d.of(r) != nil {
			objects = append(objects, r)
		}
	}
	return objects
}

// target is a gitops.Target, with the folder that it leads to in this repository.
type target struct {
	gitops.Target
	// dir is the resolved path of that folder, even if it is hidden or ignored. It is empty if
	// the target is not followed, or if there is no such folder.
	dir string
	// folder is nil unless berth reads that folder.
	folder *folder
}

// exists reports whether the target leads to a folder of the repository, perhaps a hidden or ignored one.
func (t target) exists() bool { return t.dir != "" }

// isFollowed reports whether the target leads to a folder that berth reads.
func (t target) isFollowed() bool { return t.folder != nil }

// isBuilt reports whether the target leads to a folder that its deployer builds with kustomize.
func (t target) isBuilt() bool { return t.isFollowed() && t.Release == nil && t.Files == nil }

// isSame reports whether two targets come from one object, perhaps with different patches.
func (t target) isSame(other target) bool {
	if t.Release != nil {
		return t.Variant == other.Variant
	}
	return t.folder == other.folder && t.Origin.Resource.String() == other.Origin.Resource.String()
}

// deploysFilesOf reports whether the target deploys the manifests of f, which must be the target's
// folder or lie below it.
func (t target) deploysFilesOf(f *folder) bool { return f == t.folder || t.Recursive }

// leadsBackTo reports whether the target is among the targets that have led to it, and so closes a cycle.
func (t target) leadsBackTo(parents []target) bool { return slices.ContainsFunc(parents, t.isSame) }

// targetsOf returns what an object deploys, and a warning for each thing that berth cannot see.
func (s *search) targetsOf(object *resource.Resource, in gitops.Cluster) ([]target, report.Results) {
	given, findings := s.deployers.of(object).Targets(object, in)
	targets := make([]target, len(given))
	for i := range given {
		targets[i] = s.locate(given[i], &findings)
	}
	return targets, findings
}

// locate finds the folder of a target, and warns of what is wrong with its path.
func (r *Repository) locate(given gitops.Target, findings *report.Results) target {
	t := target{Target: given}
	if !t.Follow {
		return t
	}
	dir := r.resolve(filepath.Join(r.Root, t.Path))
	t.folder = r.byPath[dir]
	isReadable := files.IsWithin(dir, r.Root) && t.folder == nil && t.Release != nil && !r.isIgnoredAtAll(filepath.Join(dir, "Chart.yaml"))
	if t.folder == nil && !isReadable {
		t.Release = nil
	}
	switch {
	case t.folder != nil:
		t.dir = dir
	case isReadable:
		// berth writes nothing into a chart, so it may as well be hidden.
	case t.MayBeElsewhere && !files.IsDir(dir):
	case !files.IsWithin(dir, r.Root):
		findings.Warnf(report.MissingFolder, t.Origin, "its path %q leaves this repository, so berth does not follow it", t.Path).
			Fix("correct the path")
	case !files.IsDir(dir):
		findings.Warnf(report.MissingFolder, t.Origin, "its path %q is no folder of this repository", t.Path).
			Fix("correct the path, or run berth where its source is kept and excuse it in the policy's ignore")
	case r.isIgnoredAtAll(filepath.Join(dir, "Chart.yaml")):
		t.dir = dir
		leftOut := findings.Warnf(report.HiddenFolder, t.Origin, "its path %q is listed in %s, so berth does not read it", t.Path, IgnoreFile)
		leftOut.Excuse = report.Excuse{Rule: IgnoreFile}
	default:
		t.dir = dir
		findings.Warnf(report.HiddenFolder, t.Origin, "its path %q is hidden or part of a chart, so berth does not read it", t.Path).
			Fix("move the folder, or list it in %s", IgnoreFile)
	}
	return t
}
