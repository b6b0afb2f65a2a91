package registry

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"syscall"
	"time"
)

// How long a service may keep failing before its requests give up.
const (
	offlinePatience  = time.Second      // there seems to be no network
	strangerPatience = 5 * time.Second  // it has never answered, but may be starting
	outagePatience   = 10 * time.Second // it is there, and in trouble
)

var errTunnel = errors.New("the proxy refused CONNECT")

// fault is a failed attempt, and how long it is worth trying again.
type fault struct {
	failure  *Error // what to report on giving up
	patience time.Duration
	slow     bool          // whether the attempt timed out
	asked    bool          // whether the reply had a Retry-After
	pause    time.Duration // what that said
}

func (f *fault) Error() string { return f.failure.Error() }

// statusFault returns the fault that a reply stands for, or nil if it is final.
func statusFault(s *service, rep *reply) *fault {
	f := &fault{patience: outagePatience}
	switch status := rep.status; {
	case status == http.StatusTooManyRequests:
		f.failure = &Error{
			Reason: RateLimited,
			cause:  s.name + " is limiting requests",
			remedy: "log in, lower its `concurrency`, raise `timeout`, or run `berth lock` so that rendering needs no look-ups",
		}
	case status == http.StatusRequestTimeout, status >= 500 && status != http.StatusNotImplemented:
		f.failure = &Error{
			Reason: Unreachable,
			cause:  s.name + " keeps answering with a server error",
			remedy: "try again later, or run `berth lock` once it is back so that rendering does not depend on it",
		}
	default:
		return nil
	}
	if f.pause, f.asked = retryAfter(rep.header); f.asked {
		f.patience = maxPause
	}
	return f
}

// networkFault classifies an attempt that got no reply.
func (h *host) networkFault(s *service, err error) *fault {
	if f := tlsFault(s, err); f != nil {
		return f
	}
	netErr, ok := errors.AsType[net.Error](err)
	f := &fault{patience: outagePatience, slow: ok && netErr.Timeout()}
	opErr, ok := errors.AsType[*net.OpError](err)
	proxied := ok && opErr.Op == "proxyconnect"

	detail, remedy, patience := "the connection failed or was dropped", networkRemedy, outagePatience
	switch {
	case isA[*net.DNSError](err):
		detail, patience = "the name cannot be resolved", offlinePatience
	case errors.Is(err, syscall.ENETUNREACH), errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.EADDRNOTAVAIL):
		detail, patience = "there is no route to it", offlinePatience
	case errors.Is(err, syscall.ECONNREFUSED):
		detail, patience = "the connection was refused", strangerPatience
		if h.system.isolated() {
			patience = offlinePatience
		}
	case errors.Is(err, errTunnel):
		detail, patience = "the proxy did not let the connection through", offlinePatience
		remedy = "check the user and password in HTTPS_PROXY, or list the host in NO_PROXY; " + remedy
	case f.slow:
		detail, patience = "it does not answer", strangerPatience
	}
	if !s.hasAnswered() {
		f.patience = patience
	}
	target := s.name
	if proxied {
		target = "the proxy for " + target
	}
	f.failure = &Error{Reason: Unreachable, cause: fmt.Sprintf("cannot connect to %s: %s", target, detail), remedy: remedy}
	return f
}

// tlsFault recognises the failures of TLS that no patience cures.
func tlsFault(s *service, err error) *fault {
	failure := &Error{Reason: Unreachable}
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	opErr, isOp := errors.AsType[*net.OpError](err)
	switch {
	case isA[x509.HostnameError](err):
		failure.cause = "the certificate of " + s.name + " is for another name"
		failure.remedy = "use a name that the certificate lists"
	case isInvalid && invalid.Reason == x509.Expired:
		failure.cause = "the certificate of " + s.name + " has expired or is not yet valid"
		failure.remedy = "renew it, or check this machine's clock"
	case isA[*tls.CertificateVerificationError](err):
		failure.cause = "the certificate of " + s.name + " is not trusted"
		failure.remedy = "give its authority's certificate as `caBundle` in `registries`"
	case isA[tls.RecordHeaderError](err):
		failure.cause = s.name + " does not speak HTTPS"
		failure.remedy = "set `insecure: true` for it in `registries` to allow plain HTTP"
	case isOp && opErr.Op == "remote error":
		failure.cause = s.name + " rejected the TLS handshake"
		failure.remedy = "check that it offers TLS 1.2 or later and needs no client certificate"
	default:
		return nil
	}
	return &fault{failure: failure}
}

// onlyLoopback reports whether the machine has no other interface up, as in a
// container without a network.
func onlyLoopback() bool {
	interfaces, err := net.Interfaces()
	return err == nil && !slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0
	})
}
