package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/engine"
)

// maxDigestAge is how long the webhook trusts an answer of a registry.
const maxDigestAge = time.Minute

// registries is what asks the registries.
type registries interface {
	engine.Resolver
	engine.Verifier
}

// cache holds the registries' answers, each under the login that got it. A digest
// that took a pull Secret to find is thus given only to those who have that login.
type cache struct {
	next registries
	// once says that no question is asked twice, even if it has failed or a look-up
	// asks for a fresh answer.
	once bool

	digests    *memo[engine.Answer]
	signatures *memo[[]error]
	// logins has the fingerprint of each workload's login, so that an answer from
	// the cache needs no request to the API server either.
	logins   *memo[string]
	accounts *memo[accountSecrets]
}

func newCache(next registries, maxAge time.Duration) *cache {
	return &cache{
		next:       next,
		digests:    newMemo[engine.Answer](maxAge),
		signatures: newMemo[[]error](maxAge),
		logins:     newMemo[string](maxAge),
		accounts:   newMemo[accountSecrets](maxAccountAge),
	}
}

// newPassCache returns the cache for one pass of the schedule.
func newPassCache(next registries) *cache {
	c := newCache(next, math.MaxInt64)
	c.once = true
	return c
}

// objectCache looks images up in the cache with the login of one object.
type objectCache struct {
	*cache
	api                reader
	namespace, account string
	// read keeps the object's images from each reading the same Secrets.
	read *memo[login]
}

func (c *cache) of(api reader, namespace, account string) objectCache {
	return objectCache{cache: c, api: api, namespace: namespace, account: account, read: newMemo[login](math.MaxInt64)}
}

// Resolve implements engine.Resolver.
func (s objectCache) Resolve(ctx context.Context, lookups []engine.Lookup) []engine.Answer {
	answers := make([]engine.Answer, len(lookups))
	var group sync.WaitGroup
	for i, lookup := range lookups {
		group.Go(func() { answers[i] = s.resolve(ctx, lookup) })
	}
	group.Wait()
	return answers
}

func (s objectCache) resolve(ctx context.Context, lookup engine.Lookup) engine.Answer {
	answer, login := ask(ctx, s, s.digests, lookup, lookup.Platform, func(lookup engine.Lookup) (engine.Answer, bool) {
		answer := s.next.Resolve(ctx, []engine.Lookup{lookup})[0]
		registryLookups.WithLabelValues(cmp.Or(string(answer.Reason), "Found")).Inc()
		return answer, answer.Err == nil
	})
	if answer.Err != nil {
		answer.Err = reword(answer, login)
	}
	return answer
}

// reword fits the registry client's message to the controller. The remedy after its
// last semicolon may be meant for the command line, such as `docker login`, and the
// time that ran out is mostly the webhook's rather than the policy's `timeout`.
func reword(answer engine.Answer, l login) error {
	parts := strings.Split(strings.Replace(answer.Err.Error(), "`timeout` ran out", "the time ran out", 1), "; ")
	last := max(len(parts)-1, 1)
	switch {
	case answer.Reason == report.Unauthorized:
		parts = append(append(parts[:last], l.problems...), "check its name, and name a pull Secret in the workload or its service account")
	case answer.Reason == report.RateLimited:
		parts = append(parts[:last], "try again later, give the workload a pull Secret for it, or lower its `concurrency` in the policy")
	case strings.Contains(parts[len(parts)-1], "`berth lock`"):
		parts = append(parts[:last], "check that the registry is up, and that the controller's pods can reach it")
	}
	return errors.New(strings.Join(parts, "; "))
}

// Signer implements engine.Verifier.
func (s objectCache) Signer(entry int) engine.Signer { return s.next.Signer(entry) }

// Verify implements engine.Verifier.
func (s objectCache) Verify(ctx context.Context, check engine.SignatureCheck) []error {
	failures, _ := ask(ctx, s, s.signatures, check.Lookup, fmt.Sprint(check.Tag, check.Entries), func(lookup engine.Lookup) ([]error, bool) {
		check.Lookup = lookup
		failures := s.next.Verify(ctx, check)
		return failures, errors.Join(failures...) == nil
	})
	return failures
}

// ask answers a look-up from a memo, or else from a registry. detail tells apart
// the questions about one reference.
//
// The pull Secrets are read again before a registry is asked, so one that has
// just been created or corrected counts at once.
func ask[V any](ctx context.Context, s objectCache, answers *memo[V], lookup engine.Lookup, detail string, fromRegistry func(engine.Lookup) (V, bool)) (V, login) {
	who, fresh := key(s.namespace, s.account, key(lookup.SecretNames...)), lookup.Fresh && !s.once
	if fingerprint, ok := s.logins.get(ctx, who); ok && !fresh {
		if answer, ok := answers.get(ctx, key(fingerprint, lookup.Repository, lookup.Reference, detail)); ok {
			return answer, login{}
		}
	}
	login := s.read.do(ctx, who, false, func() (login, bool) {
		login := readLogin(ctx, s.api, s.namespace, s.account, lookup.SecretNames)
		s.logins.do(ctx, who, true, func() (string, bool) { return login.fingerprint(), true })
		return login, true
	})
	lookup.Secrets = login.configs
	return answers.do(ctx, key(login.fingerprint(), lookup.Repository, lookup.Reference, detail), fresh, func() (V, bool) {
		answer, succeeded := fromRegistry(lookup)
		return answer, succeeded || s.once
	}), login
}

// key joins strings so that no other strings give the same.
func key(parts ...string) string { return fmt.Sprintf("%q", parts) }
