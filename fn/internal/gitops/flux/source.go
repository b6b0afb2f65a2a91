package flux

import (
	"cmp"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/fields"
	"berth.fn/berth/fn/internal/gitops/flux/gitsource"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// sourceGroup has the GitRepository and its like.
const sourceGroup = "source.toolkit.fluxcd.io"

// location is a folder in one of Flux's sources.
type location struct {
	source gitops.Reference
	// path is relative to the top of the source.
	path string
}

// sourceReference reads a sourceRef, or its like, in an object.
func sourceReference(ref *yamledit.Node, in *resource.Resource) gitops.Reference {
	return gitops.Reference{
		Group:     sourceGroup,
		Kind:      text(ref, "kind"),
		Name:      text(ref, "name"),
		Namespace: cmp.Or(text(ref, "namespace"), in.Namespace),
	}
}

// origin is where a Kustomization takes its folder from.
type origin struct {
	location
	// object is the source. It is nil if the cluster lacks it.
	object *resource.Resource
	// isForeign says that the source is another repository.
	isForeign bool
	// findings say why the cluster may get other files than the checkout has.
	findings report.Results
}

// originOf follows the sourceRef of a Kustomization.
//
// A source that is missing, or is at another revision, is reported and still taken for the checkout.
// The folder will probably be deployed in this way, and so should get its pins.
func originOf(kustomization *resource.Resource, cluster gitops.Cluster) origin {
	spec := kustomization.Node.Get("spec")
	o := origin{location: location{source: sourceReference(spec.Get("sourceRef"), kustomization), path: text(spec, "path")}}
	at := report.Place{Resource: kustomization, Field: "spec.sourceRef"}
	if o.source.Kind == "ExternalArtifact" {
		o.followArtifact(at, cluster)
	}

	found := cluster.Find(o.source)
	if found == nil {
		o.reportMissing(at, cluster.Checkout())
		return o
	}
	// Of sources that overwrite each other, the one that is least like the checkout decides.
	relation := gitsource.Here
	for _, object := range found {
		if own := gitsource.Relate(object, cluster.Checkout()); own <= relation {
			relation = own
			o.object = object
		}
	}
	o.report(at, relation)
	return o
}

func (o *origin) followArtifact(at report.Place, cluster gitops.Cluster) {
	made := generatedAt(o.location, cluster)
	if made == nil {
		return
	}
	o.location = made.original
	o.findings = append(o.findings, fields.Warnings(made.generator)...)
	if made.isMixed {
		o.findings.Warnf(report.MixedArtifact, at, "%s arranges the files of its artifact otherwise than one source has them", made.generator).
			Fix("copy all of them from one source, and keep their places relative to each other")
	}
}

func (o *origin) reportMissing(at report.Place, checkout gitops.Checkout) {
	// The bootstrap source is often made outside the repository, and is the repository itself.
	if o.source.Name == gitsource.Bootstrap {
		return
	}
	missing := gitsource.Missing(o.source, checkout)
	if holdsVariable(o.source.String()) {
		missing = cmp.Or(at.Resource.Unfilled, missing)
	}
	o.findings.Warnf(report.MissingSource, at, "%v", missing)
}

func (o *origin) report(at report.Place, relation gitsource.Relation) {
	switch relation {
	case gitsource.Elsewhere:
		o.isForeign = true
		o.findings.Warnf(report.OtherSource, at, "its source, the %s %q, is not this repository", o.source.Kind, o.source.Name).
			Fix("run berth where that source is kept, then excuse it in the policy's ignore; if it is this repository, add its URL to spec.repository.urls")
		return
	case gitsource.OtherRevision:
		field, value := gitsource.Ref(o.object)
		o.findings.Warnf(report.OtherRevision, at, "its source, the %s %q, is at the %s %q, and berth sees only the checkout",
			o.source.Kind, o.source.Name, problem.Words(field), value).
			Fix("follow the checkout's branch (spec.repository.branch), or run berth on that revision and excuse it in the policy's ignore")
	case gitsource.Here:
	}
	o.findings = append(o.findings, fields.Warnings(o.object)...)
}
