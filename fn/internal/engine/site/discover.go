package site

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// This file is the last step of discover, the policy's option that lets berth edit the places which
// it has inferred from a CRD or from a name.

// finishDiscovery reviews what discover has found, once all steps have looked for images. It
// reports the inferred images that no step has added, and withholds those that a pin could harm.
// untagged are the places of the images that findInferred has left to the other steps.
func (s *search) finishDiscovery(untagged []*fieldpath.Path) {
	if !s.finder.discover {
		return
	}
	s.reportUntagged(untagged)
	s.explainExceptedKind()
	s.withholdDoubtful()

	s.Undescribed = s.isDiscoverable && s.showsPods() && !handsOn(s.Resource)
	hasInferredImage := slices.ContainsFunc(s.Images, func(i *Image) bool { return i.FoundBy.isInferred() })
	if s.isDiscoverable || hasInferredImage {
		s.applyExceptions()
	}
	// A pod setting is only withheld for the sake of pods, so the resource has some.
	if s.isDiscoverable && s.withholdsPodSetting() {
		s.Undescribed = true
	}
}

// reportUntagged reports the inferred images without a tag, unless another step has reported
// them or has claimed them as its own.
func (s *search) reportUntagged(untagged []*fieldpath.Path) {
	for _, at := range untagged {
		isReported := slices.ContainsFunc(s.Uneditable, func(u UneditableImage) bool { return u.At.Equal(at) })
		image := at.Node.Text()
		if isReported || s.claims.has(at) || imageref.Rate(image) == imageref.Unlike {
			continue
		}
		s.reportImage(at, image, at.Field())
	}
}

// explainExceptedKind makes the warnings about uncovered images say why discover does not pin
// them, if the catalog exempts the whole kind from discover.
func (s *search) explainExceptedKind() {
	if s.isDescribed() {
		return
	}
	for i, u := range s.Uneditable {
		if u.isUncovered() {
			s.Uneditable[i].Why = readReason(Excepted(s.Resource.Group, s.Resource.Kind))
		}
	}
}

// showsPods reports whether there is any sign that the resource runs pods.
func (s *search) showsPods() bool {
	// What a wrapped resource hands on, such as a HelmRelease's chart, runs in no pod of this kind.
	isOwn := func(u UneditableImage) bool { return !slices.ContainsFunc(s.shapes.wrapped, u.At.IsWithin) }
	if len(s.Images) > 0 || len(s.Containers) > 0 || slices.ContainsFunc(s.Uneditable, isOwn) {
		return true
	}
	// A kind with both containers and tolerations runs pods even if the resource leaves every
	// image to the operator.
	return s.hasInferredKind() && hasContainers(s.inferredKind) && hasTolerations(s.inferredKind)
}

func (s *search) withholdsPodSetting() bool {
	for _, field := range s.podFields {
		if field.isWithheld() {
			return true
		}
	}
	return false
}

// hasContainers reports whether a description has a path that gives a Container.
func hasContainers(k *config.Kind) bool {
	return anyFields(k, func(f *config.Fields) bool {
		return !f.Image.IsZero() || !f.PullPolicy.IsZero() || f.Containers != nil || f.Volumes != nil
	})
}

func hasTolerations(k *config.Kind) bool {
	return anyFields(k, func(f *config.Fields) bool { return !f.Tolerations.IsZero() })
}

// anyFields reports whether the fields of a kind, or those of one of its parts, pass a test.
func anyFields(k *config.Kind, test func(*config.Fields) bool) bool {
	return test(&k.Fields) || slices.ContainsFunc(k.Parts, func(p config.Part) bool { return test(&p.Fields) })
}
