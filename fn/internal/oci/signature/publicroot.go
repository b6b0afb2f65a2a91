package signature

// A keyless signature is checked against a trusted root, which lists Sigstore's certificate
// authorities and logs. Sigstore publishes the root for its public services through TUF (The Update
// Framework), a chain of signed files that starts from one which is built into sigstore-go. This
// file downloads and caches that root.

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/tuf"
	"github.com/theupdateframework/go-tuf/v2/metadata/fetcher"

	"berth.fn/berth/fn/internal/memo"
)

const (
	rootLifetime = time.Hour
	// failureLifetime makes a run wait for a dead mirror once, and not for each image.
	failureLifetime = time.Minute

	// These limits apply to each file that TUF downloads.
	attemptTimeout  = 10 * time.Second
	maxAttempts     = 5
	maxRetryTime    = 15 * time.Second
	maxDownloadSize = 16 << 20
)

// PublicRoot is the trusted root of Sigstore's public services. It is fetched
// when it is first needed, and again when it is an hour old. The zero value is
// ready to use, and is safe for concurrent use.
type PublicRoot struct {
	// Tests put a TUF repository of their own in the place of Sigstore's.
	anchor    []byte // the root.json from which TUF's chain of trust starts
	transport http.RoundTripper

	latest memo.Expiring[struct{}, fetchedRoot]
}

type fetchedRoot struct {
	root *root.TrustedRoot
	err  error
}

// cachedOrFetch returns the root from the cache, or else downloads it. Concurrent callers share one download.
func (r *PublicRoot) cachedOrFetch(ctx context.Context) (*root.TrustedRoot, error) {
	fetch := func() (fetchedRoot, time.Duration) {
		trusted, err := r.fetch(ctx)
		switch {
		case err == nil:
			return fetchedRoot{root: trusted}, rootLifetime
		case ctx.Err() != nil:
			return fetchedRoot{err: err}, memo.NotShared // Other callers may still have time.
		}
		return fetchedRoot{err: err}, failureLifetime
	}
	// Get fails if this caller has waited for a result that was not shared. It then tries again.
	for {
		fetched, ok := r.latest.Get(ctx, struct{}{}, fetch)
		if ok {
			return fetched.root, fetched.err
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
}

// fetch downloads the root. It writes no files, because KRM functions run without a home
// directory, often on a read-only file system.
func (r *PublicRoot) fetch(ctx context.Context) (*root.TrustedRoot, error) {
	anchor := r.anchor
	if anchor == nil {
		anchor = tuf.DefaultRoot()
	}
	f := fetcher.NewDefaultFetcher()
	f.SetHTTPClient(retryingClient{ctx: ctx, client: &http.Client{Transport: r.transport, Timeout: attemptTimeout}})
	return root.FetchTrustedRootWithOptions(&tuf.Options{
		RepositoryBaseURL: tuf.DefaultMirror,
		Root:              anchor,
		DisableLocalCache: true,
		CachePath:         os.DevNull, // Even a disabled cache is read, by default from below the working directory.
		Fetcher:           f,
	})
}

// retryingClient is the HTTP client for TUF. It adds a context, which the TUF client does not take.
// It also retries failures. The TUF client's own retries are not used, because they would repeat
// the 404 with which every update ends.
type retryingClient struct {
	ctx    context.Context
	client *http.Client
}

func (c retryingClient) Do(req *http.Request) (*http.Response, error) {
	return backoff.Retry(c.ctx, func() (*http.Response, error) {
		resp, err := c.client.Do(req.WithContext(c.ctx))
		if err != nil {
			return nil, err
		}
		defer resp.Body.Close()
		if resp.StatusCode >= 500 || resp.StatusCode == http.StatusTooManyRequests {
			return nil, fmt.Errorf("%s answered with the status %d", req.URL.Host, resp.StatusCode)
		}
		// The body is read here, so that a download which breaks halfway is retried too.
		body, err := io.ReadAll(io.LimitReader(resp.Body, maxDownloadSize))
		resp.Body = io.NopCloser(bytes.NewReader(body))
		return resp, err
	}, backoff.WithMaxTries(maxAttempts), backoff.WithMaxElapsedTime(maxRetryTime))
}
