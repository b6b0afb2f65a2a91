package registry

import (
	"context"
	"errors"
	"time"

	"berth.fn/berth/fn/internal/memo"
)

// failureLifetime is how long a failure is cached. That is just long enough for the callers that
// were waiting for it, which would otherwise each repeat the request.
const failureLifetime = 2 * time.Second

// outcome is the pair of results of a computation, in a form that a cache can hold.
type outcome[V any] struct {
	value V
	err   error
}

// computeOnce returns the key's value from the cache, or else computes it and keeps it for
// lifetime. Callers that come during the computation wait for it.
//
// A failure that is due to the computing caller's context is not shared, since the other callers
// may have more time. One of them then takes over, so a key never has two computations at once.
func computeOnce[K comparable, V any](ctx context.Context, cache *memo.Expiring[K, outcome[V]], key K, lifetime time.Duration, compute func() (V, error)) (V, error) {
	// Get fails if this caller has waited for a result that was not shared. It then tries again.
	for ctx.Err() == nil {
		result, ok := cache.Get(ctx, key, func() (outcome[V], time.Duration) {
			value, err := compute()
			switch {
			case ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded):
				return outcome[V]{value: value, err: errors.Join(err, ctx.Err())}, memo.NotShared
			case err != nil:
				return outcome[V]{value: value, err: err}, failureLifetime
			}
			return outcome[V]{value: value}, lifetime
		})
		if ok {
			return result.value, result.err
		}
	}
	var none V
	return none, ctx.Err()
}

// forgetIfUnchanged drops the key's value from the cache if it is still the given one. Another
// caller may already have replaced the value, and the replacement must stay.
func forgetIfUnchanged[K, V comparable](cache *memo.Expiring[K, outcome[V]], key K, value V) {
	cache.ForgetIf(key, func(kept outcome[V]) bool { return kept.err == nil && kept.value == value })
}
