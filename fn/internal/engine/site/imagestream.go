package site

import (
	"cmp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// On OpenShift, image: web:1.0 may mean the tag 1.0 of the ImageStream web, and not a repository
// on Docker Hub. This file recognises such images, which must not be pinned.

// resolveNamesAnnotation, with the value *, has OpenShift look up each image of a workload in the
// ImageStreams of its namespace.
const resolveNamesAnnotation = "alpha.image.policy.openshift.io/resolve-names"

// ImageStreams holds OpenShift's ImageStreams and ImageStreamTags by the name of the stream.
type ImageStreams map[string][]*resource.Resource

// FindImageStreams returns the ImageStreams among some resources, and inside them.
func FindImageStreams(items []*resource.Resource) ImageStreams {
	streams := ImageStreams{}
	for _, r := range items {
		// Most of an input is of these groups, whose kinds wrap no other resources.
		if r.Group != "apps" && r.Group != "batch" && !strings.HasSuffix(r.Group, ".k8s.io") {
			streams.addAllIn(r.Node)
		}
	}
	return streams
}

func (streams ImageStreams) addAllIn(n *yamledit.Node) {
	kind := n.Get("kind").Text()
	if (kind == "ImageStream" || kind == "ImageStreamTag") && isWholeResource(n) {
		r := resource.New(n)
		name, _, _ := strings.Cut(r.Name, ":") // An ImageStreamTag is named like web:1.0.
		streams[name] = append(streams[name], r)
	}
	for _, item := range n.Items() {
		streams.addAllIn(item)
	}
	for _, value := range n.Fields() {
		streams.addAllIn(value)
	}
}

// Resolving says why an image must not be pinned, if OpenShift looks it up in an ImageStream.
// Otherwise it returns nil.
//
// OpenShift looks up web:1.0, a name without a slash, if the stream "web" has local lookup. If the
// workload has the annotation resolve-names, the stream needs no local lookup, and team/web:1.0 is
// looked up too.
func (streams ImageStreams) Resolving(image *Image) *problem.Error {
	image = image.original()
	ref := imageref.Split(image.Text)
	if !image.IsRun() || ref.Digest != "" {
		return nil
	}
	name := ref.Name[strings.LastIndexByte(ref.Name, '/')+1:]
	hasSlash := name != ref.Name

	var isLookedUp bool
	if hasResolveNames(image.At) {
		// An author who asks for resolve-names may well keep the stream elsewhere, so a name
		// without a slash counts even if the input has no such stream.
		isLookedUp = !hasSlash || len(streams.visibleFrom(image.At, name)) > 0
	} else {
		isLookedUp = !hasSlash && slices.ContainsFunc(streams.visibleFrom(image.At, name), hasLocalLookup)
	}
	if !isLookedUp {
		return nil
	}
	return problem.Errorf("OpenShift looks it up in the ImageStream %q", name).
		Fix("to pin it, write a registry's image in full, and remove any resolve-names annotation")
}

// visibleFrom returns the streams of a name that may be in the same namespace as the resource
// around a place. A resource without a namespace may end up in any.
func (streams ImageStreams) visibleFrom(at *fieldpath.Path, name string) []*resource.Resource {
	var visible []*resource.Resource
	for _, stream := range streams[name] {
		namespace := resource.New(enclosingResource(at).Node).Namespace
		if stream.MayBeIn(namespace) {
			visible = append(visible, stream)
		}
	}
	return visible
}

func hasLocalLookup(stream *resource.Resource) bool {
	// An ImageStream has the policy in its spec, and an ImageStreamTag at the top.
	policy := cmp.Or(stream.Node.Get("spec").Get("lookupPolicy"), stream.Node.Get("lookupPolicy"))
	return policy.Get("local").Text() == "true"
}

// hasResolveNames reports whether the pod template or the resource around a place has the
// annotation resolve-names.
func hasResolveNames(at *fieldpath.Path) bool {
	for ; at != nil; at = at.Parent() {
		if annotationOf(at.Node, resolveNamesAnnotation).Text() == "*" {
			return true
		}
		if isWholeResource(at.Node) {
			break
		}
	}
	return false
}

// isStreamReference reports whether a map is like {kind: ImageStreamTag, name: "web:1.0"}.
func isStreamReference(n *yamledit.Node) bool {
	kind := n.Get("kind").Text()
	return (kind == "ImageStreamTag" || kind == "ImageStreamImage") && n.Get("name") != nil
}
