package registry

// All the requests to one host share a throttle, which does three things:
//
//   - It limits how many requests are in flight.
//   - When the host asks for a pause, as with a 429, it holds back every request.
//   - When one request has run out of retries, it gives the others fewer. A dead host thus costs
//     one wait, however many images it has.

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// coolDown is how long the other requests get fewer attempts after one has run out of retries.
	coolDown = 15 * time.Second
	// attemptsInCoolDown is how many attempts they get then, if some requests still succeed.
	attemptsInCoolDown = 3
	// maxPause is the longest Retry-After to wait for. It is all the time that kpt gives a function.
	maxPause = 5 * time.Minute
	// slowDownPeriod is how long the concurrency stays lowered after the last pause.
	slowDownPeriod = time.Minute
	// minConcurrency is the lowest that pauses can bring the concurrency.
	minConcurrency = 4
)

// throttle paces the requests to one host. It is safe for concurrent use.
type throttle struct {
	concurrency int
	slots       *semaphore.Weighted

	mu     sync.Mutex
	health health
}

// health is what the requests to a host have found out so far.
type health struct {
	// answered says that the host has sent a response at some time.
	answered bool
	// failures counts all failed attempts, and is never reset.
	failures int
	// gaveUp is when a request last ran out of retries.
	gaveUp time.Time
	// weight is how many slots a request takes. The semaphore cannot be resized, so the
	// concurrency is halved by doubling the weight.
	weight int64
	// pause is the latest pause, which may be over.
	pause  pause
	recent recentFailures
}

// pause is a time in which no request is sent to the host.
type pause struct {
	end      time.Time
	cause    *Error
	failFast bool // whether requests fail with cause instead of waiting for the end
}

// recentFailures is what has gone wrong since a request last succeeded.
type recentFailures struct {
	// latest is nil if nothing has gone wrong.
	latest *Error
	// down says that a request has run out of retries.
	down bool
	// timedOutURL is the URL of the last request that timed out.
	timedOutURL string
	// hangs says that the time-outs are the fault of the whole host, and not of one image. Either
	// two different URLs have timed out, or the host has never answered.
	hangs bool
	// pausedSince is when the present series of pauses began.
	pausedSince time.Time
}

func newThrottle(concurrency int) *throttle {
	return &throttle{concurrency: concurrency, slots: semaphore.NewWeighted(int64(concurrency))}
}

// snapshot returns a copy of the host's health.
func (t *throttle) snapshot() health {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.health
}

// acquire waits for a slot and for the end of any pause, and returns the function that frees
// the slot. It fails at once if the pause would outlast ctx.
func (t *throttle) acquire(ctx context.Context) (release func(), err error) {
	// Each further round follows a pause. Once ctx has ended, Acquire fails and so ends the loop.
	for {
		weight := t.refreshWeight()
		if err := t.slots.Acquire(ctx, weight); err != nil {
			return nil, err
		}
		paused := t.snapshot().pause
		if !time.Now().Before(paused.end) {
			return func() { t.slots.Release(weight) }, nil
		}

		t.slots.Release(weight)
		if paused.failFast {
			return nil, paused.cause
		}
		if deadline, ok := ctx.Deadline(); ok && paused.end.After(deadline) {
			// computeOnce does not cache a DeadlineExceeded, so callers with more time do not get this failure.
			return nil, errors.Join(paused.cause, context.DeadlineExceeded)
		}
		select {
		case <-time.After(time.Until(paused.end)):
		case <-ctx.Done():
		}
	}
}

// refreshWeight restores the full concurrency if the last pause is long enough ago. It returns how
// many slots a request takes.
func (t *throttle) refreshWeight() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.health.pause.end) > slowDownPeriod {
		t.health.weight = 1
	}
	return t.health.weight
}

// noteAnswer records that the host has sent a response of any kind.
func (t *throttle) noteAnswer() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.health.answered = true
}

// noteSuccess records that the host works.
func (t *throttle) noteSuccess() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.health.recent = recentFailures{}
}

// notePause records a failure that asks for a pause, and holds all requests back for that long.
// If the pause is too long, or the pauses have gone on for too long, it makes them fail instead.
// Each new pause halves the concurrency, so that the burst which caused it is not repeated.
func (t *throttle) notePause(failure *Error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := &t.health
	h.countFailure(failure)

	sinceLastPause := time.Since(h.pause.end)
	// A failure that arrives during a pause is from a request that was in flight already.
	isNewPause := sinceLastPause >= 0
	if isNewPause {
		maxWeight := int64(t.concurrency / minConcurrency)
		h.weight = max(1, min(2*h.weight, maxWeight))
	}
	if h.recent.pausedSince.IsZero() || sinceLastPause > coolDown {
		h.recent.pausedSince = time.Now()
	}
	if failure.pause > maxPause || time.Since(h.recent.pausedSince) >= failure.retryFor {
		h.failAll(failure)
		return
	}
	end := time.Now().Add(failure.pause)
	if end.After(h.pause.end) {
		h.pause = pause{end: end, cause: failure}
	}
}

// noteFailureAndDecide records a failure that asks for no pause, and decides whether to repeat
// the request. Normally a request is repeated until failure.retryFor has passed. For coolDown after
// any request has given up, the limits are tighter:
//
//   - If a request has succeeded since then, each gets attemptsInCoolDown attempts.
//   - If none has, each gets one attempt.
//   - If the whole host hangs, requests fail without being sent.
func (t *throttle) noteFailureAndDecide(failure *Error, request failureStreak) (retry bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := &t.health
	h.countFailure(failure)

	if failure.timedOut {
		anotherTimedOut := h.recent.timedOutURL != "" && h.recent.timedOutURL != request.url
		if anotherTimedOut || !h.answered {
			h.recent.hangs = true
		}
		h.recent.timedOutURL = request.url
	}

	hasTimeLeft := time.Since(request.since) < failure.retryFor
	anotherGaveUp := time.Since(h.gaveUp) < coolDown
	hasAttemptsLeft := !anotherGaveUp || (!h.recent.down && request.attempts < attemptsInCoolDown)
	if hasTimeLeft && hasAttemptsLeft {
		return true
	}
	h.gaveUp = time.Now()
	h.recent.down = true
	if h.recent.hangs {
		h.failAll(failure)
	}
	return false
}

func (h *health) countFailure(failure *Error) {
	h.failures++
	h.recent.latest = failure
}

// failAll makes every request fail without being sent, for the time of coolDown.
func (h *health) failAll(cause *Error) {
	h.pause = pause{end: time.Now().Add(coolDown), cause: cause, failFast: true}
}
