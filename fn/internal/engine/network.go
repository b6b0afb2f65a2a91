package engine

import (
	"bytes"
	"context"
	"encoding/base64"
	"slices"

	"berth.fn/berth/fn/internal/fieldpath"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/plan"
	"berth.fn/berth/fn/internal/registry"
	"berth.fn/berth/fn/internal/report"
)

func (r *run) newClient() *registry.Client {
	options := registry.Options{UserAgent: "berth", Progress: r.Progress}
	for _, h := range r.spec.Registries {
		host := registry.Host{Name: h.Host, CABundle: h.CABundle, Insecure: h.Insecure}
		if h.Concurrency != nil {
			host.Concurrency = int(*h.Concurrency)
		}
		options.Hosts = append(options.Hosts, host)
	}
	return registry.New(options)
}

// pullSecrets returns the Docker configs in the Secrets that an image's pod
// names, as far as they are among the items.
func (r *run) pullSecrets(image *plan.Image) [][]byte {
	var configs [][]byte
	for _, name := range image.PullSecrets() {
		namespace := image.Place().Resource.EffectiveNamespace()
		for _, secret := range r.planner.Named("Secret", name) {
			if secret.Group != "" || secret.EffectiveNamespace() != namespace {
				continue
			}
			for _, key := range []string{".dockerconfigjson", ".dockercfg"} {
				config := []byte(fieldpath.Text(secret.Node.Get("stringData").Get(key)))
				if len(config) == 0 {
					// What does not decode is encrypted or a template, and of no use here.
					config, _ = base64.StdEncoding.DecodeString(fieldpath.Text(secret.Node.Get("data").Get(key)))
				}
				if len(config) > 0 {
					configs = mergeSecrets(configs, [][]byte{config})
				}
			}
		}
	}
	return configs
}

func mergeSecrets(secrets, more [][]byte) [][]byte {
	for _, secret := range more {
		if !slices.ContainsFunc(secrets, func(s []byte) bool { return bytes.Equal(s, secret) }) {
			secrets = append(secrets, secret)
		}
	}
	return secrets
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
