package admit

// This file serves the webhook verify.berth.fn, which changes nothing. It checks the signatures of
// every workload's images, including those of workloads that the policy does not edit.

import (
	"context"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// VerifyOnly returns a copy of a policy with only the settings that Verify needs. The copy pins
// nothing, and has no optIn that could exempt a workload.
func VerifyOnly(policy *config.WorkloadPolicy) *config.WorkloadPolicy {
	spec := &policy.Spec
	part := *policy
	part.Spec = config.Spec{Verify: spec.Verify, Registries: spec.Registries, Timeout: spec.Timeout, Strict: spec.Strict, Ignore: spec.Ignore}
	return &part
}

// Verify checks the signatures of an object's images as they are about to be stored.
// The admitter's engine must run the VerifyOnly part of the policy.
//
// The engine sees only the images and the pull Secrets. Whoever sends the object also writes its
// labels, its annotations and its owners, so none of those may exempt it.
func (a Admitter) Verify(ctx context.Context, req Request) report.Results {
	containers := req.containersToVerify()
	if len(containers) == 0 || a.Engine.Policy().Spec.Verify == nil {
		return nil
	}
	input := engine.Input{Items: []*resource.Resource{a.onlyImages(req.Object, containers)}}
	out := a.runEngine(ctx, input, engine.Sources{Outages: tolerateOutages(req.Old)}, deploying)

	// The engine's other results are advice about images. They are dropped, because the policy may
	// not apply to this object at all.
	var results report.Results
	for _, result := range out.Results {
		if result.Reason == report.Unverified || result.Reason == report.InvalidResource || result.Reason.IsOutage() {
			results = append(results, result)
		}
	}
	return results
}

// onlyImages returns a stand-in for an object. It has the object's name and pull Secrets, the
// names and images of some of its containers, and nothing else.
func (a Admitter) onlyImages(object *resource.Resource, containers []container) *resource.Resource {
	edits := policyEdits(object, a.policyName())
	lists := map[string][]*yamledit.Node{}
	for _, c := range containers {
		element := yamledit.Map().With("name", c.at.Node.Get("name"))
		image := yamledit.String(a.sourceImage(c.imageText(), edits))
		element = withField(element, follow(fieldpath.Root(element), c.imageKeys...), image)
		lists[c.at.Field()] = append(lists[c.at.Field()], element)
	}

	kind := KindOf(object)
	spec := yamledit.Map().With("imagePullSecrets", kind.podSpec(object.Node).Node.Get("imagePullSecrets"))
	for _, field := range imageLists {
		if lists[field] != nil {
			spec = spec.With(field, yamledit.List(lists[field]...))
		}
	}
	standIn := object.As(kind.withOnlyPodSpec(spec))
	standIn.Labels = resource.Strings{}
	standIn.Annotations = resource.Strings{}
	standIn.Former = resource.Former{}
	return standIn
}

// containersToVerify returns the containers that a request would start. A changed template starts
// all its containers anew, whereas a Pod that is updated restarts only those with a new image.
func (r Request) containersToVerify() []container {
	kind := KindOf(r.Object)
	switch {
	case r.IsCreate():
		return kind.containers(r.Object.Node)
	case kind.immutable:
		return r.containersWithNewImages()
	case r.changesPods():
		return kind.containers(r.Object.Node)
	}
	return nil
}

// sourceImage returns the name under which to verify an image that berth may have edited. Two
// settings of a policy hide something that verification needs:
//
//   - pullFrom turns docker.io/app:1 into mirror.example.com/app:1@sha256:a. The signatures are
//     still read under the original name.
//   - digestOnly turns app:1 into app@sha256:a. The tag is the way to an index that may be signed.
//
// The record has the original name and tag. But anybody can write a record, so it is believed only
// if the policy would turn that name into this image. Otherwise the image is returned unchanged.
func (a Admitter) sourceImage(image string, edits []record.Edit) string {
	written := imageref.Split(image)
	for _, e := range edits {
		if e.Value.Text() != image {
			continue
		}
		source := imageref.Split(e.Word.Text)
		if isPin(e) {
			source = imageref.Split(e.Pin.Image)
		}
		source.Digest = written.Digest
		pulled := a.Engine.Policy().Spec.Registries.PullFrom(source)
		tagAgrees := written.Tag == "" || written.Tag == source.Tag
		if pulled.Repository() == written.Repository() && tagAgrees {
			return source.String()
		}
	}
	return image
}
