package testsigner

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const (
	bundleMediaType        = "application/vnd.dev.sigstore.bundle.v0.3+json"
	simpleSigningMediaType = "application/vnd.dev.cosign.simplesigning.v1+json"
)

// Signature is a signature that is not yet in a registry.
type Signature struct {
	// Blob is the payload in the Tag layout, and otherwise the bundle.
	Blob []byte
	// Annotations are those of the layer in the Tag layout, and otherwise those of the manifest.
	Annotations map[string]string

	layout Layout
}

// Attach stores s as a signature of image, which is REPOSITORY@DIGEST, whether
// or not it was made for it. Calls for one image must not overlap.
func (s *Signature) Attach(image string, opts ...remote.Option) error {
	ref, err := name.NewDigest(image)
	if err != nil {
		return err
	}
	if s.layout == Tag {
		err = s.appendToTag(ref, opts)
	} else {
		err = s.refer(ref, opts)
	}
	if err != nil {
		return fmt.Errorf("attaching a signature to %s: %w", image, err)
	}
	return nil
}

func (s *Signature) appendToTag(image name.Digest, opts []remote.Option) error {
	tag := image.Context().Tag(strings.Replace(image.DigestStr(), ":", "-", 1) + ".sig")
	m, err := newManifest(image.Context(), types.OCIConfigJSON, opts)
	if err != nil {
		return err
	}
	existing, err := remote.Get(tag, opts...)
	if err == nil {
		err = json.Unmarshal(existing.Manifest, &m)
	}
	if err != nil && !isNotFound(err) {
		return err
	}
	layer, err := upload(image.Context(), s.Blob, simpleSigningMediaType, opts)
	if err != nil {
		return err
	}
	layer.Annotations = s.Annotations
	m.Layers = append(m.Layers, layer)
	return remote.Put(tag, rawManifest(marshal(m)), opts...)
}

// refer leaves it to remote.Put to keep the fallback tag on a registry without
// the referrers API.
func (s *Signature) refer(image name.Digest, opts []remote.Option) error {
	m, err := newManifest(image.Context(), "application/vnd.oci.empty.v1+json", opts)
	if err != nil {
		return err
	}
	if m.Subject, err = remote.Head(image, opts...); err != nil {
		return err
	}
	layer, err := upload(image.Context(), s.Blob, bundleMediaType, opts)
	if err != nil {
		return err
	}
	m.ArtifactType, m.Annotations, m.Layers = bundleMediaType, s.Annotations, []v1.Descriptor{layer}
	raw := marshal(m)
	return remote.Put(image.Context().Digest(fmt.Sprintf("sha256:%x", sum(raw))), rawManifest(raw), opts...)
}

// rawManifest is an OCI manifest in the form that remote.Put takes.
type rawManifest []byte

func (m rawManifest) RawManifest() ([]byte, error)      { return m, nil }
func (rawManifest) MediaType() (types.MediaType, error) { return types.OCIManifestSchema1, nil }

func newManifest(repo name.Repository, configType types.MediaType, opts []remote.Option) (v1.Manifest, error) {
	config, err := upload(repo, []byte("{}"), configType, opts)
	return v1.Manifest{SchemaVersion: 2, MediaType: types.OCIManifestSchema1, Config: config}, err
}

func upload(repo name.Repository, data []byte, mediaType types.MediaType, opts []remote.Option) (v1.Descriptor, error) {
	layer := static.NewLayer(data, mediaType)
	desc := v1.Descriptor{MediaType: mediaType, Digest: must(layer.Digest()), Size: int64(len(data))}
	return desc, remote.WriteLayer(repo, layer, opts...)
}

func isNotFound(err error) bool {
	status, ok := errors.AsType[*transport.Error](err)
	return ok && status.StatusCode == http.StatusNotFound
}
