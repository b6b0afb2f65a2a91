package repository

import (
	"maps"
	"slices"
	"sync"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// search is the state of finding the units.
//
// A Flux Kustomization counts as its parent builds it, and that parent may be the path
// of another. So the search starts at the folders that nothing claims to deploy, builds
// those that hold deployers, and follows these to their paths.
type search struct {
	*Repository
	options kustomize.Options
	// sourceObjects are the resources that can tell where a Flux source leads.
	sourceObjects []*resource.Resource
	remotes       func() []string

	units map[*folder]*Unit
	// paths holds the deployers of each folder.
	paths    map[*folder][]deployer
	explored map[*folder]bool
	// declared are the deployers as they stand in the manifests. unfollowed are those whose
	// own file is ignored, and those that lead to no folder that berth reads.
	declared, unfollowed []deployer
	// hasUnreadable says that a manifest cannot be read, which may hold further deployers.
	hasUnreadable bool
}

func newSearch(r *Repository, options kustomize.Options) *search {
	options.Uncompiled = true
	s := &search{
		Repository: r, options: options, remotes: sync.OnceValue(func() []string { return gitRemotes(r.Root) }),
		units: map[*folder]*Unit{}, paths: map[*folder][]deployer{}, explored: map[*folder]bool{},
	}
	s.sourceObjects = slices.DeleteFunc(r.Resources(), func(r *resource.Resource) bool { return r.Group != fluxSources && r.Group != fluxGenerators })
	s.declared, s.unfollowed = s.deployers(r.Resources()), s.deployers(r.readIgnored())
	for _, m := range r.manifests {
		s.hasUnreadable = s.hasUnreadable || m.read.Errors != nil
	}
	r.indexListed()
	return s
}

func (s *search) unit(f *folder) *Unit {
	if s.units[f] == nil {
		s.units[f] = &Unit{Dir: f.path, repository: s.Repository}
	}
	return s.units[f]
}

func (s *search) followDeployers() {
	declared := slices.DeleteFunc(slices.Clone(s.declared), func(d deployer) bool { return d.folder == nil })
	claimed := map[*folder]bool{}
	for _, d := range declared {
		claimed[d.folder] = true
		// `flux bootstrap` writes a Kustomization that deploys its own folder.
		if s.sources(d.folder.path)[files.Resolve(d.resource.File)] {
			s.explore(d.folder, d.deployment(s.Root), nil)
		}
	}
	// A deployer that nothing deploys may still claim a folder, so those come second.
	for _, second := range []bool{false, true} {
		for _, f := range s.undeployed() {
			if !s.explored[f] && !s.isDeployed(f) && (second || !f.under(func(up *folder) bool { return claimed[up] && (up == f || up.kustomization == nil) })) {
				s.explore(f, nil, nil)
			}
		}
	}
}

// undeployed returns the folders that are units although no deployer leads to them.
func (s *search) undeployed() (found []*folder) {
	for _, f := range s.folders {
		k := f.kustomization
		if !s.isDeployed(f) && (k != nil && !k.isComponent && s.listed[f.path] == "" || k == nil && s.owner(f) == f) {
			found = append(found, f)
		}
	}
	return found
}

func (s *search) isDeployed(f *folder) bool {
	return s.paths[f] != nil || s.units[f] != nil && s.units[f].Builds != nil
}

// explore follows the deployers in a folder. parents are those that have led there.
func (s *search) explore(f *folder, deployment *kustomize.Deployment, parents []deployer) {
	s.explored[f] = true
	builds := f.kustomization != nil || deployment != nil && (parents == nil || isFlux(parents[len(parents)-1].resource))
	var resources []*resource.Resource
	for _, m := range s.manifestsOf(f, builds) {
		resources = append(resources, m.resources()...)
	}
	if !slices.ContainsFunc(resources, deploys) {
		return
	}
	// If the build fails, the unit says so later, and the files are the best guess.
	if options := s.options; builds {
		options.Deployment = deployment
		if result, err := kustomize.Build(f.path, options); err == nil {
			resources = result.File.Resources
			for i, origin := range result.Origins() {
				resources[i].Origin = origin
			}
		}
	}
	for _, d := range s.deployers(resources) {
		if d.folder == nil {
			s.unfollowed = append(s.unfollowed, d)
		}
		switch {
		case d.unseen != "":
			s.unit(f).Unseen.Warnf(report.ImplicitImage, report.Place{Resource: d.resource, Field: d.source.String()}, "%s", d.unseen)
		case d.folder != nil && !slices.ContainsFunc(parents, d.isSame) && s.add(d):
			s.explore(d.folder, d.deployment(s.Root), append(slices.Clip(parents), d))
		}
	}
}

// manifestsOf returns the files that a folder deploys, sorted.
func (s *search) manifestsOf(f *folder, builds bool) (found []*manifest) {
	if builds {
		for _, path := range slices.Sorted(maps.Keys(s.sources(f.path))) {
			found = append(found, s.manifests[path])
		}
		return found
	}
	var add func(below *folder)
	add = func(below *folder) {
		if s.owner(below) == f {
			found = append(found, slices.DeleteFunc(slices.Clone(below.manifests), func(m *manifest) bool { return s.listed[m.path] != "" })...)
			for _, child := range below.children {
				add(child)
			}
		}
	}
	add(f)
	return found
}

// add makes a deployer's path a unit, and reports whether it builds it in a new way.
func (s *search) add(d deployer) bool {
	f, u := d.folder, s.unit(d.folder)
	s.followed[d.resource.String()] = append(s.followed[d.resource.String()], d.source.String()+".images", d.source.String()+".kustomize.images")
	if slices.Contains(u.settings, d.settings()) {
		return false
	}
	s.paths[f], u.settings = append(s.paths[f], d), append(u.settings, d.settings())
	if f.kustomization == nil && (!isFlux(d.resource) || f.isChart) {
		return true
	}
	if u.PartOf != nil {
		u.PartOf, u.Builds = nil, nil
	}
	u.Builds = append(u.Builds, d.deployment(s.Root))
	if f.kustomization == nil {
		_, kustomizations, _ := kustomize.Scan(f.path, s.Root) // The build reports an error.
		for _, dir := range kustomizations {
			if below := s.byPath[dir]; below != nil && !s.isDeployed(below) {
				s.unit(below).PartOf, s.unit(below).Builds = u, []*kustomize.Deployment{nil}
			}
		}
	}
	return true
}
