package repository

import (
	"cmp"
	"slices"

	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// search is the state of finding the units.
//
// A deployer, such as Flux, acts on objects, such as a Flux Kustomization. Each object has targets,
// which are the folders that it deploys. The search first finds the clusters that those lead to: see
// entry.go and explore.go. It then makes a unit of each of their folders.
type search struct {
	*Repository
	options   kustomize.Options
	deployers deployers
	charts    Charts
	tree      tree

	// hasObjects holds the paths of the manifests that have a deployer's object.
	hasObjects pathSet
	// declared are the targets of those objects as they stand in their files, before any overlay.
	declared []target
	// unfollowed are the targets that lead to no folder that berth reads, and those of the objects
	// in hidden and ignored files.
	unfollowed []target
	// mayHaveMoreTargets says that the search may miss some target. That is so if a manifest cannot be
	// read, or if an object comes from a build that berth can only guess.
	mayHaveMoreTargets bool
	// unbuilt is the path of a folder with deployers' objects whose build has failed, if there is one.
	unbuilt string

	units map[*folder]*Unit
	// apart has the further units of each folder, in the order in which they were found, and byVariant finds them.
	apart     map[*folder][]*Unit
	byVariant map[contentsKey]*Unit
	// deployedCharts are the paths of the releases that are folders of the repository.
	deployedCharts []string
	// takenBy has a target for each file that some target names. isAssigned holds the files that have a unit.
	takenBy    map[string]target
	isAssigned pathSet
	// unindexed holds those of the files that the walk has left out.
	unindexed memo.Map[string, *manifest]
	// deployedBy holds the targets that lead to each folder. Targets with the same Variant build the
	// folder in the same way, so only the first of them is kept.
	deployedBy map[*folder][]target
	contents   memo.Map[contentsKey, *contents]
	// everything has the objects of all clusters and units.
	everything *cluster
}

func newSearch(r *Repository, options kustomize.Options, list []gitops.Deployer, charts Charts) *search {
	options.Uncompiled = true
	s := &search{
		Repository: r,
		options:    options,
		deployers:  byKind(list),
		charts:     charts,
		tree:       newTree(r.Root),
		hasObjects: pathSet{},
		apart:      map[*folder][]*Unit{},
		byVariant:  map[contentsKey]*Unit{},
		takenBy:    map[string]target{},
		isAssigned: pathSet{},
		units:      map[*folder]*Unit{},
		deployedBy: map[*folder][]target{},
	}
	s.everything = &cluster{search: s}
	var all []*resource.Resource
	for _, f := range r.folders {
		for _, m := range f.manifests {
			objects := s.deployers.objectsIn(m.resources())
			s.hasObjects[m.path] = objects != nil
			all = append(all, objects...)
			s.mayHaveMoreTargets = s.mayHaveMoreTargets || m.read.Errors != nil
		}
	}
	s.declared = s.declaredTargets(all)
	s.unfollowed = s.declaredTargets(r.readIgnored(s.deployers))
	r.indexListed()
	return s
}

// declaredTargets returns the targets of some objects that are in no known cluster.
func (s *search) declaredTargets(objects []*resource.Resource) []target {
	empty := &cluster{search: s}
	var targets []target
	for _, object := range objects {
		// The warnings are left for the objects that turn out to be deployed.
		found, _ := s.targetsOf(object, empty)
		targets = append(targets, found...)
	}
	return targets
}

// ensureUnit returns the unit of a folder, and creates it if need be.
func (s *search) ensureUnit(f *folder) *Unit {
	if s.units[f] == nil {
		s.units[f] = &Unit{Dir: f.path, search: s}
	}
	return s.units[f]
}

// ensureApart is ensureUnit for one of a folder's further units.
func (s *search) ensureApart(f *folder, variant string) *Unit {
	key := contentsKey{folder: f, variant: variant}
	if s.byVariant[key] == nil {
		s.byVariant[key] = &Unit{Dir: f.path, IsApart: true, HasDeployer: true, search: s}
		s.apart[f] = append(s.apart[f], s.byVariant[key])
	}
	return s.byVariant[key]
}

// followDeployers makes a unit of each folder that a deployer leads to.
func (s *search) followDeployers() {
	for _, found := range s.findClusters() {
		for f, findings := range found.findings {
			if findings != nil {
				u := s.ensureUnit(f)
				u.Unseen = slices.Concat(u.Unseen, findings).Distinct()
			}
		}
		for _, object := range found.read {
			s.imageFields[nameOf(object)] = s.deployers.of(object).ImagesField()
		}
		s.unfollowed = append(s.unfollowed, found.unfollowed...)
		s.mayHaveMoreTargets = s.mayHaveMoreTargets || found.mayMissTargets
		s.unbuilt = cmp.Or(s.unbuilt, found.unbuilt)

		leadsNowhere := len(found.visits) == 1 && found.visits[0].way == nil && found.expanded == nil
		if !leadsNowhere {
			s.addCluster(found.cluster)
		}
	}
}

func (s *search) addCluster(c *cluster) {
	s.everything.visits = append(s.everything.visits, c.visits...)
	s.everything.expanded = append(s.everything.expanded, c.expanded...)
	for _, v := range c.visits {
		if v.standIn != nil {
			continue
		}
		to := destination{Destination: gitops.Destination{Cluster: c, Server: v.server()}, entry: c.visits[0].folder}
		t := v.target()
		to.Deployer, to.Apply, to.RepeatsHooks = t.Origin.Resource, t.Apply, t.RepeatsHooks
		u := s.ensureUnit(v.folder)
		switch {
		case t.Release != nil:
			u = s.addRelease(v)
			to.Apply = nil // The unit's item is the deployer's own object.
		case t.Files != nil:
			s.noteTaken(v)
			u = s.unitOfFiles(v.folder)
			if !u.IsApart {
				to.deployment = s.addTarget(v)
			}
		case v.way != nil:
			to.deployment = s.addTarget(v)
		}
		u.addDestination(to)
	}
}

// addOwnCluster makes a cluster of a unit that is in none. It may well be applied to any, so it
// borrows the sources that it lacks from the nearest folder that has them.
func (s *search) addOwnCluster(f *folder, u *Unit) {
	c := &cluster{search: s, visits: []visit{{folder: f}}, lender: u.findAnywhere}
	s.everything.visits = append(s.everything.visits, c.visits...)
	u.addDestination(destination{Destination: gitops.Destination{Cluster: c}, entry: f})
}

// undeployed returns the folders that are part of no other folder, and that no deployer is known to lead to.
func (s *search) undeployed() []*folder {
	var found []*folder
	for _, f := range s.folders {
		if !s.isDeployed(f) && s.standsAlone(f) {
			found = append(found, f)
		}
	}
	return found
}

// standsAlone reports whether a folder is no part of another.
func (s *search) standsAlone(f *folder) bool {
	if f.kustomization == nil {
		return s.owner(f) == f
	}
	return !f.kustomization.isComponent && !s.isListed(f.path)
}

// isDeployed reports whether the search has found a target that leads to a folder, or a build of it.
func (s *search) isDeployed(f *folder) bool {
	u := s.units[f]
	return s.deployedBy[f] != nil || (u != nil && u.Builds != nil)
}

// addTarget makes the folder of a visit a unit. It returns the deployment that stands for all which
// build the folder in that way.
func (s *search) addTarget(v visit) *kustomize.Deployment {
	t, f := v.target(), v.folder
	u := s.ensureUnit(f)
	for _, earlier := range s.deployedBy[f] {
		if earlier.Variant == t.Variant {
			earlier.Deployment.Unknown = cmp.Or(earlier.Deployment.Unknown, t.Deployment.Unknown)
			return earlier.Deployment
		}
	}
	s.deployedBy[f] = append(s.deployedBy[f], t)

	if f.kustomization == nil && !v.isScanned() {
		return t.Deployment // The manifests are applied as they are.
	}
	if u.PartOf != nil {
		// addParts has given the folder a plain build. The build of its own deployer replaces that.
		u.PartOf = nil
		u.Builds = nil
	}
	u.Builds = append(u.Builds, t.Deployment)
	if v.isScanned() {
		s.addParts(u, t.Deployment)
	}
	return t.Deployment
}

// addParts makes a unit of each kustomization that a deployer finds below a folder without one.
func (s *search) addParts(whole *Unit, deployment *kustomize.Deployment) {
	found := s.options.Cache.Scan(deployment, whole.Dir) // The build reports an error.
	for _, dir := range found.Kustomizations {
		f := s.byPath[dir]
		if f != nil && !s.isDeployed(f) {
			part := s.ensureUnit(f)
			part.PartOf = whole
			part.Builds = plainBuild()
		}
	}
}

// plainBuild returns the Builds of a unit that only `kustomize build` builds.
func plainBuild() []*kustomize.Deployment { return []*kustomize.Deployment{nil} }
