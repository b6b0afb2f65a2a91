package site

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/engine/crd"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// This file is the step of discover that follows an inferred description: a list of a kind's image
// fields and settings that package crd has derived from its schema. A schema shows where an image
// goes, but not what the operator does with it, so this step drops the images that are unsafe to
// pin. infersettings.go does the same for the settings.

// inference is what discover knows of a kind that neither the policy nor the catalog describes.
type inference struct {
	// isDiscoverable says that discover is on and may search the kind. The kind is then a custom
	// one without a description, and the catalog does not exempt it.
	isDiscoverable bool
	// inferredKind is the description that was derived from the kind's schema, or nil.
	inferredKind *config.Kind
	// inferredBy says where the schema comes from: byCRD or byTable.
	inferredBy FoundBy
}

// hasInferredKind reports whether discover has derived a description from the kind's schema.
func (i *inference) hasInferredKind() bool { return i.inferredKind != nil }

// infer returns what discover knows of a resource's kind. The error says why the kind's CRD is of
// no use. The inference is valid even then, since discover can still go by names.
func (f *Finder) infer(r *resource.Resource) (inference, error) {
	if !f.discover || !isCustomGroup(r.Group) || isExcepted(r) {
		return inference{}, nil
	}
	version, ok := f.crds.Find(r)
	if !ok {
		return inference{isDiscoverable: true, inferredKind: crd.FromTable(r), inferredBy: byTable}, nil
	}
	kind, err := version.Describe()
	return inference{isDiscoverable: true, inferredKind: kind, inferredBy: byCRD}, err
}

// findInferred follows the inferred description, if there is one. It returns the places of the
// images that it has dropped because they have no tag.
func (s *search) findInferred() (untagged []*fieldpath.Path) {
	if !s.hasInferredKind() {
		return nil
	}
	reader := podReader{search: s, foundBy: s.inferredBy}
	reader.followDescription(s.inferredKind)
	// A value of the wrong type is no error here, since the cluster may have another CRD.
	s.Invalid = nil
	untagged = s.dropUntagged()
	s.nestParts()
	s.restrictPullPolicies()
	s.restrictPodSettings()
	s.applyBuiltInTolerations()
	return untagged
}

// isCustomGroup reports whether an API group may be that of a CRD, which must have a dot. It
// knows the built-in groups that most installs have, so that these never cause a search for CRDs.
func isCustomGroup(group string) bool {
	switch strings.TrimSuffix(group, ".k8s.io") {
	case "rbac.authorization", "networking", "storage", "scheduling", "apiregistration":
		return false
	}
	return strings.Contains(group, ".")
}

// hasExplicitTag reports whether a string is a reference with a tag or digest. An operator may
// append a tag to any other, so that :latest must not be assumed.
func hasExplicitTag(text string) bool {
	return isTagged(text) && !imageref.IsPlaceholder(text) && imageref.Rate(text) != imageref.Unlike
}

// dropUntagged removes the images to which the operator may append a tag, so that they are not
// pinned. It leaves their places to the later steps, and returns those places.
func (s *search) dropUntagged() []*fieldpath.Path {
	var untagged []*fieldpath.Path
	for _, c := range s.Containers {
		// The container should still get its pull policy when its images are gone.
		c.HasDefault = s.operatorHasImageFor(c)
		for _, image := range c.Images {
			if s.mayGetTag(image) {
				s.claims.remove(image.At)
				untagged = append(untagged, image.At)
			}
		}
		c.Images = slices.DeleteFunc(c.Images, s.mayGetTag)
	}
	s.Images = slices.DeleteFunc(s.Images, s.mayGetTag)
	return untagged
}

// mayGetTag reports whether the operator may append a tag to an image. The images of a pod
// template are exempt, since berth pins them without discover too.
func (s *search) mayGetTag(image *Image) bool {
	return !hasExplicitTag(image.Text) && !imageref.IsPlaceholder(image.Text) && !s.isInPodTemplate(image.At)
}

// operatorHasImageFor reports whether a container runs some image, and so wants a pull policy,
// even if the resource does not name that image in full.
func (s *search) operatorHasImageFor(c *Container) bool {
	if c.Images != nil {
		return true
	}
	// The operator fills in an empty image field of a resource or a part, whose Container stands
	// at the same place as its Pod. A Kubernetes container without an image is only a patch.
	isImageField := c.At == c.Pod.At
	return isImageField && !isPartLeftOut(c) && !s.inheritsPullPolicy(c)
}

// isPartLeftOut reports whether the author has left out a part whose fields share a prefix. A part
// is a piece of a custom resource that has settings of its own.
//
// The part "exporter", with the field exporterImagePullPolicy, is left out if no key in that field's
// map starts with "exporter".
func isPartLeftOut(c *Container) bool {
	policy, prefix := c.PullPolicy.At, c.Pod.Part
	if policy == nil || prefix == "" {
		return false
	}
	if policy.Field() == prefix || !strings.HasPrefix(policy.Field(), prefix) {
		return false
	}
	for key := range policy.Parent().Node.Fields() {
		if strings.HasPrefix(key, prefix) {
			return false
		}
	}
	return true
}

// inheritsPullPolicy reports whether the author has stated a pull policy in a map around a part,
// as spec.imagePullPolicy is around spec.worker.imagePullPolicy. A part that names no image
// probably runs the image of that map, and must not override its pull policy.
func (s *search) inheritsPullPolicy(c *Container) bool {
	if !c.PullPolicy.isSupported() {
		return false
	}
	ownMap := c.PullPolicy.At.Parent()
	for _, other := range s.Containers {
		policy := other.PullPolicy.At
		if policy != nil && policy.IsSet() && encloses(policy.Parent(), ownMap.Parent()) {
			return true
		}
	}
	return false
}
