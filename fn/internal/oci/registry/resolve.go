package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/opencontainers/go-digest"
	"golang.org/x/sync/errgroup"
)

// Request asks for the digest of one image.
type Request struct {
	Repository string   // the normalised name of the place to dial, such as docker.io/library/nginx
	Reference  string   // a tag, or a digest to test that it exists
	Platform   string   // os/arch[/variant], to get that platform's manifest instead of an index
	Secrets    [][]byte // the .dockerconfigjson or .dockercfg of each pull Secret that the workload names
}

// Result answers a Request with a digest or an error.
type Result struct {
	Digest string
	Err    *Error
}

// lookup is the work for one distinct Request, and holds its result.
type lookup struct {
	Request
	repo   *Repository
	result Result
}

// Resolve returns a result for each request, in order. Equal requests share a
// look-up, and each host works at its own pace. When ctx ends, so does Resolve,
// with an error for each look-up that was not finished.
func (c *Client) Resolve(ctx context.Context, requests []Request) []Result {
	distinct := map[string]*lookup{}
	queues := map[*host][]*lookup{}
	lookups := make([]*lookup, len(requests))
	for i, request := range requests {
		key := fmt.Sprintf("%q", request) // A Request holds a slice, so it cannot be a map key itself.
		if distinct[key] == nil {
			repo := c.Repository(request.Repository, request.Secrets)
			distinct[key] = &lookup{Request: request, repo: repo}
			queues[repo.host] = append(queues[repo.host], distinct[key])
		}
		lookups[i] = distinct[key]
	}

	counter := &progress{total: len(distinct), report: c.opts.Progress}
	var hosts sync.WaitGroup
	for h, queue := range queues {
		hosts.Go(func() { h.resolveAll(ctx, queue, counter) })
	}
	hosts.Wait()

	results := make([]Result, len(requests))
	for i, l := range lookups {
		results[i] = l.result
	}
	return results
}

// resolveAll sets the result of each of the host's look-ups.
func (h *host) resolveAll(ctx context.Context, queue []*lookup, counter *progress) {
	assignBatchesAndSort(queue)
	var workers errgroup.Group
	workers.SetLimit(h.Concurrency)
	for _, l := range queue {
		workers.Go(func() error {
			found, err := l.repo.resolve(ctx, l.Reference, l.Platform)
			if err != nil {
				l.result.Err = h.asError(ctx, err)
			} else {
				l.result.Digest = string(found)
			}
			counter.advance()
			return nil
		})
	}
	_ = workers.Wait() // No worker returns an error. Each stores its failure in its result.
}

// progress counts the finished look-ups of one Resolve.
type progress struct {
	total  int
	report func(done, total int) // may be nil

	mu   sync.Mutex
	done int
}

func (p *progress) advance() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
	if p.report != nil {
		p.report(p.done, p.total)
	}
}

// resolve returns the digest for a tag or a digest, and for a platform unless that is "".
//
// It tries HEAD first, which Docker Hub does not count as a pull. Some registries get only HEAD
// wrong, so it falls back to GET. Choosing a platform takes the manifest's body, and so always GET.
func (r *Repository) resolve(ctx context.Context, reference, platform string) (digest.Digest, error) {
	if platform != "" {
		body, found, err := r.fetchManifest(ctx, reference)
		if err != nil {
			return "", err
		}
		return r.choosePlatform(ctx, body, found, platform)
	}
	found, err := r.resolveByHead(ctx, reference)
	if errors.Is(err, errTryGet) {
		_, found, err = r.fetchManifest(ctx, reference)
	}
	return found, err
}

// errTryGet says that HEAD has given no usable digest, but that GET may.
var errTryGet = errors.New("HEAD gave no digest")

// resolveByHead returns the digest that the registry states in its answer to HEAD. The error is
// errTryGet unless the failure is sure to be the same for GET.
func (r *Repository) resolveByHead(ctx context.Context, reference string) (digest.Digest, error) {
	reply, err := r.fetch(ctx, http.MethodHead, r.url("manifests", reference), manifestTypes, defaultSendOptions)
	if failure, ok := errors.AsType[*Error](err); ok && !failure.tryGet {
		return "", failure
	}
	if err != nil {
		return "", errTryGet
	}
	kind := types.MediaType(mediaType(reply.header))
	isManifest := kind.IsImage() || kind.IsIndex()
	claimed := digestOrEmpty(reply.header.Get("Docker-Content-Digest"))
	if claimed == "" || !isManifest {
		return "", errTryGet
	}
	asked := digestOrEmpty(reference)
	if asked == "" {
		return claimed, nil // The reference is a tag.
	}
	// A registry may state the SHA-256 of a manifest that was asked for by its SHA-512.
	if claimed == asked || claimed.Algorithm() != asked.Algorithm() {
		return asked, nil
	}
	return "", errTryGet
}
