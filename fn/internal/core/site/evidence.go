package site

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/core/crd"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Evidence is what a document shows of being meant for a cluster. Many tools give their
// configuration an apiVersion and a kind too, and reject one that has berth's record.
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

// toolGroups are those of configuration files that can look just like a resource.
var toolGroups = []string{"backstage.io", "eksctl.io", "k0sctl.k0sproject.io", "k3d.io", "kind.x-k8s.io", "kops.k8s.io", "kubeadm.k8s.io"}

// shortGroups are the built-in groups without a dot. That of a CRD must have one.
var shortGroups = []string{"apps", "autoscaling", "batch", "extensions", "policy"}

// Weigh returns the evidence in a document.
func (f *Finder) Weigh(r *resource.Resource) Evidence {
	isBuiltIn := r.APIVersion == "v1" || slices.Contains(shortGroups, r.Group)
	kinds, _ := f.kindsOf(r)
	if !r.IsKRM() || r.IsLocal() || r.IsList() || isBuiltIn || kinds != nil {
		return ForCluster
	}
	var sources []FoundBy
	workloads, _ := f.Find(r) // The run reports a resource that has too many sites.
	for _, w := range workloads {
		for _, image := range w.Images {
			sources = append(sources, image.FoundBy)
		}
	}
	_, hasCRD := f.crds.Find(r)
	switch {
	case hasCRD || slices.Contains(sources, byPolicy):
		return ForCluster
	case r.Name == "" || !strings.Contains(r.Group, ".") || slices.Contains(toolGroups, r.Group):
		return ForTool
	case sources == nil || r.Namespace != "" || crd.FromTable(r) != nil:
		return ForCluster
	case r.Node.Get("spec") == nil:
		return NoSpec
	case slices.ContainsFunc(sources, func(by FoundBy) bool { return by != byName }):
		return ForCluster
	default:
		return OnlyNames
	}
}
