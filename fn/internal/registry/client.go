// Package registry looks images up in container registries.
package registry

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// Host holds the settings for one registry.
type Host struct {
	Name        string
	CABundle    string
	Insecure    bool
	Concurrency int
}

// Options configures a Client.
type Options struct {
	Hosts     []Host
	UserAgent string
	Progress  func(done, total int)
}

// Reason classifies an Error.
type Reason string

// The reasons.
const (
	NotFound        Reason = "NotFound"
	Unauthorized    Reason = "Unauthorized"
	RateLimited     Reason = "RateLimited"
	Unreachable     Reason = "Unreachable"
	InvalidResponse Reason = "InvalidResponse"
)

// Error is a failed look-up.
type Error struct {
	Reason  Reason
	message string
}

func (e *Error) Error() string { return e.message }

// Request asks for the digest of one image.
type Request struct {
	Repository string
	Reference  string
	Platform   string
	Secrets    [][]byte
}

// Result answers a Request.
type Result struct {
	Digest string
	Err    *Error
}

// Client talks to registries.
type Client struct{ opts Options }

// New returns a Client.
func New(opts Options) *Client { return &Client{opts} }

// Close drops idle connections.
func (c *Client) Close() { http.DefaultClient.CloseIdleConnections() }

// Resolve answers each request.
func (c *Client) Resolve(ctx context.Context, reqs []Request) []Result {
	results := make([]Result, len(reqs))
	for i, req := range reqs {
		ref, err := c.Repository(req.Repository, req.Secrets).parse(req.Reference)
		if err == nil {
			var desc *v1.Descriptor
			if desc, err = remote.Head(ref, options(ctx)...); err == nil {
				results[i].Digest = desc.Digest.String()
				continue
			}
		}
		results[i].Err = explain(err)
	}
	return results
}

// Repository reads from one repository.
type Repository struct{ name string }

// Repository returns the named repository.
func (c *Client) Repository(name string, _ [][]byte) *Repository { return &Repository{name} }

// Manifest fetches a manifest.
func (r *Repository) Manifest(ctx context.Context, reference string) (body []byte, found bool, err error) {
	ref, err := r.parse(reference)
	if err != nil {
		return nil, false, explain(err)
	}
	desc, err := remote.Get(ref, options(ctx)...)
	if err != nil {
		if explain(err).Reason == NotFound {
			return nil, false, nil
		}
		return nil, false, explain(err)
	}
	return desc.Manifest, true, nil
}

// Blob fetches a blob.
func (r *Repository) Blob(ctx context.Context, digest string) ([]byte, error) {
	ref, err := name.NewDigest(r.name + "@" + digest)
	if err != nil {
		return nil, explain(err)
	}
	layer, err := remote.Layer(ref, options(ctx)...)
	if err != nil {
		return nil, explain(err)
	}
	body, err := layer.Compressed()
	if err != nil {
		return nil, explain(err)
	}
	defer body.Close()
	return io.ReadAll(body)
}

// Referrers lists the manifests whose subject is digest.
func (r *Repository) Referrers(ctx context.Context, digest string) ([]v1.Descriptor, error) {
	ref, err := name.NewDigest(r.name + "@" + digest)
	if err != nil {
		return nil, explain(err)
	}
	index, err := remote.Referrers(ref, options(ctx)...)
	if err != nil {
		return nil, explain(err)
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, explain(err)
	}
	return manifest.Manifests, nil
}

func (r *Repository) parse(reference string) (name.Reference, error) {
	if _, err := v1.NewHash(reference); err == nil {
		return name.ParseReference(r.name + "@" + reference)
	}
	return name.ParseReference(r.name + ":" + reference)
}

func options(ctx context.Context) []remote.Option {
	return []remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)}
}

func explain(err error) *Error {
	if reply, ok := errors.AsType[*transport.Error](err); ok {
		switch reply.StatusCode {
		case http.StatusNotFound:
			return &Error{NotFound, "the registry has no such tag; check the image's name and tag"}
		case http.StatusUnauthorized, http.StatusForbidden:
			return &Error{Unauthorized, "the registry refused access; the repository may not exist or may need credentials"}
		}
	}
	return &Error{Unreachable, "cannot connect to the registry; allow the network with --network, or run `berth lock` first"}
}
