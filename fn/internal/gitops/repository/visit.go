package repository

import (
	"runtime"
	"slices"

	"berth.fn/berth/fn/internal/parallel"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// The search for units visits folders to find the objects of deployers, such as Flux Kustomizations.
// This file gets the objects of one visit, from the folder's build or else from its files. It also makes
// those builds ahead of time and in parallel, because the search itself runs on one goroutine.

// visit is a folder in which the search looks for deployers' objects, and the way it got there.
type visit struct {
	folder *folder
	// deployment and variant come from the target that leads to the folder, if there is such a target.
	// Targets with the same variant build a folder in the same way.
	deployment *kustomize.Deployment
	variant    string
	// needsBuild says that the objects are taken from a build, and not straight from the files.
	needsBuild bool
	// parents are all the targets on the way, outermost first.
	parents []target
}

// next returns the visit to a target that was found in this one.
func (v visit) next(t target) visit {
	return visit{
		folder:     t.folder,
		deployment: t.Deployment,
		variant:    t.Variant,
		needsBuild: t.folder.kustomization != nil || t.Deployment.Scans(),
		parents:    append(slices.Clip(v.parents), t),
	}
}

// isGuess reports whether the deployer does something to the folder that berth does not know.
func (v visit) isGuess() bool { return v.deployment != nil && v.deployment.Unknown != nil }

// buildKey is equal for visits whose builds give the same output.
type buildKey struct {
	folder  *folder
	variant string
}

func (v visit) key() buildKey { return buildKey{folder: v.folder, variant: v.variant} }

// objectsOf returns the deployers' objects that a visit finds.
func (s *search) objectsOf(v visit) []*resource.Resource {
	if !v.needsBuild {
		return s.looseObjects(v.folder)
	}
	objects, isKnown := s.built[v.key()]
	if !isKnown {
		objects = s.buildObjects(v)
		s.built[v.key()] = objects
	}
	return objects
}

// looseObjects returns the objects in the manifests of a unit that is deployed without a build.
func (s *search) looseObjects(unit *folder) []*resource.Resource {
	return s.looseObjectsBelow(unit, unit)
}

// looseObjectsBelow returns those of a unit's objects that lie in and below the folder f.
func (s *search) looseObjectsBelow(unit, f *folder) []*resource.Resource {
	if s.owner(f) != unit {
		return nil
	}
	var objects []*resource.Resource
	for _, m := range f.manifests {
		if !s.isListed(m.path) {
			objects = append(objects, s.objects[m]...)
		}
	}
	for _, child := range f.children {
		objects = append(objects, s.looseObjectsBelow(unit, child)...)
	}
	return objects
}

// buildObjects returns the deployers' objects in the build of a folder. It runs kustomize only if the
// folder's files hold any such object. It does not change the search, so several calls can run at once.
func (s *search) buildObjects(v visit) []*resource.Resource {
	manifests := s.manifestsReadBy(v.folder.path, func(m *manifest) bool { return s.objects[m] != nil })
	if manifests == nil {
		return nil
	}
	options := s.options
	options.Deployment = v.deployment
	result, err := kustomize.Build(s.relative(v.folder.path), options)
	if err != nil {
		// The unit reports the error when it is read. Until then, its files are the best guess.
		var objects []*resource.Resource
		for _, m := range manifests {
			objects = append(objects, s.objects[m]...)
		}
		return objects
	}
	resources := result.File.Resources
	for i, origin := range result.Origins() {
		resources[i].Origin = origin
	}
	return s.deployers.objectsIn(resources)
}

// buildAhead makes, on all processors, the builds that exploring some visits is going to ask for:
// first their own, then those of their targets, and so on. It only saves time. The search makes
// any build that is missing itself, and does not notice one that it does not need.
func (s *search) buildAhead(visits []visit) {
	seen := map[buildKey]bool{}
	for len(visits) > 0 {
		var level []visit
		for _, v := range visits {
			_, isBuilt := s.built[v.key()]
			if !isBuilt && !seen[v.key()] {
				seen[v.key()] = true
				level = append(level, v)
			}
		}
		s.buildAll(slices.Concat(level, s.extraBuildsFor(level)))

		visits = nil
		for _, v := range level {
			targets, _ := s.targetsIn(v)
			for _, t := range targets {
				if t.isFollowed() && !t.leadsBackTo(v.parents) {
					visits = append(visits, v.next(t))
				}
			}
		}
	}
}

// extraBuildsFor returns builds for the processors that a level would leave idle. Often one large folder
// without a kustomization leads to everything else. The kustomizations below that folder are units too,
// and building them early puts their builds into the cache for later.
func (s *search) extraBuildsFor(level []visit) []visit {
	if len(level) >= runtime.GOMAXPROCS(0) || s.options.Cache == nil {
		return nil
	}
	var extra []visit
	for _, v := range level {
		if v.folder.kustomization != nil || !v.deployment.Scans() {
			continue
		}
		for _, dir := range s.options.Cache.Scan(v.deployment, v.folder.path).Kustomizations {
			part := s.byPath[dir]
			hasOwnDeployer := slices.ContainsFunc(s.declared, func(t target) bool { return t.folder == part })
			if part != nil && !hasOwnDeployer {
				extra = append(extra, visit{folder: part, needsBuild: true})
			}
		}
	}
	return extra
}

// buildAll builds the visits in parallel, and stores their objects in s.built.
func (s *search) buildAll(visits []visit) {
	objects := make([][]*resource.Resource, len(visits))
	parallel.Times(len(visits), func(i int) {
		if visits[i].needsBuild {
			objects[i] = s.buildObjects(visits[i])
		}
	})
	for i, v := range visits {
		if v.needsBuild {
			s.built[v.key()] = objects[i]
		}
	}
}
