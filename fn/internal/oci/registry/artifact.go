package registry

import (
	"context"
	"encoding/json"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Artifact is something other than an image that a registry stores, such as a chart.
type Artifact struct {
	// Digest is that of the manifest or index that was asked for.
	Digest string
	Layers []Layer
}

// Layer is one file of an Artifact.
type Layer struct {
	MediaType string
	Digest    string
}

// artifactManifest is an image manifest, which has layers, or an index, which has manifests.
type artifactManifest struct {
	Layers    []Layer
	Manifests []struct {
		Digest   string
		Platform *v1.Platform
	}
}

// Artifact fetches the manifest with the given tag or digest. If that is an index, the layers come
// from its first entry that is for linux/amd64 or names no platform. If the index has no such
// entry, the Artifact has no layers.
func (r *Repository) Artifact(ctx context.Context, reference string) (Artifact, error) {
	content, digest, err := r.fetchArtifactManifest(ctx, reference)
	if err != nil {
		return Artifact{}, r.asProblem(ctx, err)
	}
	for _, entry := range content.Manifests {
		if entry.Platform != nil && !entry.Platform.Satisfies(v1.Platform{OS: "linux", Architecture: "amd64"}) {
			continue
		}
		if digestOrEmpty(entry.Digest) == "" {
			return Artifact{}, r.asProblem(ctx, r.host.invalidResponse("a malformed digest"))
		}
		chosen, _, err := r.fetchArtifactManifest(ctx, entry.Digest)
		return Artifact{Digest: digest, Layers: chosen.Layers}, r.asProblem(ctx, err)
	}
	return Artifact{Digest: digest, Layers: content.Layers}, nil
}

func (r *Repository) fetchArtifactManifest(ctx context.Context, reference string) (content artifactManifest, digest string, err error) {
	body, found, err := r.fetchManifest(ctx, reference)
	if err != nil {
		return content, "", err
	}
	if json.Unmarshal(body, &content) != nil {
		return content, "", r.host.invalidResponse("something that is not a manifest")
	}
	return content, string(found), nil
}

// ReadLayer fetches a layer of at most maxBytes, and checks its digest. A layer may be large, so
// the download has no time-out but the deadline of ctx.
func (r *Repository) ReadLayer(ctx context.Context, layer Layer, maxBytes int64) ([]byte, error) {
	body, err := r.fetchBlob(ctx, layer.Digest, sendOptions{maxBytes: maxBytes, noAttemptTimeout: true})
	return body, r.asProblem(ctx, err)
}
