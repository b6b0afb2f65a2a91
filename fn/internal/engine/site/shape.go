package site

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file finds the pod templates of a kind that neither the policy nor the catalog describes.
// It takes each key that ends in "template" and holds a list at spec.containers:
//
//	workerTemplate:
//	  spec:
//	    containers: [{name: worker, image: team/worker:v1}]

// shapes are the places that findByShape has recognised.
type shapes struct {
	// podSpecs are the specs of the pod templates.
	podSpecs []*fieldpath.Path
	// wrapped are the whole resources that stand inside the searched one.
	wrapped []*fieldpath.Path
}

// shapeSearch is the state of findByShape.
type shapeSearch struct {
	podReader
	found *shapes
}

// findByShape adds the pod templates and the wrapped resources, and returns their places.
func (s *search) findByShape() shapes {
	if isPolicy(s.Resource) {
		return shapes{}
	}
	var found shapes
	step := shapeSearch{podReader: podReader{search: s, foundBy: byShape}, found: &found}
	for key, value := range s.At.Node.Fields() {
		if key != "metadata" && key != "status" {
			step.findPodTemplates(s.At.Child(key, value))
		}
	}
	return found
}

// findPodTemplates adds the pod templates and the wrapped resources at and below a place.
func (s shapeSearch) findPodTemplates(at *fieldpath.Path) {
	isTemplate := isPodTemplate(at)
	if isTemplate && s.hasInferredContainerIn(at) {
		return
	}
	if isWholeResource(at.Node) {
		s.found.wrapped = append(s.found.wrapped, at)
		isKnownKind := s.searchWrapped(at)
		if isKnownKind {
			return
		}
	}
	if isTemplate {
		spec := at.Key("spec")
		s.found.podSpecs = append(s.found.podSpecs, spec)
		s.addPodSpec(spec)
		return
	}
	for _, item := range at.Items() {
		s.findPodTemplates(item)
	}
	for key, value := range at.Node.Fields() {
		if value.Len() > 0 {
			s.findPodTemplates(at.Child(key, value))
		}
	}
}

func isPodTemplate(at *fieldpath.Path) bool {
	hasContainers := at.Node.Get("spec").Get("containers").Kind() == yamledit.Sequence
	return hasContainers && strings.HasSuffix(strings.ToLower(at.Field()), "template")
}

// isInPodTemplate reports whether a place in the resource lies in a pod template.
func (s *search) isInPodTemplate(at *fieldpath.Path) bool {
	for ; at != s.At; at = at.Parent() {
		if isPodTemplate(at) {
			return true
		}
	}
	return false
}

// hasInferredContainerIn reports whether the inferred description has led into a pod template.
func (s *search) hasInferredContainerIn(template *fieldpath.Path) bool {
	if !s.hasInferredKind() {
		return false
	}
	return slices.ContainsFunc(s.Containers, func(c *Container) bool { return encloses(template, c.At) })
}

// isPolicy reports whether a resource is a Kyverno policy or the like, whose pod templates are
// patterns to match.
func isPolicy(r *resource.Resource) bool { return strings.HasSuffix(r.Kind, "Policy") }
