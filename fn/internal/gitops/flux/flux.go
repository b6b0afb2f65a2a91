// Package flux tells which folder a Flux Kustomization deploys, and how Flux builds it.
//
// A Kustomization, with a capital, is Flux's object. A kustomization is kustomize's file.
package flux

import (
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/fields"
	"berth.fn/berth/fn/internal/gitops/flux/postbuild"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const kustomizationGroup = "kustomize.toolkit.fluxcd.io"

// IsKustomization reports whether a resource is a Flux Kustomization.
func IsKustomization(r *resource.Resource) bool {
	return r.Group == kustomizationGroup && r.Kind == "Kustomization"
}

// Deployer is Flux's kustomize-controller.
type Deployer struct{}

// Kinds returns the Kustomization.
func (Deployer) Kinds() []gitops.Kind {
	return []gitops.Kind{{Group: kustomizationGroup, Name: "Kustomization"}}
}

// ImagesField returns spec.images.
func (Deployer) ImagesField() string { return "spec.images" }

// Expand returns nothing.
func (Deployer) Expand(*resource.Resource, gitops.Cluster) ([]*resource.Resource, report.Results) {
	return nil, nil
}

// Targets returns the one folder that a Kustomization deploys.
func (Deployer) Targets(kustomization *resource.Resource, cluster gitops.Cluster) ([]gitops.Target, report.Results) {
	spec := kustomization.Node.Get("spec")
	from := originOf(kustomization, cluster)
	target := gitops.Target{
		Origin:         report.Place{Resource: kustomization, Field: "spec"},
		Path:           from.path,
		MayBeElsewhere: from.findings != nil,
		PathVaries:     holdsVariable(from.path),
		Deployment:     Deployment(kustomization, from.object, cluster.Root()),
		Apply:          applier(kustomization, cluster),
		Recursive:      true,
		ChangesImages:  changesImages(spec),
	}
	if from.object != nil {
		target.URL = text(from.object.Node.Get("spec"), "url")
	}
	target.Follow = !from.isForeign && !target.PathVaries
	target.Variant = kustomizationGroup + buildSettings(spec) + target.Deployment.Filter
	if from.isForeign {
		return []gitops.Target{target}, from.findings
	}

	findings := append(from.findings, fields.Warnings(kustomization)...)
	return []gitops.Target{target}, append(findings, unknownVariables(kustomization, from.path)...)
}

// applier returns the function that gives a built resource as a Kustomization applies it.
func applier(kustomization *resource.Resource, cluster gitops.Cluster) func(*resource.Resource) *resource.Resource {
	variables := postbuild.Of(kustomization, cluster)
	return func(built *resource.Resource) *resource.Resource {
		return gitops.WithCommonMetadata(variables.Apply(built), kustomization)
	}
}

// changesImages reports whether a Kustomization's spec has a setting that can change an image.
func changesImages(spec *yamledit.Node) bool {
	return spec.Get("images").Len() > 0 || spec.Get("patches").Len() > 0 || spec.Get("components").Len() > 0
}

// removedFields are those that only Flux's beta APIs had.
var removedFields = []string{"patchesStrategicMerge", "patchesJson6902"}

// buildFields are those of a Kustomization that Deployment reads.
var buildFields = append([]string{
	"buildMetadata", "commonMetadata", "components", "force", "ignoreMissingComponents", "images", "namePrefix", "nameSuffix", "patches", "targetNamespace",
}, removedFields...)

// buildSettings returns the fields of a Kustomization's spec that affect the build, as JSON.
func buildSettings(spec *yamledit.Node) string {
	settings := yamledit.Map()
	for _, field := range buildFields {
		settings = settings.With(field, spec.Get(field))
	}
	return settings.JSON()
}

// text returns the scalar in a field of a map, or "".
func text(n *yamledit.Node, key string) string { return fieldpath.Text(n.Get(key)) }
