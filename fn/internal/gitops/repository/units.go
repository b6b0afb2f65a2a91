package repository

import (
	"path/filepath"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Unit is a folder that is deployed by itself.
//
// A Unit may have neither Builds nor Files. It then only carries warnings or errors, or stands for a
// folder that still has a generated file from the time when it was deployed.
type Unit struct {
	Dir string
	// Builds has an entry for each way in which kustomize builds the folder. The entry is nil
	// for a plain `kustomize build`.
	Builds []*kustomize.Deployment
	// Files are the manifests that are edited in place. A folder that has no kustomization, and
	// that its deployer builds all the same, has both files and builds.
	Files []*files.File
	// Release is set for a unit that is nothing but one release. Followed are the deployers' objects that
	// it renders to.
	Release  *gitops.Release
	Followed []*resource.Resource
	// IsApart says that the unit has nothing to do with the kustomization that its folder may have. It is a
	// release, or files that a deployer applies as they stand. A folder can have many such units.
	IsApart bool

	// PartOf is set for a kustomization that is deployed only because a deployer finds it
	// below the folder of that unit.
	PartOf *Unit
	// Compiled says that the folder has a generated file, or an entry for one.
	Compiled bool
	// ShowsGenerated says that a deployer would apply that file as a manifest, unless it says otherwise.
	ShowsGenerated bool
	// HasDeployer says that a deployer leads to the unit, and IsPackage that it is a kpt package.
	HasDeployer, IsPackage bool
	// Unfollowed is set for a compiled folder that no followed deployer leads to. It holds the deployments
	// that berth does not follow and that change the folder's images, since the generated file may have
	// been compiled for one of them.
	Unfollowed []*kustomize.Deployment
	// Guess says why a deployer that berth does not follow may build the unit in a further way, if one may.
	// The unit may then gain edits, but loses none.
	Guess *problem.Error
	// Ignored are the hidden or ignored builds that include the unit.
	Ignored []*Ignored
	// Errors are the files that should be manifests and cannot be read.
	Errors []error
	// Unseen has a warning for each thing that the unit deploys and berth cannot see.
	Unseen report.Results

	search *search
	// destinations are the clusters that have the unit. It is empty if PartOf is set.
	destinations []destination
	// byDeployment holds the answers of Destinations.
	byDeployment map[*kustomize.Deployment][]gitops.Destination
	// paths holds the resolved path of each of Files.
	paths []string
}

// Units returns the units of the repository, sorted by folder. To follow the deployers, it builds
// every folder of their clusters.
func (r *Repository) Units(options kustomize.Options, deployers []gitops.Deployer, charts Charts) []*Unit {
	s := newSearch(r, options, deployers, charts)
	s.followDeployers()
	s.passOverKustomizations()
	for _, f := range s.undeployed() {
		if f.kustomization != nil && !f.kustomization.isPassedOver {
			s.addUndeployed(f)
		}
	}
	isRendered := s.renderedCharts()
	for _, f := range r.folders {
		s.assign(f, isRendered)
	}
	s.assignTaken()
	s.keepCompiled()
	s.protectFromBroken()
	s.protectForks()

	ignored := s.ignoredBuilds()
	var units []*Unit
	for _, f := range r.folders {
		if u := s.units[f]; u != nil && !u.isEmpty() {
			s.complete(u, f, ignored)
			units = append(units, u)
		}
		units = append(units, slices.DeleteFunc(s.apart[f], (*Unit).isEmpty)...)
	}
	return units
}

// complete fills in what is known of a folder's own unit only once all others are found.
func (s *search) complete(u *Unit, f *folder, ignored []*Ignored) {
	u.HasDeployer = s.hasDeployer(f)
	u.IsPackage = f.isPackage
	u.ShowsGenerated = s.takenBy[filepath.Join(f.path, kustomize.GeneratedFile)].isFollowed()
	u.Unseen = u.Unseen.Distinct()
	s.refuseStandIns(u)
	if u.destinations == nil && u.PartOf == nil {
		s.addOwnCluster(f, u)
	}
	for _, build := range ignored {
		if build.includes(u) {
			u.Ignored = append(u.Ignored, build)
		}
	}
}

func (u *Unit) isEmpty() bool {
	hasManifests := u.Builds != nil || u.Files != nil || u.Release != nil
	hasFindings := u.Errors != nil || u.Unseen != nil
	return !hasManifests && !hasFindings && !u.Compiled
}

func (s *search) hasDeployer(f *folder) bool {
	return s.deployedBy[f] != nil || s.ensureUnit(f).PartOf != nil
}

// addUndeployed makes a unit of a kustomization that no deployer leads to, and no other includes.
func (s *search) addUndeployed(f *folder) {
	lister, isListedByIgnored := s.listedByIgnored[f.path]
	if isListedByIgnored && !f.kustomization.isCompiled {
		s.passOver(f, f.path, lister)
		return
	}
	s.ensureUnit(f).Builds = plainBuild()
}

// keepCompiled keeps each compiled folder a unit for as long as something may deploy it. Otherwise
// it would lose its pins just because berth cannot follow its deployer.
func (s *search) keepCompiled() {
	// These are the targets whose path names each folder, even if their source is another repository.
	targetsAt := map[string][]target{}
	anyMayBeDeployed := s.mayHaveMoreTargets
	for _, t := range slices.Concat(s.declared, s.unfollowed) {
		anyMayBeDeployed = anyMayBeDeployed || t.PathVaries
		path := filepath.Join(s.Root, t.Path)
		targetsAt[path] = append(targetsAt[path], t)
		if t.exists() && t.dir != path {
			targetsAt[t.dir] = append(targetsAt[t.dir], t)
		}
	}

	for _, f := range s.folders {
		if f.kustomization == nil || !f.kustomization.isCompiled {
			continue
		}
		u := s.ensureUnit(f)
		u.Compiled = true
		if s.hasDeployer(f) || f.kustomization.isComponent || f.kustomization.isPassedOver {
			continue
		}
		if anyMayBeDeployed || targetsAt[f.path] != nil {
			u.Builds = plainBuild()
		}
		for _, t := range targetsAt[f.path] {
			if t.ChangesImages {
				u.Unfollowed = append(u.Unfollowed, t.Deployment)
			}
		}
	}
}

// IncludesAny reports whether building the unit reads the kustomization of any of some others.
func (u *Unit) IncludesAny(others []*Unit) bool {
	if u.Builds == nil {
		return false
	}
	sources := u.search.sources(u.Dir)
	return slices.ContainsFunc(others, func(other *Unit) bool { return sources[other.Dir] })
}

// Policies returns berth's own resources among the unit's files, sorted by file.
func (u *Unit) Policies() []*resource.Resource { return u.search.PoliciesOf(u.Dir) }

// PoliciesOf is Policies for a folder that may become a unit.
func (r *Repository) PoliciesOf(dir string) []*resource.Resource {
	var found []*resource.Resource
	for _, m := range r.manifestsReadBy(dir, func(m *manifest) bool { return m.hasPolicies }) {
		for _, doc := range m.resources() {
			if isBerthResource(doc) {
				found = append(found, doc)
			}
		}
	}
	return found
}

func isBerthResource(r *resource.Resource) bool { return r.Group == resource.Group }

// Applies reports whether a place is in a field with which a deployer's object sets images for a unit,
// such as spec.images of a Flux Kustomization. berth handles such an image in the build of that unit.
func (r *Repository) Applies(at report.Place) bool {
	if at.Resource == nil || at.Resource.IsLocal() {
		return false
	}
	field := r.imageFields[nameOf(at.Resource)]
	return field != "" && strings.HasPrefix(at.Field, field)
}

// nameOf identifies a deployer's object, in whichever version of its API it is written.
// It goes by the document, since a deployer gives one without a namespace that of its destination.
func nameOf(object *resource.Resource) string {
	return object.Group + " " + resource.New(object.Node).String()
}
