package site

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// exception keeps discover away from a kind, or from some of its fields. No schema shows that an
// operator parses a tag, or that an image runs in a cloud service, so the catalog lists such
// cases in catalog/discover/exceptions.yaml:
//
//	group: minio.min.io
//	kind: Tenant
//	at: [spec.kes.image]
//	why: the operator reads the release of KES from this tag
type exception struct {
	// Group and Kind may have * as a wildcard.
	Group string `json:"group"`
	Kind  string `json:"kind" jsonschema:"required"`
	// At are the paths of pod settings, and of images or the text that holds them.
	// Without it, nothing is inferred in the kind.
	At []fieldpath.Pattern `json:"at"`
	// Tags narrow the exception to images with such a tag. They may have * as a wildcard.
	Tags []string `json:"tags"`
	// Unless is a path. The exception does not apply to a resource that has a value there.
	Unless fieldpath.Pattern `json:"unless"`
	// Form is the form that the pins must have. With it, the images are pinned and not withheld.
	Form string `json:"form" jsonschema:"enum=tagAndDigest,enum=digestOnly"`
	// Needless says that the pods get the settings at these paths through other fields, so
	// that there is nothing to report.
	Needless bool `json:"needless"`
	config.Caveat
}

func exceptionsFor(group, kind string) []exception {
	var found []exception
	for _, e := range discoverCatalog().Exceptions {
		if imageref.Glob(e.Group, group) && imageref.Glob(e.Kind, kind) {
			found = append(found, e)
		}
	}
	return found
}

// Excepted returns why discover leaves a kind alone altogether, or "" if it does not.
func Excepted(group, kind string) string {
	for _, e := range exceptionsFor(group, kind) {
		if e.At == nil {
			return e.Why
		}
	}
	return ""
}

// isExcepted reports whether discover leaves a resource's kind alone altogether.
func isExcepted(r *resource.Resource) bool { return Excepted(r.Group, r.Kind) != "" }

// withholds reports whether the exception keeps its images from being pinned. Otherwise it only
// prescribes the form of their pins.
func (e exception) withholds() bool { return e.Form == "" }

// applyExceptions withholds the images and settings that the kind's exceptions name. An exception
// with a form withholds no image, and is applied by chooseForms.
func (s *search) applyExceptions() {
	for _, e := range exceptionsFor(s.Resource.Group, s.Resource.Kind) {
		places := s.placesOfException(e)
		if e.withholds() {
			s.exceptImages(e, places)
		}
		if s.hasInferredKind() {
			s.exceptPodSettings(e, places)
		}
	}
}

// exceptImages withholds an exception's images, unless the policy or the catalog led to them.
func (s *search) exceptImages(e exception, places []*fieldpath.Path) {
	for _, image := range s.Images {
		isGuess := image.FoundBy.isInferred() || image.FoundBy == byShape
		if isGuess && e.appliesToImage(image, places) {
			image.Withheld = problem.Errorf("%s", problem.Words(e.Why)).Fix("leave the image out with pin: false")
			image.PinHarms = true
		}
	}
}

func (s *search) exceptPodSettings(e exception, places []*fieldpath.Path) {
	for _, field := range s.podFields {
		if !slices.ContainsFunc(places, field.At.Equal) {
			continue
		}
		if e.Needless {
			field.At = nil
		} else {
			field.Withheld = readReason(e.Why)
		}
	}
}

// placesOfException returns the places in the resource that an exception applies to.
func (s *search) placesOfException(e exception) []*fieldpath.Path {
	if !s.Applies(e.Caveat) {
		return nil
	}
	if !e.Unless.IsZero() && s.hasValueAt(e.Unless) {
		return nil
	}
	var places []*fieldpath.Path
	for _, pattern := range e.At {
		if pattern.IsKeys() {
			// The field counts even if it is absent, since berth may be about to create it.
			places = append(places, pattern.Follow(s.At))
		} else {
			places = append(places, placesOf(pattern, s.At)...)
		}
	}
	return places
}

// appliesToImage reports whether an image stands in one of the exception's places, and has one of
// its tags.
func (e exception) appliesToImage(image *Image, places []*fieldpath.Path) bool {
	at := image.original().At
	if !slices.ContainsFunc(places, func(place *fieldpath.Path) bool { return encloses(place, at) }) {
		return false
	}
	return e.Tags == nil || matchesAny(e.Tags, imageref.Split(image.Text).Tag)
}

// matchesAny reports whether a tag matches one of some patterns, in which * is a wildcard.
func matchesAny(patterns []string, tag string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return imageref.Glob(pattern, tag) })
}
