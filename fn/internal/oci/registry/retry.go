package registry

// This file repeats a request that has failed. Each failure is an *Error that says how long it is
// worth retrying. The host's throttle has the last word, because it knows how the other requests
// to the host are faring.

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"berth.fn/berth/fn/internal/api/report"
)

const (
	// attemptTimeout is how long one attempt waits for its response, unless host.attempt extends that.
	attemptTimeout = 15 * time.Second
	// outageRetry is how long to retry a server that exists but is failing.
	outageRetry = 10 * time.Second
)

// failureStreak counts the failed attempts of one request, since it began or was last told to pause.
type failureStreak struct {
	url      string
	attempts int
	since    time.Time
}

// sendWithRetries is send, repeated until the response is final or it is time to give up.
func (h *host) sendWithRetries(req *http.Request, options sendOptions) (*http.Response, error) {
	send := func(req *http.Request) (*http.Response, error) { return h.send(req, options) }
	return h.withRetries(options, send)(req)
}

// withRetries wraps send, so that each attempt waits for the throttle and a failed one is repeated.
func (h *host) withRetries(options sendOptions, send roundTripper) roundTripper {
	return func(req *http.Request) (*http.Response, error) {
		ctx := req.Context()
		failures := &failureStreak{url: req.URL.String(), since: time.Now()}
		try := func() (*http.Response, error) {
			release, err := h.throttle.acquire(ctx)
			if err != nil {
				return nil, backoff.Permanent(err)
			}
			defer release()
			resp, failure := h.attempt(req, options, send)
			if failure == nil {
				return resp, nil
			}
			if ctx.Err() != nil {
				return nil, backoff.Permanent(ctx.Err())
			}
			return nil, h.handleFailure(failure, failures, options)
		}
		delays := &backoff.ExponentialBackOff{
			InitialInterval:     150 * time.Millisecond,
			MaxInterval:         1500 * time.Millisecond,
			Multiplier:          2,
			RandomizationFactor: 1.0 / 3,
		}
		// The library's own time limit is turned off, because handleFailure decides when to give up.
		return backoff.Retry(ctx, try, backoff.WithMaxElapsedTime(0), backoff.WithBackOff(delays))
	}
}

// handleFailure records a failed attempt in failures and in the throttle. Its result tells
// backoff.Retry what to do: a Permanent error ends the retries, and any other leads to another attempt.
func (h *host) handleFailure(failure *Error, failures *failureStreak, options sendOptions) error {
	if failure.Reason == report.InvalidResponse {
		return backoff.Permanent(failure)
	}
	if failure.asksForPause() {
		h.throttle.notePause(failure)
		failures.attempts = 0
		// The throttle does the waiting. The delay is not zero because timers that are
		// already due crash the race detector under synctest (go.dev/issue/78156).
		return &backoff.RetryAfterError{Duration: time.Nanosecond}
	}
	failures.attempts++
	if failures.attempts == 1 && h.throttle.snapshot().answered {
		// An attempt that times out can use up all the time for retries. If the host has answered
		// before, that time starts only now, so that the request gets a second attempt.
		failures.since = time.Now()
	}
	retry := h.throttle.noteFailureAndDecide(failure, *failures)
	if !retry || options.retryOnlyAfterPause {
		return backoff.Permanent(failure)
	}
	return failure
}

// attempt sends req once. It returns a response that is final, or else the failure. If the host
// responds at all, attempt records that in the throttle.
func (h *host) attempt(req *http.Request, options sendOptions, send roundTripper) (*http.Response, *Error) {
	answered := h.throttle.snapshot().answered
	if !options.noAttemptTimeout {
		timeout := attemptTimeout
		if answered {
			timeout = max(timeout, h.opts.Timeout/4) // A pull-through cache may have to fetch the image first.
		}
		ctx, cancel := context.WithTimeout(req.Context(), timeout)
		defer cancel() // The response outlives this context, because its body is in memory.
		req = req.WithContext(ctx)
	}

	resp, err := send(req)
	if failure, ok := errors.AsType[*Error](err); ok {
		return nil, failure
	}
	if err != nil {
		return nil, h.networkError(err, options, answered)
	}

	h.throttle.noteAnswer()
	failure := retryableStatusError(h.serverName(options), resp)
	if failure == nil {
		// A 401 or a token may come from a front end whose back end is down, so neither shows that the host works.
		if resp.StatusCode != http.StatusUnauthorized && !options.toTokenService {
			h.throttle.noteSuccess()
		}
		return resp, nil
	}
	// Some registries answer every HEAD with a 500. That is not retried, so that the caller can go on with GET.
	headFailed := req.Method == http.MethodHead && resp.StatusCode == http.StatusInternalServerError
	if headFailed && !failure.asksForPause() {
		return resp, nil
	}
	return nil, failure
}
