package postrenderer

import (
	"slices"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/flux/helmrelease"
	"berth.fn/berth/fn/internal/gitops/fluxoperator"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Deployments says where the items of a run are deployed. The zero value knows only the items.
type Deployments struct {
	// Clusters has an entry for each cluster and Flux Kustomization that deploys the items. They have
	// the sources and values that are not among those.
	Clusters []gitops.Destination
	// OtherBuilds, if not nil, returns those of the same folder, such as with other patches. One generated file serves
	// them all, so each has to arrive at the same post-renderers.
	OtherBuilds func() []Build
}

// Build is the resources of a folder, as some Flux Kustomizations build it.
type Build struct {
	Items    fluxoperator.Items
	Clusters []gitops.Destination
}

// instances returns the release of a request as each cluster has it.
func (h HelmReleases) instances(request engine.RenderRequest) []instance {
	instances := h.inClusters(instance{release: request.Authored, items: request.Items}, request.Named, h.Clusters)
	if h.OtherBuilds == nil {
		return instances
	}
	for _, build := range h.OtherBuilds() {
		if release := build.versionOf(request.Current); release != nil {
			instances = append(instances, h.inClusters(instance{release: release, items: build.Items, isOfOtherBuild: true}, build.Items.Named, build.Clusters)...)
		}
	}
	return instances
}

func (h HelmReleases) inClusters(in instance, items helmrelease.Named, clusters []gitops.Destination) []instance {
	in.around = helmrelease.Surroundings{Items: items, Checkout: h.Checkout}
	if clusters == nil {
		return []instance{in}
	}
	var instances []instance
	for _, cluster := range clusters {
		in.around.Destination = &cluster
		instances = append(instances, in)
	}
	return instances
}

// versionOf returns, as its author wrote it, the item that comes from the same document as a release
// of another build. It returns nil if there is none, or if berth is to leave it alone.
func (b Build) versionOf(release *resource.Resource) *resource.Resource {
	var best *resource.Resource
	for _, r := range b.Items {
		isSame := r.Kind == release.Kind && firstName(r) == firstName(release)
		// A build has namesakes in several namespaces, or if it includes two overlays of one base.
		if isSame && (best == nil || likeness(r, release) > likeness(best, release)) {
			best = r
		}
	}
	if best == nil {
		return nil
	}
	undone, err := record.Undo(best.Node)
	if enabled, _ := best.Marker(resource.EnabledMarker); err != nil || enabled == "false" {
		return nil // The run on that build reports a damaged record.
	}
	return best.As(undone.Authored)
}

// firstName returns the name that a resource has in its file.
func firstName(r *resource.Resource) string {
	if r.Former.Names != nil {
		return r.Former.Names[0]
	}
	return r.Name
}

// likeness counts the names and namespaces that two resources have, or had, in common.
func likeness(a, b *resource.Resource) int {
	count := 0
	for _, word := range identities(a) {
		if slices.Contains(identities(b), word) {
			count++
		}
	}
	return count
}

func identities(r *resource.Resource) []string {
	return slices.Concat(r.Names(), r.Former.Namespaces, []string{r.Namespace})
}
