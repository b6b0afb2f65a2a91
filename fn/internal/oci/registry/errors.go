package registry

// Inside this package a failure is an *Error, which errorf or one of the constructors below makes.
// Errors of other types, such as those of a context or of go-containerregistry, may travel up as
// well. Before an error leaves the package, host.asError turns it into an *Error.

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/problem"
)

// Error is a failure to get something from a registry. Its text is one line, and does not name
// the image. It never quotes a server, a credential helper or the network stack: kpt writes
// messages into the Kptfile, so they must be the same on every run and hold no secret.
type Error struct {
	// Reason is one of these:
	//
	//	NotFound         no such tag, digest, blob or platform
	//	Unauthorized     every source of credentials was refused
	//	RateLimited      the registry limits requests for longer than there is time
	//	Unreachable      no connection, a lasting server error, or no time left
	//	InvalidResponse  the response was refused
	Reason report.Reason
	// Remedy is meant for a command or a function that looks up an image. Any other caller can
	// choose its own by the Reason and the fields below.
	Remedy string
	// Down says that the server is out of reach or failing, and that no setting is known to be at fault.
	Down bool
	// TimeRanOut says that the caller's deadline passed.
	TimeRanOut bool
	// Status is the HTTP status, if the failure is that the status was unexpected.
	Status int

	cause string
	// waitingFor is the host's name, if the time ran out and nothing else went wrong. There is then no cause.
	waitingFor string

	// The remaining fields tell the client what to do next.

	// retryFor is how long the request is worth repeating. It is 0 for a failure that is final.
	retryFor time.Duration
	// pause is how long to hold back all requests to the host, as after a 429.
	pause time.Duration
	// timedOut says that one attempt took too long, whether or not the caller has time left.
	timedOut bool
	// tryGet says that a GET may work where a HEAD has failed with this error.
	tryGet bool
}

// PolicyTimeout is what messages call the deadline that the policy sets.
const PolicyTimeout = "`timeout`"

// Cause says what went wrong, without the remedy. If the caller's deadline has passed, the text
// calls it by the given name, such as PolicyTimeout.
func (e *Error) Cause(deadline string) string {
	switch {
	case !e.TimeRanOut:
		return e.cause
	case e.waitingFor != "":
		return deadline + " ran out while waiting for " + e.waitingFor
	}
	return deadline + " ran out: " + e.cause
}

func (e *Error) Error() string { return e.Cause(PolicyTimeout) + ": " + e.Remedy }

// Problem returns the error in the form that results take. errors.As leads from there back to e.
func (e *Error) Problem() *problem.Error {
	p := problem.Errorf("%w", e)
	p.Cause = e.Cause(PolicyTimeout)
	p.Remedy = e.Remedy
	return p
}

// asksForPause reports whether the server has told the client to wait, as with Retry-After.
func (e *Error) asksForPause() bool { return e.pause > 0 }

// errorf returns an Error with a reason and a cause. Call fix on it to add the remedy.
func errorf(reason report.Reason, format string, args ...any) *Error {
	return &Error{Reason: reason, cause: fmt.Sprintf(format, args...)}
}

// fix sets the remedy and returns e. It changes e, so it is only for an error that has just been made.
func (e *Error) fix(format string, args ...any) *Error {
	e.Remedy = fmt.Sprintf(format, args...)
	return e
}

// invalidResponse returns the error for a response that is refused. what completes the sentence
// "HOST sent ...", as in "a malformed digest".
func (h *host) invalidResponse(what string) *Error {
	return errorf(report.InvalidResponse, "%s sent %s", h.Name, what).
		fix("check that it is a registry and that no proxy alters its replies")
}

// schema1Manifest returns the error for a manifest in Docker's obsolete format.
func (h *host) schema1Manifest() *Error {
	return errorf(report.InvalidResponse, "%s sent a schema 1 manifest, which current runtimes cannot pull", h.Name).
		fix("use a newer image, or push this one again with a current tool")
}

// blockedByProxy returns the error for a 403 that does not seem to come from the server itself.
func blockedByProxy(server string) *Error {
	return errorf(report.Unreachable, "a proxy or firewall refuses requests to %s (status 403)", server).fix(proxyRemedy)
}

// unexpectedStatus returns the error for a final status that has no error of its own.
func (h *host) unexpectedStatus(status int) *Error {
	e := errorf(report.InvalidResponse, "%s sent the unexpected status %d", h.Name, status).
		fix("check that it is a registry, and pull the image with `docker` or `crane` to read the reason, such as a quota")
	e.Status = status
	e.tryGet = true
	return e
}

// notFound returns the error for a 404. urlPath is such as /v2/app/manifests/v1 or
// /v2/app/blobs/sha256:HEX. notes is appended to the cause, and says what went wrong with credentials.
func (h *host) notFound(urlPath, notes string) *Error {
	if path.Base(path.Dir(urlPath)) == "blobs" {
		return errorf(report.NotFound, "%s lacks a blob that a manifest refers to", h.Name).fix("push the image or its signature again")
	}
	what := "tag"
	if strings.Contains(urlPath, ":") {
		what = "digest"
	}
	e := errorf(report.NotFound, "%s has no such %s%s", h.Name, what, notes).
		fix("check the image's name and %s, and that it has been pushed", what)
	e.tryGet = true
	return e
}

// isNotFound reports whether err says that a tag, a digest or a blob does not exist.
func isNotFound(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Reason == report.NotFound
}

// asError turns any error of a request into an *Error. ctx is the request's context.
func (h *host) asError(ctx context.Context, err error) *Error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure
	}
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		return h.unexpectedStatus(refusal.StatusCode)
	}
	if ctx.Err() == nil {
		// Failures of the network are an *Error already, so this one comes from parsing a response.
		return h.invalidResponse("a malformed response")
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return errorf(report.Unreachable, "the look-up was interrupted").fix("run it again")
	}
	// The deadline has passed. Most look-ups were only waiting for their turn then, so the host's
	// latest failure is the best explanation.
	latest := h.throttle.snapshot().recent.latest
	if latest != nil {
		return &Error{Reason: latest.Reason, Remedy: latest.Remedy, Down: latest.Down, TimeRanOut: true, cause: latest.cause}
	}
	return &Error{Reason: report.Unreachable, Remedy: "raise it, " + networkRemedy, Down: true, TimeRanOut: true, waitingFor: h.Name}
}

// retryableStatusError returns the error for a response that is worth a retry: a 408, a 429, or
// a 5xx other than 501. It returns nil for any other response.
func retryableStatusError(server string, resp *http.Response) *Error {
	status := resp.StatusCode
	isRateLimit := status == http.StatusTooManyRequests
	isServerError := status >= 500 && status != http.StatusNotImplemented
	if !isRateLimit && !isServerError && status != http.StatusRequestTimeout {
		return nil
	}

	pause, asksForPause := retryAfter(resp.Header)
	retryFor := outageRetry
	remedy := "try again later"
	if asksForPause && pause <= maxPause {
		retryFor = maxPause
		remedy = "raise `timeout`"
	}
	remedy += ", or run `berth lock` at a better time so that rendering needs no look-ups"

	var e *Error
	if isRateLimit {
		e = errorf(report.RateLimited, "%s is limiting requests", server).fix("log in, lower its `concurrency`, %s", remedy)
	} else {
		e = errorf(report.Unreachable, "%s keeps answering with a server error", server).fix("%s", remedy)
		e.Down = true
	}
	e.retryFor = retryFor
	if isRateLimit || asksForPause {
		e.pause = max(pause, time.Second) // Registries count requests by the second.
	} else {
		e.tryGet = true
	}
	return e
}

// retryAfter returns the pause that a response asks for, in seconds or as a date by the server's clock.
func retryAfter(header http.Header) (pause time.Duration, asked bool) {
	seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32)
	if err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	end, err := http.ParseTime(header.Get("Retry-After"))
	if err != nil {
		return 0, false
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return end.Sub(now), true
}

// isA reports whether err is, or wraps, an error of type E.
func isA[E error](err error) bool {
	var target E
	return errors.As(err, &target)
}
