package registry

// Fetching a token for each repository would double the requests of a run. Many token services
// grant several scopes in one token, where a scope is the right to pull from one repository. So the
// repositories of one Resolve are put into batches, and each batch asks for one token. If that
// token does not work for a repository, the repository gets a token of its own.

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"

	"berth.fn/berth/fn/internal/memo"
)

// These limits keep the URL of a token request under 2 KB, and the token well under the 8 KB
// that proxies allow a header.
const (
	maxBatchScopes = 20
	maxBatchQuery  = 1700 // bytes
)

// maxProbeWait is how long look-ups wait for a probe, which may hang.
const maxProbeWait = time.Second

// errNeedsRepositoryToken says that the batch's token is of no use for a request.
var errNeedsRepositoryToken = errors.New("the repository needs a token of its own")

// batch is a set of repositories that ask for one token together.
type batch struct {
	scopes []string
	// tokens has the batch's token for each login. It is "" if the token service gave none.
	tokens memo.Expiring[authn.AuthConfig, outcome[string]]
	// probes has the probe for each login. All the batches of a host share the map.
	probes *memo.Map[authn.AuthConfig, *probe]
}

// probe is the first request to a host with a batch's token. The other requests wait for its
// outcome. A registry that does not accept such tokens then costs one refused request in all,
// instead of one for each repository.
type probe struct {
	// done is closed when the request has ended, or after maxProbeWait.
	done   <-chan struct{}
	failed atomic.Bool
}

// assignBatchesAndSort puts the look-ups of one host into batches. It then sorts lookups so that
// the first look-up of every batch comes before any second one. The tokens of all batches are
// thus fetched at the same time.
func assignBatchesAndSort(lookups []*lookup) {
	probes := new(memo.Map[authn.AuthConfig, *probe])
	current := &batch{probes: probes}
	batchOfScope := map[string]*batch{}
	placeInBatch := map[*lookup]int{}
	for _, l := range lookups {
		scope := l.repo.scope()
		if batchOfScope[scope] == nil {
			if !current.hasRoomFor(scope) {
				current = &batch{probes: probes}
			}
			current.scopes = append(current.scopes, scope)
			batchOfScope[scope] = current
		}
		l.repo.batch = batchOfScope[scope]
		placeInBatch[l] = slices.Index(l.repo.batch.scopes, scope)
	}
	slices.SortStableFunc(lookups, func(a, b *lookup) int { return cmp.Compare(placeInBatch[a], placeInBatch[b]) })
}

func (b *batch) hasRoomFor(scope string) bool {
	query := url.Values{"scope": append([]string{scope}, b.scopes...)}
	return len(b.scopes) < maxBatchScopes && len(query.Encode()) <= maxBatchQuery
}

// sendWithBatchToken sends the request with the batch's token. The first call for a login is the
// probe, and later calls wait for it. The error is errNeedsRepositoryToken if the probe has failed
// or the token does not work for this request.
func (c *call) sendWithBatchToken(auth authn.AuthConfig) (*http.Response, error) {
	// This context is only a signal for the waiting calls. It does not limit the request.
	probing, endProbe := context.WithTimeout(c.req.Context(), maxProbeWait)
	defer endProbe()
	candidate := &probe{done: probing.Done()}
	first := c.batch.probes.Get(auth, func() *probe { return candidate })
	isProbe := first == candidate
	if isProbe {
		resp, err := c.tryBatchToken(auth)
		candidate.failed.Store(errors.Is(err, errNeedsRepositoryToken))
		return resp, err
	}
	<-first.done
	if first.failed.Load() {
		return nil, errNeedsRepositoryToken
	}
	return c.tryBatchToken(auth)
}

// tryBatchToken sends the request with the batch's token, and caches the token for the repository
// if it works. A registry may answer 404 when a token lacks the scope, so any status but 200
// gives errNeedsRepositoryToken.
func (c *call) tryBatchToken(auth authn.AuthConfig) (*http.Response, error) {
	token := c.fetchBatchToken(auth)
	if token == "" {
		return nil, errNeedsRepositoryToken
	}
	resp, err := c.sendWithHeader("Bearer " + token)
	if err != nil && !isA[*denial](err) {
		return nil, err
	}
	if err != nil || resp.StatusCode != http.StatusOK {
		return nil, errNeedsRepositoryToken
	}
	// Later requests for the repository, such as those for its signatures, find the token in this cache.
	_, _ = computeOnce(c.req.Context(), &c.host.tokens, c.tokenKey(auth), hostLifetime, func() (string, error) { return token, nil })
	return resp, nil
}

// fetchBatchToken returns the token for all the scopes of the batch, from the cache or else from
// the token service. It returns "" if it gets none.
func (c *call) fetchBatchToken(auth authn.AuthConfig) string {
	ctx := c.req.Context()
	token, _ := computeOnce(ctx, &c.batch.tokens, auth, hostLifetime, func() (string, error) {
		// A token service may grant only the first few scopes. This repository's scope goes last, so
		// that the very first request shows whether that has happened.
		var scopes []string
		for _, scope := range c.batch.scopes {
			if scope != c.scope() {
				scopes = append(scopes, scope)
			}
		}
		scopes = append(scopes, c.scope())
		// The error is dropped, because each repository then asks for its own token and reports that outcome.
		token, _ := c.host.requestToken(ctx, auth, c.challenge, scopes, batchTokenSendOptions)
		return token, nil
	})
	return token
}
