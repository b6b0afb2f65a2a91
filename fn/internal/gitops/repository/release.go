package repository

// A release, such as the chart of an Argo CD Application, is a unit by itself. Its folder is that of the
// chart if the repository has that, and else the one in which its object was found. The search renders
// it, since it may hold further deployers' objects.

import (
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/render/helm"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Charts gives the search the charts of a folder, as its policy and its lock have them.
type Charts interface {
	// ForBuilds returns what serves the helmCharts of the folder.
	ForBuilds(dir string) kustomize.Charts
	// Render returns the resources of a release, or none if the policy does not ask for them. ok is
	// false if it does and they cannot be had.
	Render(dir string, release *gitops.Release) (resources []*resource.Resource, ok bool)
}

// maxRepeats bounds how often a chart may be on the way to itself. One chart often renders the
// Applications of several levels, but it can also make up new ones for ever.
const maxRepeats = 4

// repeatsTooOften reports whether a release's source is among the targets that have led to it more than maxRepeats times.
func (t target) repeatsTooOften(parents []target) bool {
	repeats := 0
	for _, parent := range parents {
		if parent.Release != nil && parent.folder == t.folder && parent.Path == t.Path && parent.URL == t.URL {
			repeats++
		}
	}
	return t.Release != nil && repeats >= maxRepeats
}

func (s *search) addRendered(c *contents, v visit) {
	var ok bool
	c.folders = nil
	c.objects, ok = s.charts.Render(v.folder.path, v.target().Release)
	c.isUnbuilt = !ok
}

// addRelease returns the unit for the release of a visit.
func (s *search) addRelease(v visit) *Unit {
	t := v.target()
	u := s.ensureApart(v.folder, t.Variant)
	if u.Release == nil {
		u.Release = t.Release
		u.Followed = s.contentsOf(v).deployers
	}
	if t.Follow {
		s.deployedCharts = append(s.deployedCharts, t.Path)
	}
	return u
}

// renderedCharts returns the folders of the charts that a release or a kustomization renders, with those
// that they depend on.
func (s *search) renderedCharts() map[string]bool {
	paths := s.deployedCharts
	for path := range s.listed {
		if f := s.byPath[path]; f != nil && f.isChart {
			paths = append(paths, path[len(s.Root):])
		}
	}
	return helm.Folders(s.Root, paths)
}
