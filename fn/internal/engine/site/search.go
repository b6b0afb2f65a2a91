package site

import (
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// search finds the sites of one resource, which are the places where an image or a setting stands.
// Its method run lists the steps.
type search struct {
	// Workload is the result, to which each step adds.
	*Workload
	// textWorkloads are the results for the resources that this one holds as YAML or JSON text.
	textWorkloads []*Workload

	// These fields are set before the first step, and do not change.
	finder *Finder
	nesting
	inference
	// describedBy says where Kinds come from: byPolicy, byCatalog or notFound.
	describedBy FoundBy

	// claims are the places that a step has dealt with, and that later steps therefore skip.
	claims claims
	// shapes is the result of findByShape. The advice in a warning depends on it.
	shapes shapes
	// onlyImages caches the answers of leadsOnlyToImages.
	onlyImages map[string]bool
}

// run takes the steps of a search. A place belongs to the first step that claims it, so the steps
// that know come before those that guess.
func (s *search) run() {
	if isOpaque(s.Kinds) {
		return
	}
	defer s.recoverFromMaxSites()
	s.claims = claims{}

	// Find the pods and containers, and the images that they run.
	var untagged []*fieldpath.Path
	if s.isDescribed() {
		s.findDescribed() // The policy or the catalog says where they are.
	} else {
		untagged = s.findInferred() // A CRD's schema says so.
		s.shapes = s.findByShape()  // A map looks like a pod or a container.
	}

	// Containers is complete. Withhold the images that the operator or the cluster needs unpinned.
	s.applyOperatorEntries()
	s.withholdResolvedInCluster()

	// Find the images in other strings. findUncovered warns of those that no step has claimed.
	s.findEmbedded(s.finder.embedded)
	s.findRepeats()
	s.findHandedOn(s.shapes.wrapped)
	s.findByName()
	s.findUncovered()

	// Images is complete. Decide what may be written, and in which form.
	s.finishDiscovery(untagged)
	s.chooseForms()
	s.reconcileSharedFields()

	// Only the steps read these lists, and the Workload outlives the search.
	for _, c := range s.Containers {
		c.variables, c.flags = nil, nil
	}
}

// containerOf returns the container that a place lies in, or nil. An image field of a custom
// resource makes a Container that stands at the resource's root, and that one does not count.
func (s *search) containerOf(at *fieldpath.Path) *Container {
	for _, c := range s.Containers {
		if c.At != s.At && encloses(c.At, at) {
			return c
		}
	}
	return nil
}

func (s *search) isConfigMap() bool { return s.Resource.Kind == "ConfigMap" && s.Resource.Group == "" }
