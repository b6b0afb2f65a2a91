package repository

import (
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Configure takes in what a policy says of the repository. standIns are the files that it assumes.
// Call it before Units.
func (r *Repository) Configure(settings config.Repository, standIns []*files.File) {
	r.Checkout = CheckoutOf(r.Root, &settings)
	for _, f := range standIns {
		for _, object := range resource.WithoutLists(f.Resources) {
			object.Assumed = true
			r.Assumed = append(r.Assumed, object)
		}
		r.standIns = append(r.standIns, r.resolve(f.Path))
		r.leaveOut(r.resolve(f.Path))
	}
}

// clusterAnnotation keeps a stand-in to the clusters that deploy a folder, such as clusters/prod.
const clusterAnnotation = "berth.fn/cluster"

// assumed returns the stand-ins that a cluster has.
func (c *cluster) assumed() []*resource.Resource {
	isElsewhere := func(object *resource.Resource) bool {
		path, isLimited := object.Annotations.Lookup(clusterAnnotation)
		leadsThere := func(v visit) bool { return v.folder.path == filepath.Join(c.Root(), path) }
		return isLimited && !slices.ContainsFunc(c.visits, leadsThere)
	}
	return slices.DeleteFunc(slices.Clone(c.search.Assumed), isElsewhere)
}

// refuseStandIns reports each file of stand-ins that a unit would deploy. A stand-in would take the place
// of the real object in the cluster.
func (s *search) refuseStandIns(u *Unit) {
	f := s.byPath[u.Dir]
	for _, path := range s.standIns {
		deploys := func(d *kustomize.Deployment) bool {
			if f.kustomization == nil && d.Scans() {
				return slices.Contains(s.options.Cache.Scan(d, u.Dir).Manifests, path)
			}
			return s.sources(u.Dir)[path]
		}
		if i := slices.IndexFunc(u.Builds, deploys); i >= 0 {
			u.Unseen.Errorf(report.InvalidConfig, report.InFile(s.relative(path)), "%s would deploy these stand-ins over the real objects", u.Builds[i]).
				Fix("take the file out of that build; where Flux takes all files of a folder, give it a name that ends in .txt")
		}
	}
}

// leaveOut takes a manifest out of the index, so that it is in no unit.
func (r *Repository) leaveOut(path string) {
	if m := r.manifests[path]; m != nil {
		f := r.byPath[filepath.Dir(path)]
		f.manifests = slices.DeleteFunc(f.manifests, func(other *manifest) bool { return other == m })
		delete(r.manifests, path)
	}
}

// Topmost returns the paths of the files of a name that have no other such file in a folder above them.
func (r *Repository) Topmost(name string) []string {
	var paths []string
	for _, f := range r.folders {
		path := filepath.Join(f.path, name)
		isBelow := func(other string) bool { return files.IsWithin(f.path, filepath.Dir(other)) }
		if r.manifests[path] != nil && !slices.ContainsFunc(paths, isBelow) {
			paths = append(paths, path)
		}
	}
	return paths
}
