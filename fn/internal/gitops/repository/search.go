package repository

import (
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// search is the state of finding the units.
//
// A deployer, such as Flux, acts on objects, such as a Flux Kustomization. Each object has targets,
// which are the folders that it deploys. An overlay may patch an object's path or its images, so the
// object has to be taken from the build of the folder that holds it. That folder may in turn be the
// target of another object:
//
//	clusters/prod  has an object whose target is  apps/prod,  which has an object whose target is …
//
// So the search starts at the folders that are no object's target. It builds those that hold objects,
// and follows each object to its targets.
//
// The search runs on one goroutine, so its result does not depend on timing. Only the builds run
// in parallel: see buildAhead.
type search struct {
	*Repository
	options   kustomize.Options
	deployers deployers
	cluster   gitops.Cluster

	// objects holds the deployers' objects in each manifest that has any.
	objects map[*manifest][]*resource.Resource
	// declared are the targets of those objects as they stand in their files, before any overlay.
	declared []target
	// unfollowed are the targets that lead to no folder that berth reads, and those of the objects
	// in hidden and ignored files.
	unfollowed []target
	// mayHaveMoreTargets says that the search may miss some target. That is so if a manifest cannot be
	// read, or if an object comes from a build that berth can only guess.
	mayHaveMoreTargets bool

	units map[*folder]*Unit
	// deployedBy holds the targets that lead to each folder. Targets with the same Variant build the
	// folder in the same way, so only the first of them is kept.
	deployedBy map[*folder][]target
	explored   map[*folder]bool
	// built holds the deployers' objects in the output of each build so far.
	built map[buildKey][]*resource.Resource
}

func newSearch(r *Repository, options kustomize.Options, list []gitops.Deployer) *search {
	options.Uncompiled = true
	s := &search{
		Repository: r,
		options:    options,
		deployers:  byKind(list),
		cluster:    newCluster(r),
		objects:    map[*manifest][]*resource.Resource{},
		units:      map[*folder]*Unit{},
		deployedBy: map[*folder][]target{},
		explored:   map[*folder]bool{},
		built:      map[buildKey][]*resource.Resource{},
	}
	var all []*resource.Resource
	for _, f := range r.folders {
		for _, m := range f.manifests {
			objects := s.deployers.objectsIn(m.resources())
			if objects != nil {
				s.objects[m] = objects
				all = append(all, objects...)
			}
			s.mayHaveMoreTargets = s.mayHaveMoreTargets || m.read.Errors != nil
		}
	}
	// The warnings are left for the objects that turn out to be deployed.
	s.declared, _ = s.targetsOf(all)
	s.unfollowed, _ = s.targetsOf(r.readIgnored(s.deployers))
	r.indexListed()
	return s
}

// ensureUnit returns the unit of a folder, and creates it if need be.
func (s *search) ensureUnit(f *folder) *Unit {
	if s.units[f] == nil {
		s.units[f] = &Unit{Dir: f.path, repository: s.Repository}
	}
	return s.units[f]
}

// followDeployers makes a unit of each folder that a deployer leads to.
func (s *search) followDeployers() {
	targeted := map[*folder]bool{}
	var bootstraps []visit
	for _, t := range s.declared {
		if !t.isFollowed() {
			continue
		}
		targeted[t.folder] = true
		// Bootstrapping a cluster leaves an object that deploys the very folder that it lies in.
		if s.sources(t.folder.path)[s.resolve(t.Origin.Resource.File)] {
			bootstraps = append(bootstraps, visit{folder: t.folder, deployment: t.Deployment, variant: t.Variant, needsBuild: true})
		}
	}
	s.buildAhead(bootstraps)
	for _, v := range bootstraps {
		s.explore(v)
	}

	// A folder that is the target of a declared object is probably reached through that object, so it
	// waits for the second round. It is still left over then if, for example, nothing deploys the object.
	s.exploreUndeployed(slices.DeleteFunc(s.undeployed(), func(f *folder) bool { return f.mayBeDeployedBy(targeted) }))
	s.exploreUndeployed(s.undeployed())
}

// mayBeDeployedBy reports whether f is one of the targeted folders, or lies below one that has no
// kustomization. The deployer of such a folder may deploy all that is below it.
func (f *folder) mayBeDeployedBy(targeted map[*folder]bool) bool {
	for up := f.parent; up != nil; up = up.parent {
		if targeted[up] && up.kustomization == nil {
			return true
		}
	}
	return targeted[f]
}

// exploreUndeployed explores each of some folders, unless exploring an earlier folder has led to it.
func (s *search) exploreUndeployed(folders []*folder) {
	var visits []visit
	for _, f := range folders {
		if !s.explored[f] {
			visits = append(visits, visit{folder: f, needsBuild: f.kustomization != nil})
		}
	}
	s.buildAhead(visits)
	for _, v := range visits {
		if !s.explored[v.folder] && !s.isDeployed(v.folder) {
			s.explore(v)
		}
	}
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

// explore follows the deployers' objects in a folder, and then those in their targets.
func (s *search) explore(v visit) {
	s.explored[v.folder] = true
	targets, warnings := s.targetsIn(v)
	if warnings != nil {
		u := s.ensureUnit(v.folder)
		u.Unseen = append(u.Unseen, warnings...)
	}
	for _, t := range targets {
		s.mayHaveMoreTargets = s.mayHaveMoreTargets || v.isGuess()
		if !t.isFollowed() {
			s.unfollowed = append(s.unfollowed, t)
			continue
		}
		if t.leadsBackTo(v.parents) {
			continue
		}
		isNew := s.addTarget(t)
		if isNew {
			s.explore(v.next(t))
		}
	}
}

// targetsIn returns what the objects in a folder deploy, and the warnings about them.
func (s *search) targetsIn(v visit) ([]target, report.Results) {
	targets, warnings := s.targetsOf(s.objectsOf(v))
	for _, t := range targets {
		// What berth does not know about a build may also change the objects in it.
		if v.isGuess() && t.Deployment.Unknown == nil {
			t.Deployment.Unknown = v.deployment.Unknown
		}
	}
	return targets, warnings
}

// addTarget makes a target's folder a unit, and reports whether the target deploys it in a new way.
func (s *search) addTarget(t target) (isNew bool) {
	f := t.folder
	u := s.ensureUnit(f)
	object := nameOf(t.Origin.Resource)
	if !slices.Contains(s.imageFields[object], t.ImagesField) {
		s.imageFields[object] = append(s.imageFields[object], t.ImagesField)
	}
	for _, earlier := range s.deployedBy[f] {
		if earlier.Variant == t.Variant {
			if earlier.Deployment.Unknown == nil {
				earlier.Deployment.Unknown = t.Deployment.Unknown
			}
			return false
		}
	}
	s.deployedBy[f] = append(s.deployedBy[f], t)

	isScanned := f.kustomization == nil && !f.isChart && t.Deployment.Scans()
	if f.kustomization == nil && !isScanned {
		return true // The manifests are applied as they are.
	}
	if u.PartOf != nil {
		// addParts has given the folder a plain build. The build of its own deployer replaces that.
		u.PartOf = nil
		u.Builds = nil
	}
	u.Builds = append(u.Builds, t.Deployment)
	if isScanned {
		s.addParts(u, t.Deployment)
	}
	return true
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
