// Package argocd tells what an Argo CD Application deploys, and builds each of its sources as the
// repo-server would. Package appset makes the Applications of an ApplicationSet.
package argocd

import (
	"slices"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/argocd/appset"
	"berth.fn/berth/fn/internal/gitops/fields"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const (
	group          = "argoproj.io"
	application    = "Application"
	applicationSet = "ApplicationSet"
)

// Is reports whether a resource is an Application or an ApplicationSet.
func Is(r *resource.Resource) bool {
	return r.Group == group && (r.Kind == application || r.Kind == applicationSet)
}

// IsApplication reports whether a resource is an Application.
func IsApplication(r *resource.Resource) bool { return r.Group == group && r.Kind == application }

// Deployer is Argo CD.
type Deployer struct{}

// Kinds returns the Application and the ApplicationSet.
func (Deployer) Kinds() []gitops.Kind {
	return []gitops.Kind{{Group: group, Name: application}, {Group: group, Name: applicationSet}}
}

// ImagesField returns the whole spec. All that it says of images is in the targets, or in their warnings.
func (Deployer) ImagesField() string { return "spec" }

// Expand returns the Applications of an ApplicationSet.
func (Deployer) Expand(object *resource.Resource, cluster gitops.Cluster) ([]*resource.Resource, report.Results) {
	if object.Kind != applicationSet {
		return nil, nil
	}
	// discover may pin an image in a generator. The targets must be the same before and after that.
	if undone, err := record.Undo(object.Node); err == nil {
		object = object.As(undone.Authored)
	}
	object = object.As(object.Node.WithOldBooleans())
	applications, warnings := appset.Expand(object, cluster)
	return applications, slices.Concat(warnings, fields.Warnings(object), unsyncedApplications(object))
}

// Targets returns a target for each source of an Application.
func (Deployer) Targets(object *resource.Resource, cluster gitops.Cluster) ([]gitops.Target, report.Results) {
	if object.Kind != application {
		return nil, nil
	}
	object = object.As(object.Node.WithOldBooleans())
	var targets []gitops.Target
	findings := slices.Concat(fields.Warnings(object), unsyncedFields(object))
	settings := cluster.Find(gitops.Reference{Kind: "ConfigMap", Name: "argocd-cmd-params-cm"})
	isElsewhere := len(settings) == 1 && !settings[0].MayBeIn(object.Namespace)
	for _, at := range sourcesOf(object) {
		s := source{application: object, at: at, cluster: cluster, isElsewhere: isElsewhere}
		if !s.onlyLendsFiles() {
			target, more := s.target()
			targets = append(targets, target)
			findings = append(findings, more...)
		}
	}
	if appset.IsUnfilled(object) {
		return withoutGuesses(targets), nil // The warning about its generator says it all.
	}
	return targets, findings
}

// withoutGuesses is for the template of a generator that berth cannot run. It leaves only those of its
// folders to be followed that are the same for all parameters.
func withoutGuesses(targets []gitops.Target) []gitops.Target {
	for i, t := range targets {
		if t.Release != nil || t.PathVaries || hasParameter(t.Variant) {
			targets[i].Follow = false
			targets[i].Release = nil
		}
	}
	return targets
}

// sourcesOf returns the dry source of an Application that is hydrated, or else the entries of sources,
// or else the single source.
func sourcesOf(object *resource.Resource) []*fieldpath.Path {
	spec := fieldpath.Root(object.Node).Key("spec")
	dry := spec.Key("sourceHydrator").Key("drySource")
	switch {
	case dry.IsSet():
		return []*fieldpath.Path{dry}
	case spec.Node.Get("sources").Len() > 0:
		return spec.Key("sources").Items()
	default:
		return []*fieldpath.Path{spec.Key("source")}
	}
}

// text returns the scalar in a field of a map, or "".
func text(n *yamledit.Node, key string) string { return fieldpath.Text(n.Get(key)) }

// texts returns the scalars in a list of a map.
func texts(n *yamledit.Node, key string) []string {
	var all []string
	for _, item := range n.Get(key).Items() {
		all = append(all, fieldpath.Text(item))
	}
	return all
}

// isOn reports whether a field of a map is true.
func isOn(n *yamledit.Node, key string) bool { return text(n, key) == "true" }
