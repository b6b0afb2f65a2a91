package controller

// This file stands between the engine and the registries. It gives each look-up the pull Secrets
// of its workload, and caches the answers.
//
// A private image's digest must not leak to a workload that has no access to the image. So an answer
// is stored under a fingerprint of the credentials that got it, and finding an answer takes two steps:
//
//	namespace, service account, names of pull Secrets  ->  fingerprint of the Secrets' content
//	fingerprint, repository, tag                       ->  digest
//
// Both steps are cached. A hit therefore needs neither the API server nor a registry.

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/oci/registry"
	"berth.fn/berth/fn/internal/problem"
)

// maxDigestAge is how long the webhook trusts an answer of a registry.
const maxDigestAge = time.Minute

// registries is the uncached access to the registries. Outside of tests it is an *oci.Client.
type registries interface {
	engine.Resolver
	engine.Verifier
}

// cache holds the answers that many objects share. It is safe for concurrent use.
type cache struct {
	registries registries
	// maxAge is how long an answer is kept, and maxFailureAge how long a failure is.
	maxAge, maxFailureAge time.Duration
	// allowsFresh says that a look-up with Fresh set bypasses the cache. The engine sets Fresh for a
	// refresh, and for a pin with `update: everyRun`.
	allowsFresh bool

	digests    memo.Expiring[string, engine.Answer]
	signatures memo.Expiring[string, []error]
	// fingerprints is the first step. Its keys come from secretsKey.
	fingerprints memo.Expiring[string, string]
	accounts     memo.Expiring[string, accountResult]
}

// newWebhookCache returns the cache for admission requests. It keeps no failures, because the cause
// may be only that one request ran out of time.
func newWebhookCache(r registries) *cache {
	return &cache{registries: r, maxAge: maxDigestAge, maxFailureAge: memo.NotShared, allowsFresh: true}
}

// newPassCache returns the cache for one pass of the schedule. It asks no question twice, so
// that all workloads get the same answer and a registry that is down is waited for only once.
func newPassCache(r registries) *cache {
	return &cache{registries: r, maxAge: memo.Forever, maxFailureAge: memo.Forever}
}

// objectCache is the cache as one object sees it. It looks images up with that object's pull Secrets.
type objectCache struct {
	*cache
	api                reader
	namespace, account string
	// loadedSecrets holds the pull Secrets that have been read for this object, so that its images
	// share one read. Its keys come from secretsKey.
	loadedSecrets memo.Map[string, pullSecrets]
}

// forObject returns the view of the cache for an object in a namespace. account is the object's
// service account, or "" if that is unknown.
func (c *cache) forObject(api reader, namespace, account string) *objectCache {
	return &objectCache{cache: c, api: api, namespace: namespace, account: account}
}

// Resolve implements engine.Resolver.
func (c *objectCache) Resolve(ctx context.Context, lookups []engine.Lookup) []engine.Answer {
	answers := make([]engine.Answer, len(lookups))
	var group sync.WaitGroup
	for i, lookup := range lookups {
		group.Go(func() { answers[i] = c.resolve(ctx, lookup) })
	}
	group.Wait()
	return answers
}

func (c *objectCache) resolve(ctx context.Context, lookup engine.Lookup) engine.Answer {
	answer := cachedOrAsk(ctx, c, &c.digests, question[engine.Answer]{
		lookup: lookup,
		detail: lookup.Platform,
		fromRegistry: func(withSecrets engine.Lookup) (engine.Answer, bool) {
			answer := c.registries.Resolve(ctx, []engine.Lookup{withSecrets})[0]
			countLookup(answer.Reason)
			return answer, answer.Err == nil
		},
	})
	if answer.Err != nil {
		var secretProblems []string
		if answer.Reason == report.Unauthorized {
			secretProblems = c.loadPullSecrets(ctx, lookup).problems
		}
		answer.Err = rewordForController(answer.Err, secretProblems)
	}
	return answer
}

// rewordForController rewrites an error of the registry client, which is worded for the command
// line. A remedy such as `docker login` is of no use here, and the time that ran out is usually the
// webhook's and not the policy's `timeout`. secretProblems say why some pull Secrets were unusable,
// and are added to an Unauthorized error.
func rewordForController(err error, secretProblems []string) error {
	failure, ok := errors.AsType[*registry.Error](err)
	if !ok {
		return err
	}
	reworded := &problem.Error{Cause: failure.Cause("the time"), Remedy: failure.Remedy}
	switch {
	case failure.Reason == report.Unauthorized:
		reworded.Cause = strings.Join(append([]string{reworded.Cause}, secretProblems...), "; ")
		reworded.Remedy = "check its name, and name a pull Secret in the workload or its service account"
	case failure.Reason == report.RateLimited:
		reworded.Remedy = "try again later, give the workload a pull Secret for it, or lower its `concurrency` in the policy"
	case failure.Down:
		reworded.Remedy = "check that the registry is up, and that the controller's pods can reach it"
	}
	return reworded
}

// Signer implements engine.Verifier.
func (c *objectCache) Signer(entry int) engine.Signer { return c.registries.Signer(entry) }

// Verify implements engine.Verifier.
func (c *objectCache) Verify(ctx context.Context, check engine.SignatureCheck) []error {
	return cachedOrAsk(ctx, c, &c.signatures, question[[]error]{
		lookup: check.Lookup,
		detail: fmt.Sprint(check.Tag, check.Entries),
		fromRegistry: func(withSecrets engine.Lookup) ([]error, bool) {
			check.Lookup = withSecrets
			failures := c.registries.Verify(ctx, check)
			return failures, errors.Join(failures...) == nil
		},
	})
}

// question is something to ask a registry about an image. V is the type of its answer.
type question[V any] struct {
	lookup engine.Lookup
	// detail tells apart the questions about one reference, such as those for two platforms.
	detail string
	// fromRegistry asks the registry. It gets the look-up with the content of its pull Secrets filled in.
	fromRegistry func(withSecrets engine.Lookup) (answer V, succeeded bool)
}

// cacheKey returns the key of the answer that the credentials with a fingerprint get.
func (q question[V]) cacheKey(fingerprint string) string {
	return joinKey(fingerprint, q.lookup.Repository, q.lookup.Reference, q.detail)
}

// cachedOrAsk returns the answer to a question from answers. If it is not there, cachedOrAsk reads
// the object's pull Secrets, asks the registry, and stores the answer.
func cachedOrAsk[V any](ctx context.Context, c *objectCache, answers *memo.Expiring[string, V], q question[V]) V {
	needsFresh := q.lookup.Fresh && c.allowsFresh
	fingerprint, isKnown := c.fingerprints.Lookup(ctx, c.secretsKey(q.lookup))
	if isKnown && !needsFresh {
		if answer, ok := answers.Lookup(ctx, q.cacheKey(fingerprint)); ok {
			return answer
		}
	}

	// The pull Secrets are read again before a registry is asked, so one that has just been
	// created or corrected counts at once.
	secrets := c.loadPullSecrets(ctx, q.lookup)
	q.lookup.Secrets = secrets.configs
	answerKey := q.cacheKey(secrets.fingerprint())
	if needsFresh {
		answers.Forget(answerKey)
	}
	return getOrCompute(ctx, answers, answerKey, func() (V, time.Duration) {
		asked := time.Now()
		answer, succeeded := q.fromRegistry(q.lookup)
		if !succeeded {
			return answer, c.maxFailureAge
		}
		// The answer's age counts from the question, because the tag may have moved in between.
		return answer, c.maxAge - time.Since(asked)
	})
}

// secretsKey identifies the pull Secrets that a look-up of this object uses, by their names.
func (c *objectCache) secretsKey(lookup engine.Lookup) string {
	return joinKey(c.namespace, c.account, joinKey(lookup.SecretNames...))
}

// loadPullSecrets returns the pull Secrets for a look-up. The first time for this object, it reads
// them from the API server, and stores their fingerprint for later objects.
func (c *objectCache) loadPullSecrets(ctx context.Context, lookup engine.Lookup) pullSecrets {
	key := c.secretsKey(lookup)
	return c.loadedSecrets.Get(key, func() pullSecrets {
		current := readPullSecrets(ctx, c.api, c.namespace, c.account, lookup.SecretNames)
		// An Expiring has no method to set a value. Forget followed by Get replaces it.
		c.fingerprints.Forget(key)
		c.fingerprints.Get(ctx, key, func() (string, time.Duration) { return current.fingerprint(), c.maxAge })
		return current
	})
}

// getOrCompute is like values.Get, but always returns a value. Get fails if the caller has waited
// for another caller's value, and that was not shared or came too late. getOrCompute then computes
// a value without caching it.
func getOrCompute[V any](ctx context.Context, values *memo.Expiring[string, V], key string, compute func() (V, time.Duration)) V {
	value, ok := values.Get(ctx, key, compute)
	if !ok {
		value, _ = compute()
	}
	return value
}

// joinKey joins strings into a cache key that no other strings give. A struct would not do as the
// key, because it would not copy the strings. A string that comes from an object keeps the whole
// text of its request or list in memory.
func joinKey(parts ...string) string { return fmt.Sprintf("%q", parts) }
