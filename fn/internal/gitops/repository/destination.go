package repository

import (
	"cmp"
	"slices"

	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// destination is a cluster that has a unit, and the entry of the unit's Builds that it gets.
type destination struct {
	gitops.Destination
	deployment *kustomize.Deployment
	// entry is the cluster's entry point.
	entry *folder
}

// Destinations returns the clusters that get one of the unit's Builds. For nil it returns all that get
// the unit. There is at least one. The caller must not change the list.
func (u *Unit) Destinations(deployment *kustomize.Deployment) []gitops.Destination {
	return cmp.Or(u.PartOf, u).byDeployment[deployment]
}

func (u *Unit) addDestination(to destination) {
	if u.byDeployment == nil {
		u.byDeployment = map[*kustomize.Deployment][]gitops.Destination{}
	}
	u.destinations = append(u.destinations, to)
	u.byDeployment[nil] = append(u.byDeployment[nil], to.Destination)
	if to.deployment != nil {
		u.byDeployment[to.deployment] = append(u.byDeployment[to.deployment], to.Destination)
	}
}

// Find returns the objects that a reference means in the unit's clusters or, if those have none, in the
// rest of the repository.
func (u *Unit) Find(ref gitops.Reference) []*resource.Resource {
	var found []*resource.Resource
	isAsked := map[gitops.Cluster]bool{}
	for _, to := range u.Destinations(nil) {
		if !isAsked[to.Cluster] {
			isAsked[to.Cluster] = true
			found = slices.Concat(found, to.Find(ref))
		}
	}
	if found == nil {
		return u.findAnywhere(ref)
	}
	return ref.Among(found)
}

// findAnywhere returns the objects that a reference means among those that any unit deploys, nearest first.
func (u *Unit) findAnywhere(ref gitops.Reference) []*resource.Resource {
	return u.search.everything.nearest(ref, u.search.relative(u.Dir))
}
