package site

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// overlay is the reason why a pod spec without an image gets no settings, in a kind that is
// not in the catalog.
const overlay = "no container names an image, so the operator lays this template over another, whose entries a new list could replace: " +
	"if that is safe, describe the field as a part in the policy's kinds"

// podSpec adds a Kubernetes PodSpec, unless another description led to it before.
func (s *search) podSpec(at *fieldpath.Path) {
	if slices.ContainsFunc(s.Pods, func(p *Pod) bool { return p.Spec == nil && p.At.Equal(at) }) {
		return
	}
	p := &Pod{At: at, isPodSpec: true}
	for _, list := range []string{"initContainers", "containers", "ephemeralContainers"} {
		for _, c := range s.maps(at.Key(list)) {
			s.container(p, c)
		}
	}
	// Without a single image it is a patch to some other pod spec.
	isPatch := !slices.ContainsFunc(p.Containers, (*Container).Runs)
	for _, setting := range config.PodSettings {
		field := at.Key(string(setting.Name))
		if !isPatch {
			*p.Fields.Of(setting.Name) = Field{At: field}
		} else if !s.inCatalog {
			*p.Fields.Of(setting.Name) = Field{At: field, Withheld: overlay}
		}
	}
	if isPatch && s.inCatalog {
		p.Containers = nil // They still have variables and flags to search.
	}
	for _, volume := range s.maps(at.Key("volumes")) {
		s.volume(p, volume)
	}
	if p.Containers != nil {
		note(s, &s.Pods, p)
	}
}

// maps returns the elements of a list of maps.
func (s *search) maps(list *fieldpath.Path) []*fieldpath.Path {
	if !s.expect(list, yamledit.Sequence) {
		return nil
	}
	return slices.DeleteFunc(list.Items(), func(at *fieldpath.Path) bool { return !s.expect(at, yamledit.Mapping) })
}

// container adds a Kubernetes Container.
func (s *search) container(p *Pod, at *fieldpath.Path) {
	c := &Container{Name: fieldpath.NameOf(at.Node), At: at, PullPolicy: Field{At: at.Key("imagePullPolicy")}}
	s.add(p, c, at.Key("image"))
}

// volume adds a Kubernetes Volume, if it is an image volume.
func (s *search) volume(p *Pod, at *fieldpath.Path) {
	if source := at.Key("image"); s.expect(source, yamledit.Mapping) {
		c := &Container{Name: fieldpath.NameOf(at.Node), At: source, PullPolicy: Field{At: source.Key("pullPolicy")}, IsVolume: true}
		s.add(p, c, source.Key("reference"))
	}
}

// add adds a container with the images at the given places. If two descriptions lead to one
// image, it belongs to the first container.
func (s *search) add(p *Pod, c *Container, images ...*fieldpath.Path) {
	c.Pod, c.variables, c.flags = p, variablesAt(c.At), flagsAt(c.At)
	for _, at := range images {
		if s.expect(at, yamledit.Scalar) && s.claim(at) {
			image := &Image{At: at, Word: imageref.Word{Text: at.Node.Text()}, Container: c}
			c.Images = append(c.Images, image)
			note(s, &s.Images, image)
		}
	}
	p.Containers = append(p.Containers, c)
	note(s, &s.Containers, c)
}

// byShape finds the pod templates of a kind that neither the policy nor the catalog describes.
// It takes each key that ends in "template" and holds spec.containers.
func (s *search) byShape() {
	if isPolicy(s.Resource) {
		return
	}
	for key, value := range s.At.Node.Fields() {
		if key != "metadata" && key != "status" {
			s.templates(s.At.Child(key, value))
		}
	}
}

func isPodTemplate(at *fieldpath.Path) bool {
	return at.Node.Get("spec").Get("containers").Kind() == yamledit.Sequence && strings.HasSuffix(strings.ToLower(at.Field()), "template")
}

func (s *search) templates(at *fieldpath.Path) {
	if isPodTemplate(at) && s.hasContainerIn(at) || isWholeResource(at.Node) && s.unwrap(at) {
		return
	}
	if isPodTemplate(at) {
		s.shapes = append(s.shapes, at.Key("spec"))
		s.podSpec(at.Key("spec"))
		return
	}
	for _, item := range at.Items() {
		s.templates(item)
	}
	for key, value := range at.Node.Fields() {
		if value.Len() > 0 {
			s.templates(at.Child(key, value))
		}
	}
}
