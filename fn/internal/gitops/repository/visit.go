package repository

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"

	"berth.fn/berth/fn/internal/parallel"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// This file gets the objects that one folder adds to a cluster, from its build or else from its files.

// visit is a folder of a cluster, and the way that leads to it.
type visit struct {
	folder *folder
	// way holds the targets that lead to the folder, outermost first. It is empty for an entry point.
	way []target
	// standIn is set for an entry point that is only this object, which the policy assumes.
	standIn *resource.Resource
}

// next returns the visit to a target that was found in this one.
func (v visit) next(t target) visit {
	return visit{folder: t.folder, way: append(slices.Clip(v.way), t)}
}

// target returns the one that leads to the folder. It is the zero value for an entry point.
func (v visit) target() target {
	if v.way == nil {
		return target{}
	}
	return v.way[len(v.way)-1]
}

// server returns the Server of the last target on the way that names one.
func (v visit) server() string {
	server := ""
	for _, t := range v.way {
		server = cmp.Or(t.Server, server)
	}
	return server
}

// isGuess reports whether the deployer does something to the folder that berth does not know.
func (v visit) isGuess() bool { return v.way != nil && v.target().Deployment.Unknown != nil }

// isScanned reports whether the deployer builds the folder although that has no kustomization.
func (v visit) isScanned() bool {
	return v.folder.kustomization == nil && !v.folder.isChart && v.target().Deployment.Scans()
}

// apply returns an object of the folder as its deployer applies it.
func (v visit) apply(object *resource.Resource) *resource.Resource {
	apply := v.target().Apply
	if apply == nil {
		return object
	}
	return apply(object)
}

// contents is what a visit finds.
type contents struct {
	// objects are as they are built. deployers are those of them that deploy something.
	objects, deployers []*resource.Resource
	// folders are those that the visit deploys, although nothing lists them.
	folders []*folder
	// taken are the paths of the files, if the target names those.
	taken []string
	// isUnbuilt says that the build has failed, and that the objects are those in its files.
	isUnbuilt bool
}

// contentsKey is equal for visits that find the same.
type contentsKey struct {
	folder  *folder
	variant string
}

// contentsOf returns what a visit finds. Several calls can run at once.
func (s *search) contentsOf(v visit) *contents {
	if v.standIn != nil {
		return &contents{deployers: []*resource.Resource{v.standIn}}
	}
	return s.contents.Get(contentsKey{folder: v.folder, variant: v.target().Variant}, func() *contents {
		c := &contents{folders: []*folder{v.folder}}
		switch {
		case v.target().Release != nil:
			s.addRendered(c, v)
		case v.target().Files != nil:
			s.addTaken(c, v)
		case v.folder.kustomization != nil || v.isScanned():
			s.addBuilt(c, v)
		default:
			s.addLoose(c, v, v.folder)
		}
		c.deployers = s.deployers.objectsIn(c.objects)
		return c
	})
}

// addLoose adds the manifests that a visit deploys without a build, from the folder f and below.
func (s *search) addLoose(c *contents, v visit, f *folder) {
	for _, m := range f.manifests {
		if v.way != nil || !s.isListed(m.path) {
			c.objects = append(c.objects, resource.WithoutLists(m.resources())...)
		}
	}
	for _, child := range f.children {
		if child.kustomization == nil && (v.target().Recursive || s.owner(child) == v.folder) {
			c.folders = append(c.folders, child)
			s.addLoose(c, v, child)
		}
	}
}

func (s *search) addBuilt(c *contents, v visit) {
	options := s.options
	options.Deployment = v.target().Deployment
	options.Charts = s.charts.ForBuilds(v.folder.path)
	if v.isScanned() {
		scanned := s.options.Cache.Scan(options.Deployment, v.folder.path)
		for _, dir := range scanned.Kustomizations {
			c.folders = append(c.folders, s.byPath[dir])
		}
		for _, path := range scanned.Manifests {
			c.folders = append(c.folders, s.byPath[filepath.Dir(path)])
		}
	}

	result, err := kustomize.Build(s.relative(v.folder.path), options)
	if err != nil {
		// The unit reports the error when it is read. Until then, its files are the best guess.
		c.isUnbuilt = true
		for _, m := range s.manifestsReadBy(v.folder.path, func(*manifest) bool { return true }) {
			c.objects = append(c.objects, resource.WithoutLists(m.resources())...)
		}
		return
	}
	c.objects = result.File.Resources
	for i, origin := range result.Origins() {
		c.objects[i].Origin = origin
	}
}

// buildAhead gets the contents of some visits on all processors. It only saves time.
func (s *search) buildAhead(visits []visit) {
	parallel.Each(slices.Concat(visits, s.extraBuildsFor(visits)), func(v visit) { s.contentsOf(v) })
}

// extraBuildsFor returns builds for the processors that some visits would leave idle. Often one large
// folder without a kustomization leads to everything else. The kustomizations below that folder are
// units too, and building them early puts their builds into the cache for later.
func (s *search) extraBuildsFor(visits []visit) []visit {
	if len(visits) > runtime.GOMAXPROCS(0) || s.options.Cache == nil {
		return nil
	}
	var extra []visit
	for _, v := range visits {
		if !v.isScanned() {
			continue
		}
		for _, dir := range s.options.Cache.Scan(v.target().Deployment, v.folder.path).Kustomizations {
			part := s.byPath[dir]
			hasOwnDeployer := slices.ContainsFunc(s.declared, func(t target) bool { return t.folder == part })
			if part != nil && !hasOwnDeployer {
				extra = append(extra, visit{folder: part})
			}
		}
	}
	return extra
}
