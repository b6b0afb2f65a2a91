package site

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file reads Kubernetes' own types: PodSpec, Container and Volume.

// podReader adds pods to a search, with their containers and images. kind.go has the methods with
// which it reads custom resources.
type podReader struct {
	*search
	// foundBy says what has led to the pods. Each of their images gets it.
	foundBy FoundBy
}

// addPodSpec adds a Kubernetes PodSpec, unless another description led to it before.
func (r podReader) addPodSpec(at *fieldpath.Path) {
	isKnown := slices.ContainsFunc(r.Pods, func(p *Pod) bool { return !p.isPart() && p.At.Equal(at) })
	if isKnown {
		return
	}
	p := &Pod{At: at, isPodSpec: true}
	for _, list := range []string{"initContainers", "containers", "ephemeralContainers"} {
		for _, container := range r.expectMaps(at.Key(list)) {
			r.addKubernetesContainer(p, container)
		}
	}

	// A pod spec without a single image is a patch to some other pod spec.
	switch {
	case slices.ContainsFunc(p.Containers, (*Container).Runs):
		p.setPodSpecFields()
	case r.foundBy == byCatalog:
		// It is a patch to a Deployment or the like, which gets the settings itself. The
		// containers stay in r.Containers, since they have variables and flags to search.
		p.Containers = nil
	default:
		p.setPodSpecFields()
		p.withholdSettings(errImagelessTemplate)
	}

	for _, volume := range r.expectMaps(at.Key("volumes")) {
		r.addImageVolume(p, volume)
	}
	if p.Containers != nil {
		collect(r.search, &r.Pods, p)
	}
}

// setPodSpecFields gives a pod spec its fields, each of which has the name of its setting.
func (p *Pod) setPodSpecFields() {
	for _, setting := range config.PodSettings {
		p.Fields.Of(setting.Name).At = p.At.Key(string(setting.Name))
	}
}

// withholdSettings keeps berth from writing any pod setting to the pod.
func (p *Pod) withholdSettings(why *problem.Error) {
	for _, setting := range config.PodSettings {
		p.Fields.Of(setting.Name).Withheld = why
	}
}

func (r podReader) addKubernetesContainer(p *Pod, at *fieldpath.Path) {
	c := &Container{
		Name:       fieldpath.NameOf(at.Node),
		At:         at,
		PullPolicy: Field{At: at.Key("imagePullPolicy")},
	}
	r.addContainer(p, c, at.Key("image"))
}

// addImageVolume adds a Kubernetes Volume, if it is an image volume:
//
//	{name: models, image: {reference: quay.io/team/models:v1, pullPolicy: Always}}
func (r podReader) addImageVolume(p *Pod, at *fieldpath.Path) {
	source := at.Key("image")
	if !r.expect(source, yamledit.Mapping) {
		return
	}
	c := &Container{
		Name:       fieldpath.NameOf(at.Node),
		At:         source,
		PullPolicy: Field{At: source.Key("pullPolicy")},
		IsVolume:   true,
	}
	r.addContainer(p, c, source.Key("reference"))
}

// addContainer adds a container to a pod, with the images at the given places. If two
// descriptions lead to one image, the first container claims it, and the second does not get it.
func (r podReader) addContainer(p *Pod, c *Container, images ...*fieldpath.Path) {
	c.Pod = p
	c.variables = variablesAt(c.At)
	c.flags = flagsAt(c.At)
	for _, at := range images {
		if !r.expect(at, yamledit.Scalar) || r.claims.has(at) {
			continue
		}
		r.claims.add(at)
		image := &Image{At: at, Word: imageref.Word{Text: at.Node.Text()}, Container: c, FoundBy: r.foundBy}
		c.Images = append(c.Images, image)
		collect(r.search, &r.Images, image)
	}
	p.Containers = append(p.Containers, c)
	collect(r.search, &r.Containers, c)
}
