package site

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/engine/crd"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Evidence is what a document shows of being meant for a cluster. Many tools give their
// configuration files an apiVersion and a kind too, and reject one to which berth has added the
// annotation that records its edits.
type Evidence int

// The kinds of evidence.
const (
	// ForCluster is a resource, or a document in which berth finds no image anyway.
	ForCluster Evidence = iota
	// OnlyNames has the outline of a resource, but only their keys say that its strings are images.
	OnlyNames
	// NoSpec has images, and neither a spec nor a namespace.
	NoSpec
	// ForTool is a document that no cluster would accept.
	ForTool
)

// toolGroups are the API groups of configuration files that can look just like a resource.
var toolGroups = []string{"backstage.io", "eksctl.io", "k0sctl.k0sproject.io", "k3d.io", "kind.x-k8s.io", "kops.k8s.io", "kubeadm.k8s.io"}

// shortGroups are Kubernetes' own API groups without a dot. The group of a CRD must have one.
var shortGroups = []string{"apps", "autoscaling", "batch", "extensions", "policy"}

// Weigh returns the evidence in a document.
func (f *Finder) Weigh(r *resource.Resource) Evidence {
	if !r.IsKRM() || r.IsLocal() || r.IsList() || f.knowsKind(r) {
		return ForCluster
	}
	if _, hasCRD := f.crds.Find(r); hasCRD {
		return ForCluster
	}
	foundBy := f.howImagesAreFound(r)
	if slices.Contains(foundBy, byPolicy) {
		return ForCluster
	}
	if r.Name == "" || !strings.Contains(r.Group, ".") || slices.Contains(toolGroups, r.Group) {
		return ForTool
	}
	hasNoImages := foundBy == nil
	if hasNoImages || r.Namespace != "" || crd.FromTable(r) != nil {
		return ForCluster
	}
	if r.Node.Get("spec") == nil {
		return NoSpec
	}
	// A document with too many images goes on to the run, which reports it.
	hasTooMany := len(foundBy) > maxSites
	if hasTooMany || slices.ContainsFunc(foundBy, func(by FoundBy) bool { return by != byName }) {
		return ForCluster
	}
	return OnlyNames
}

// knowsKind reports whether a resource's kind is one of Kubernetes' own, or has a description.
func (f *Finder) knowsKind(r *resource.Resource) bool {
	if r.APIVersion == "v1" || slices.Contains(shortGroups, r.Group) {
		return true
	}
	return f.hasDescription(r)
}

// howImagesAreFound returns the FoundBy of each image in a resource.
func (f *Finder) howImagesAreFound(r *resource.Resource) []FoundBy {
	var foundBy []FoundBy
	for _, w := range f.findOutermost(r) {
		for _, image := range w.Images {
			foundBy = append(foundBy, image.FoundBy)
		}
	}
	return foundBy
}
