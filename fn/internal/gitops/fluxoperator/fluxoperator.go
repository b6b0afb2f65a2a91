// Package fluxoperator works out the objects that flux-operator makes of a FluxInstance or a ResourceSet.
// It does no I/O.
package fluxoperator

import (
	"cmp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/fields"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

const (
	group        = "fluxcd.controlplane.io"
	instanceKind = "FluxInstance"
	setKind      = "ResourceSet"
	providerKind = "ResourceSetInputProvider"
)

// Is reports whether a resource is a FluxInstance or a ResourceSet.
func Is(r *resource.Resource) bool {
	return r.Group == group && (r.Kind == instanceKind || r.Kind == setKind)
}

// Finder looks up the objects that a ResourceSet refers to. A gitops.Cluster is one.
type Finder interface {
	Objects(kind gitops.Kind) []*resource.Resource
	Find(ref gitops.Reference) []*resource.Resource
}

// Expansion is what the operator makes of an object, as far as berth can tell.
type Expansion struct {
	Objects []Made
	// Gaps say why the operator may make more, or something else.
	Gaps []Gap
}

// Made is an object that the operator applies. Its Release is the object that it is made of.
type Made struct {
	*resource.Resource
	// Template is the position of its template among those that Templates returns.
	Template int
}

// Gap is something that berth cannot see.
type Gap struct {
	report.Cause
	// Field is that of the expanded object.
	Field   string
	Problem *problem.Error
}

// Expand returns what the operator makes of a FluxInstance or a ResourceSet, which must be as it is
// applied. The result for a FluxInstance has only those controllers whose images its patches set.
func Expand(object *resource.Resource, finder Finder) Expansion {
	var e Expansion
	if object.Kind == instanceKind {
		e.addSync(object)
		e.addControllers(object)
	} else {
		e.addSet(object, finder)
	}
	for _, use := range fields.Unfollowed(object) {
		e.addGap(report.UnfollowedField, use.Field, use.Problem)
	}
	return e
}

func (e *Expansion) addGap(cause report.Cause, field string, why *problem.Error) {
	e.Gaps = append(e.Gaps, Gap{Cause: cause, Field: field, Problem: why})
}

// add adds an object, with the labels and annotations that its maker gives to all.
func (e *Expansion) add(object, maker *resource.Resource, template int) {
	made := gitops.WithCommonMetadata(object.Reread(object.Node), maker)
	made.Release = maker
	made.Origin = maker.Origin
	made.Secrets = object.Secrets.Plus(maker.Secrets)
	// A result about the object then has the line of its template, if the file has that.
	if written := Templates(maker.As(maker.Document)); template < len(written) && written[template].IsSet() {
		made.Document = written[template].Node
	}
	if object.Node.HasString(resource.HasVariable) {
		made.Unfilled = cmp.Or(object.Unfilled, maker.Unfilled)
	}
	e.Objects = append(e.Objects, Made{Resource: made, Template: template})
}

// Deployer is flux-operator.
type Deployer struct{}

// Kinds returns the FluxInstance and the ResourceSet.
func (Deployer) Kinds() []gitops.Kind {
	return []gitops.Kind{{Group: group, Name: instanceKind}, {Group: group, Name: setKind}}
}

// ImagesField returns "". The run on the unit that has the object accounts for its images.
func (Deployer) ImagesField() string { return "" }

// Expand returns the objects that the operator makes. It leaves the gaps to the run on the unit that has
// the object, which reports them also where no repository is searched.
func (Deployer) Expand(object *resource.Resource, cluster gitops.Cluster) ([]*resource.Resource, report.Results) {
	expansion := Expand(object, cluster)
	var findings report.Results
	if isInNoUnit := object.Assumed || object.Release != nil; isInNoUnit {
		for _, gap := range expansion.Gaps {
			findings.Warnf(gap.Cause, report.Place{Resource: object, Field: gap.Field}, "%v", gap.Problem)
		}
	}
	return expansion.Resources(), findings
}

// Targets leaves the folders to the Flux Kustomizations that the operator makes. If berth may miss one
// of those, it returns a target that stands for any folder, so that none loses its generated file.
func (Deployer) Targets(object *resource.Resource, cluster gitops.Cluster) ([]gitops.Target, report.Results) {
	namesKustomization := func(text string) bool { return strings.Contains(text, "kustomize.toolkit.fluxcd.io/v") }
	if object.Kind != setKind || !object.Node.Get("spec").HasString(namesKustomization) || Expand(object, cluster).Gaps == nil {
		return nil, nil
	}
	origin := report.Place{Resource: object, Field: "spec"}
	return []gitops.Target{{Origin: origin, PathVaries: true, Deployment: &kustomize.Deployment{Object: object}}}, nil
}

// Resources returns the objects alone.
func (e Expansion) Resources() Items {
	resources := make(Items, len(e.Objects))
	for i, made := range e.Objects {
		resources[i] = made.Resource
	}
	return resources
}

// Items is the Finder for some resources.
type Items []*resource.Resource

// Objects implements Finder.
func (items Items) Objects(kind gitops.Kind) []*resource.Resource {
	return slices.DeleteFunc(slices.Clone(items), func(r *resource.Resource) bool { return gitops.KindOf(r) != kind })
}

// Find implements Finder.
func (items Items) Find(ref gitops.Reference) []*resource.Resource {
	return ref.Among(items.Named(ref.Kind, ref.Name))
}

// Named returns the items of a kind that have, or had, a name. A generated ConfigMap has the hash in the
// name of its node only.
func (items Items) Named(kind, name string) []*resource.Resource {
	var found []*resource.Resource
	for _, r := range items {
		if r.Kind == kind && (slices.Contains(r.Names(), name) || r.Node.Get("metadata").Get("name").Text() == name) {
			found = append(found, r)
		}
	}
	return found
}

// WithMade returns the items, and then what the operator makes of them without any variables.
func (items Items) WithMade() Items {
	all := slices.Clone(items)
	for _, r := range items {
		if Is(r) {
			all = append(all, Expand(r, items).Resources()...)
		}
	}
	return all
}
