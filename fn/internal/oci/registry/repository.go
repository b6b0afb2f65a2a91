package registry

// This file fetches manifests and blobs, and checks them against their digests.
//
// An unexported method may fail with any error, mostly one of those that errors.go defines. Each
// exported method passes its error through asProblem.

import (
	"bytes"
	"context"
	_ "crypto/sha512" // Kubernetes accepts sha384 and sha512 digests.
	"encoding/json"
	"io"
	"net/http"
	"net/url"

	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/opencontainers/go-digest"
)

// manifestTypes is the Accept header for a manifest. It leaves out Docker's obsolete schema 1.
const manifestTypes = string(types.OCIImageIndex + "," + types.DockerManifestList + "," + types.OCIManifestSchema1 + "," + types.DockerManifestSchema2)

// Repository reads from one repository. It shares its host's ping, tokens, limits and retries
// with the Client that made it. Each of its errors is a *problem.Error that wraps an *Error.
type Repository struct {
	host *host
	// path is the repository's name without the host, such as library/nginx.
	path string
	// secrets holds the Docker config of each of the workload's pull Secrets.
	secrets [][]byte
	// addedAuthFiles come from AddAuthFile, and are tried before Docker's and Podman's files.
	addedAuthFiles []authFile
	// batch is the group of repositories with which this one may share a token, or nil.
	batch *batch
}

// reply is a response with the status 200.
type reply struct {
	header http.Header
	body   []byte
}

// url returns an address without a host, such as /v2/team/app/manifests/v1. sendAuthenticated adds
// the scheme and the host.
func (r *Repository) url(kind, reference string) *url.URL {
	return &url.URL{Path: "/v2/" + r.path + "/" + kind + "/" + reference}
}

// fetch sends a request with whatever login it needs, and returns the response. Any status but 200
// is an error. options sets the largest response that is accepted, and the time-out.
func (r *Repository) fetch(ctx context.Context, method string, u *url.URL, accept string, options sendOptions) (reply, error) {
	req := &http.Request{Method: method, URL: u, Header: http.Header{"Accept": {accept}}}
	resp, err := r.sendAuthenticated(req.WithContext(ctx), options)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return reply{}, r.host.unexpectedStatus(resp.StatusCode)
	}
	// The body is in memory already, and host.send has limited it to options.maxBytes.
	body, err := io.ReadAll(resp.Body)
	return reply{header: resp.Header, body: body}, err
}

// asProblem turns any error into a *problem.Error that wraps an *Error. It returns nil if err is nil.
func (r *Repository) asProblem(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	return r.host.asError(ctx, err).Problem()
}

// Manifest fetches the manifest with the given tag or digest. If the manifest does not exist, found
// is false and err is nil.
func (r *Repository) Manifest(ctx context.Context, reference string) (body []byte, found bool, err error) {
	body, _, err = r.fetchManifest(ctx, reference)
	if isNotFound(err) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, r.asProblem(ctx, err)
	}
	return body, true, nil
}

// fetchManifest fetches an image manifest or an index, checks it, and returns it with its digest.
func (r *Repository) fetchManifest(ctx context.Context, reference string) ([]byte, digest.Digest, error) {
	got, err := r.fetch(ctx, http.MethodGet, r.url("manifests", reference), manifestTypes, defaultSendOptions)
	if err != nil {
		return nil, "", err
	}
	var content struct{ SchemaVersion int }
	_ = json.Unmarshal(got.body, &content) // If it is not JSON, the version stays 0.

	claimed := got.header.Get("Docker-Content-Digest")
	// The body must match the digest that was asked for, or else the digest that the registry claims.
	// If there is neither, the body's own digest is the answer.
	want := digestOrEmpty(reference)
	if want == "" {
		want = digestOrEmpty(claimed)
	}
	if want == "" {
		want = digest.FromBytes(got.body)
	}

	switch {
	case types.MediaType(mediaType(got.header)).IsSchema1() || content.SchemaVersion == 1:
		return nil, "", r.host.schema1Manifest()
	case bytes.HasPrefix(bytes.TrimSpace(got.body), []byte("<")):
		return nil, "", r.host.invalidResponse("a web page instead of a manifest")
	case content.SchemaVersion != 2:
		return nil, "", r.host.invalidResponse("something that is not a manifest")
	case claimed != "" && digestOrEmpty(claimed) == "":
		return nil, "", r.host.invalidResponse("a malformed digest")
	case want.Algorithm().FromBytes(got.body) != want:
		return nil, "", r.host.invalidResponse("a manifest that does not match its digest")
	}
	return got.body, want, nil
}

// Blob fetches a small blob, such as a signature, and checks its digest.
func (r *Repository) Blob(ctx context.Context, reference string) ([]byte, error) {
	body, err := r.fetchBlob(ctx, reference, blobSendOptions)
	return body, r.asProblem(ctx, err)
}

// fetchBlob fetches the blob with a digest, and checks that its content has that digest.
func (r *Repository) fetchBlob(ctx context.Context, reference string, options sendOptions) ([]byte, error) {
	want := digestOrEmpty(reference)
	if want == "" {
		return nil, r.host.invalidResponse("a malformed digest")
	}
	got, err := r.fetch(ctx, http.MethodGet, r.url("blobs", reference), "*/*", options)
	if err != nil {
		return nil, err
	}
	if want.Algorithm().FromBytes(got.body) != want {
		return nil, r.host.invalidResponse("a blob that does not match its digest")
	}
	return got.body, nil
}

// digestOrEmpty returns s if it is a well-formed digest. For anything else, such as a tag, it returns "".
func digestOrEmpty(s string) digest.Digest {
	if digest.Digest(s).Validate() != nil {
		return ""
	}
	return digest.Digest(s)
}
