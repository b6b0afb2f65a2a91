package site

import (
	"cmp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/core/crd"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// FoundBy says how an image was found.
type FoundBy string

// The ways to find an image.
const (
	byPolicy  FoundBy = "policy"
	byCatalog FoundBy = "catalog"
	byShape   FoundBy = "shape"
	byCRD     FoundBy = "crd"
	byTable   FoundBy = "table"
	byName    FoundBy = "name"
)

// isInferred reports whether only discover finds such an image.
func (f FoundBy) isInferred() bool { return f == byCRD || f == byTable || f == byName }

func describedBy(inCatalog bool) FoundBy {
	if inCatalog {
		return byCatalog
	}
	return byPolicy
}

// credit sets FoundBy in the images that were added since its last call. Those of a wrapped
// resource, and the flags that repeat an image, have it already and keep it.
func (s *search) credit(by FoundBy) {
	for ; s.credited < len(s.Images); s.credited++ {
		image := s.Images[s.credited]
		image.FoundBy = cmp.Or(image.FoundBy, by)
	}
}

// WithCRDs returns a finder that infers from these CRDs in preference to the table.
func (f *Finder) WithCRDs(crds *crd.Set) *Finder {
	with := *f
	with.crds = crds
	return &with
}

// markDiscoverable marks the uncovered images that discover would edit, by searching again.
func (f *Finder) markDiscoverable(r *resource.Resource, workloads []*Workload) {
	isUncovered := func(u UneditableImage) bool { return u.Config != "" }
	if f.discover || !slices.ContainsFunc(workloads, func(w *Workload) bool { return slices.ContainsFunc(w.Uneditable, isUncovered) }) {
		return
	}
	discovering := *f
	discovering.discover = true
	found := map[[2]string]bool{}
	for _, w := range discovering.find(r, fieldpath.Root(r.Node), nesting{}) {
		for _, image := range w.Images {
			// Without discover, an image in text is reported at the string that holds the text.
			text, _, _ := strings.Cut(image.At.String(), "[doc=")
			found[[2]string{text, image.Text}] = image.Withheld == ""
			found[[2]string{image.At.String(), image.Text}] = image.Withheld == ""
		}
	}
	for _, w := range workloads {
		for i, u := range w.Uneditable {
			w.Uneditable[i].Discoverable = found[[2]string{u.At.String(), u.Image}]
		}
	}
}

// discovery is the state of the search for what discover adds.
type discovery struct {
	// credited is the number of images that have their FoundBy.
	credited int
	// infers says that discover is on, and the kind is one that nobody described or excepted.
	infers bool
	// inferred is the description from the kind's CRD or the table, if there is one.
	inferred *config.Kind
	// untagged are the images in that description that have no tag.
	untagged []*fieldpath.Path
}

// finishDiscovery applies the exceptions, and reports the inferred images that nothing has taken.
func (s *search) finishDiscovery() {
	r := s.Resource
	if !s.finder.discover {
		return
	}
	for _, at := range s.untagged {
		reported := slices.ContainsFunc(s.Uneditable, func(u UneditableImage) bool { return u.At.Equal(at) })
		if text := at.Node.Text(); !reported && !s.claimed(at) && imageref.Rate(text) != imageref.Unlike && !s.tagIsElsewhere(at, text, at.Field()) {
			s.addUncovered(at, text, s.cover(at))
		}
	}
	for i, u := range s.Uneditable {
		// In a kind that an exception excludes, the warning gives the exception's reason.
		if u.Config != "" && s.Kinds == nil {
			s.Uneditable[i].Why = Excepted(r.Group, r.Kind)
		}
	}
	s.withholdDoubtful()
	s.Undescribed = s.infers && (len(s.Images)+len(s.Containers)+len(s.Uneditable) > 0 || s.inferred != nil && alwaysRunsPods(s.inferred))
	if s.infers || slices.ContainsFunc(s.Images, func(i *Image) bool { return i.FoundBy.isInferred() }) {
		for _, e := range exceptionsFor(r.Group, r.Kind) {
			s.except(e)
		}
	}
	// A list is held back for the sake of pods, so there are some, and the user must hear of it.
	for _, f := range s.podFields {
		s.Undescribed = s.Undescribed || s.infers && f.Withheld != ""
	}
}

// alwaysRunsPods reports whether a derived description has both containers and tolerations. Its
// resources then run pods even if they leave every image to the operator.
func alwaysRunsPods(k *config.Kind) bool {
	return hasContainers(k) && anyFields(k, func(f *config.Fields) bool { return !f.Tolerations.IsZero() })
}

func hasContainers(k *config.Kind) bool {
	return anyFields(k, func(f *config.Fields) bool {
		return !f.Image.IsZero() || !f.PullPolicy.IsZero() || f.Containers != nil || f.Volumes != nil
	})
}

// anyFields reports whether the fields of a kind, or those of one of its parts, pass a test.
func anyFields(k *config.Kind, test func(*config.Fields) bool) bool {
	return test(&k.Fields) || slices.ContainsFunc(k.Parts, func(p config.Part) bool { return test(&p.Fields) })
}
