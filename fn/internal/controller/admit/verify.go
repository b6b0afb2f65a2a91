package admit

import (
	"cmp"
	"context"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/engine"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// VerifyOnly returns the part of a policy that Verify runs. It pins nothing, and has no optIn.
func VerifyOnly(policy *config.WorkloadPolicy) *config.WorkloadPolicy {
	spec, part := &policy.Spec, *policy
	part.Spec = config.Spec{Verify: spec.Verify, Registries: spec.Registries, Timeout: spec.Timeout, Strict: spec.Strict, Ignore: spec.Ignore}
	return &part
}

// Verify checks the signatures of an object's images as they are about to be stored.
// The admitter's engine must run the VerifyOnly part of the policy.
//
// The engine sees only the images and the pull Secrets. Whoever sends the object also
// writes its markers, its owners and its record, so none of those may exempt it.
func (a Admitter) Verify(ctx context.Context, req Request) report.Results {
	kind := KindOf(req.Object)
	containers := req.toVerify()
	if len(containers) == 0 || a.Engine.Policy().Spec.Verify == nil {
		return nil
	}
	podSpec := kind.podSpec(req.Object.Node)
	edits := ownEdits(req.Object, a.policyName())
	lists := map[string][]*yamledit.Node{}
	for _, c := range containers {
		named := yamledit.Map().With("name", c.at.Node.Get("name"))
		image := yamledit.String(a.sourceOf(c.imageText(), edits))
		lists[c.at.Field()] = append(lists[c.at.Field()], set(named, follow(fieldpath.Root(named), c.image...), image))
	}
	spec := yamledit.Map().With("imagePullSecrets", podSpec.Node.Get("imagePullSecrets"))
	for _, field := range imageLists {
		if lists[field] != nil {
			spec = spec.With(field, yamledit.List(lists[field]...))
		}
	}
	standIn := req.Object.As(set(yamledit.Map(), kind.podSpec(yamledit.Map()), spec))
	standIn.Labels, standIn.Annotations, standIn.Former = resource.Strings{}, resource.Strings{}, resource.Former{}

	out := a.Engine.With(a.Registries, a.Registries).Run(ctx, engine.Job{
		Items:   []*resource.Resource{standIn},
		Mode:    config.Apply,
		Cluster: &engine.Cluster{Running: digestsOf(req.Old), Timeout: a.Timeout},
	})
	// Advice about an image is not for an object that the policy may not even handle.
	return slices.DeleteFunc(out.Results, func(r report.Result) bool {
		return r.Reason != report.Unverified && r.Reason != report.InvalidResource && !r.Reason.IsOutage()
	})
}

// toVerify returns the containers that a request would start.
func (r Request) toVerify() []container {
	kind := KindOf(r.Object)
	switch {
	case r.Old == nil:
		return kind.containers(r.Object.Node)
	case kind.immutable:
		return r.withNewImages()
	case r.changesPods():
		return kind.containers(r.Object.Node)
	}
	return nil
}

// sourceOf returns an image under the name and tag that berth has just verified it by.
// pullFrom hides the name, at which the signatures are read, and digestOnly hides the tag,
// which leads to a signed index. The record is believed only if it leads to the same image.
func (a Admitter) sourceOf(image string, edits []record.Edit) string {
	written := imageref.Split(image)
	for _, e := range edits {
		source := imageref.Split(cmp.Or(e.Pin.Image, e.Word.Text))
		source.Digest = written.Digest
		pulled := a.Engine.Policy().Spec.Registries.PullFrom(source)
		if e.Value.Text() == image && pulled.Repository() == written.Repository() && (written.Tag == "" || written.Tag == source.Tag) {
			return source.String()
		}
	}
	return image
}
