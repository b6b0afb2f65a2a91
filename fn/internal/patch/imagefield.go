package patch

// This file says where in a resource kustomize's ImageTagTransformer looks for images, and on
// which resources it fails.

import (
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// fieldSpec names a field in all resources of a kind. Its path has no list indexes, as in
// spec/sidecars/image.
type fieldSpec struct{ kind, path string }

// imageField is a place that a retag can reach.
type imageField struct {
	place *place
	// spec is what a retag needs to reach the field. It is zero for the image of a container.
	spec  fieldSpec
	value string
}

func (f imageField) isContainerImage() bool { return f.spec == fieldSpec{} }

// imageSearch is what findImageFields finds in one resource.
type imageSearch struct {
	kind   string
	fields []imageField
	// unreadable are the lists on which any retag fails, inner ones first: see isUnreadable.
	unreadable []*place
}

func findImageFields(root *yamledit.Node, kind string) imageSearch {
	s := imageSearch{kind: kind}
	s.walk(rootPlace(root, root))
	return s
}

func (s *imageSearch) walk(p *place) {
	if holdsImage(p) {
		field := imageField{place: p, value: p.at.Node.Text()}
		if !isContainer(p.parent) {
			field.spec = fieldSpec{kind: s.kind, path: strings.Join(p.keys(), "/")}
		}
		s.fields = append(s.fields, field)
	}
	for _, child := range p.children() {
		s.walk(child)
	}
	if isUnreadable(p) {
		s.unreadable = append(s.unreadable, p)
	}
}

// holdsImage reports whether a place is a string named image, or the reference of an image volume.
func holdsImage(p *place) bool {
	if !p.at.Node.IsString() {
		return false
	}
	isOfVolume := p.key == "reference" && p.parent.key == "image"
	return p.key == "image" || isOfVolume
}

func isContainerList(p *place) bool { return p.key == "containers" || p.key == "initContainers" }

func isContainer(p *place) bool { return p.isItem && isContainerList(p.parent) }

// isUnreadable reports whether a place is a list named containers on which any retag fails,
// because its elements are not maps or their images are not strings.
func isUnreadable(list *place) bool {
	if !isContainerList(list) {
		return false
	}
	for _, item := range list.at.Node.Items() {
		if item.Kind() == yamledit.Scalar || item.Kind() == yamledit.Sequence || isCollection(item.Get("image")) {
			return true
		}
	}
	return false
}

func isInUnreadableList(p *place) bool {
	for _, element := range p.elements() {
		if isUnreadable(element.parent) {
			return true
		}
	}
	return false
}

func isCollection(n *yamledit.Node) bool {
	return n.Kind() == yamledit.Mapping || n.Kind() == yamledit.Sequence
}

// plainPath matches a fieldSpec's path in which no key needs an escape, such as spec/sidecars/image.
var plainPath = regexp.MustCompile(`^([A-Za-z][\w-]*/)*[a-z]+$`)

// worksOn reports whether kustomize can follow the fieldSpec in every resource of a build.
func (spec fieldSpec) worksOn(changes []Change) bool {
	if !plainPath.MatchString(spec.path) {
		return false
	}
	for _, c := range changes {
		if c.Resource.Kind == spec.kind && !canFollow(c.Resource.Node, spec.path) {
			return false
		}
	}
	return true
}

// imagesFieldPaths are the fieldSpecs that the images field of a kustomization
// applies to resources of every kind.
var imagesFieldPaths = []string{
	"spec/containers/image",
	"spec/initContainers/image",
	"spec/volumes/image/reference",
	"spec/template/spec/containers/image",
	"spec/template/spec/initContainers/image",
	"spec/template/spec/volumes/image/reference",
	"spec/jobTemplate/spec/template/spec/volumes/image/reference",
}

// allowsImagesField reports whether a kustomization with images builds a resource.
// It fails on a custom resource whose spec.template is a string, for example.
func allowsImagesField(r *resource.Resource) bool {
	for _, path := range imagesFieldPaths {
		if !canFollow(r.Node, path) {
			return false
		}
	}
	return true
}

// canFollow reports whether a fieldSpec's path meets no scalar on its way, and no
// map or list at its end.
func canFollow(n *yamledit.Node, path string) bool {
	if path == "" {
		return !isCollection(n)
	}
	switch n.Kind() {
	case yamledit.Mapping:
		key, rest, _ := strings.Cut(path, "/")
		return canFollow(n.Get(key), rest)
	case yamledit.Sequence:
		return !slices.ContainsFunc(n.Items(), func(item *yamledit.Node) bool { return !canFollow(item, path) })
	default:
		return n.Kind() != yamledit.Scalar
	}
}
