package engine

import (
	"context"
	"strings"

	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/plan"
	"berth.fn/berth/fn/internal/registry"
	"berth.fn/berth/fn/internal/report"
)

func (r *run) newClient() *registry.Client {
	options := registry.Options{UserAgent: "berth", Timeout: r.spec.Timeout.Duration, Progress: r.Progress}
	for _, h := range r.spec.Registries {
		host := registry.Host{Name: h.Host, CABundle: h.CABundle, Insecure: h.Insecure}
		if h.Concurrency != nil {
			host.Concurrency = int(*h.Concurrency)
		}
		options.Hosts = append(options.Hosts, host)
	}
	return registry.New(options)
}

// request returns the look-up of a tag or digest for an image under some name.
func (r *run) request(image *plan.Image, name imageref.Ref, reference, platform string) registry.Request {
	secrets, _ := r.pullSecrets(image)
	return registry.Request{Repository: r.spec.Registries.ResolveFrom(name), Reference: reference, Platform: platform, Secrets: secrets}
}

// whyNotResolved words a failed look-up, with what the registry's client cannot know.
func (r *run) whyNotResolved(image *plan.Image, err *registry.Error) string {
	why := "cannot be looked up"
	if from := r.spec.Registries.ResolveFrom(image.Target); from != image.Target.Repository() {
		why += " at " + from + ", as resolveFrom asks"
	}
	if _, unused := r.pullSecrets(image); unused != nil && err.Reason == registry.Unauthorized {
		why += " (" + strings.Join(unused, ", ") + ")"
	}
	return why + ": " + err.Error()
}

// batch gathers one request for each key, with the secrets of all who ask.
type batch[K comparable] struct {
	positions map[K]int
	requests  []registry.Request
}

func (b *batch[K]) add(key K, request registry.Request) {
	if i, ok := b.positions[key]; ok {
		b.requests[i].Secrets = mergeSecrets(b.requests[i].Secrets, request.Secrets)
		return
	}
	if b.positions == nil {
		b.positions = map[K]int{}
	}
	b.positions[key] = len(b.requests)
	b.requests = append(b.requests, request)
}

func (b *batch[K]) resolve(ctx context.Context, client *registry.Client) map[K]registry.Result {
	results := client.Resolve(ctx, b.requests)
	answers := make(map[K]registry.Result, len(results))
	for key, i := range b.positions {
		answers[key] = results[i]
	}
	return answers
}

// checkRemote reports the digests that the cluster would not be able to pull.
func (r *run) checkRemote(ctx context.Context) {
	key := func(image *plan.Image) imageref.Ref {
		written := image.Written()
		return imageref.Ref{Name: written.Repository(), Digest: written.Digest}
	}
	var batch batch[imageref.Ref]
	for _, image := range r.images {
		if ref := key(image); ref.Digest != "" {
			batch.add(ref, r.request(image, ref, ref.Digest, ""))
		}
	}
	answers := batch.resolve(ctx, r.client)
	for owner, image := range r.images {
		switch err := answers[key(image)].Err; {
		case err == nil:
		case err.Reason == registry.NotFound:
			owner.Results.Errorf(report.NotFound, image.Place(),
				"the registry does not have the digest of %q, so the cluster cannot pull it: copy it there, or move the pin with `berth update`", image.Written())
		default:
			owner.Results.Errorf(report.Reason(err.Reason), image.Place(), "cannot tell whether %q can be pulled: %v", image.Written(), err)
		}
	}
}
