package registry

// This file describes requests that got no response, and decides for how long each is worth repeating.

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"syscall"
	"time"

	"berth.fn/berth/fn/internal/api/report"
)

const (
	networkRemedy  = "check the host's name and the network (`--network`, or `--allow-network` in kpt), or run `berth lock` where it is reachable"
	proxyRemedy    = "check the host's name, that the proxy allows and reaches it, and the login in HTTPS_PROXY, or list the host in NO_PROXY"
	insecureRemedy = "set `insecure: true` for it in `registries` to allow plain HTTP"
)

// How long to retry a host that has never answered.
const (
	briefRetry       = time.Second     // where waiting is unlikely to help
	serverStartRetry = 5 * time.Second // where the server may be starting
)

// networkError returns the error for a request that got no response. answered says whether the
// host has ever sent a response. If it has, the failure is probably an outage, and is retried for longer.
func (h *host) networkError(err error, options sendOptions, answered bool) *Error {
	server := h.serverName(options)
	noTLSRemedy := insecureRemedy
	if options.schemeFromURL {
		noTLSRemedy = "start its URL with http://"
	}
	if failedOperation(err) == "proxyconnect" {
		server = "the proxy for " + server
		noTLSRemedy = "start its address in HTTPS_PROXY with http://"
	} else if errors.Is(err, errRedirected) {
		server = "the server to which " + server + " redirects"
	}

	if e := h.tlsError(server, err, noTLSRemedy); e != nil {
		return e
	}
	var e *Error
	if refusal, ok := errors.AsType[*proxyError](err); ok {
		// The proxy was reached, so server is still the name of the host behind it.
		e = proxyRefusal(server, refusal)
	} else {
		e = h.connectionError(server, err)
	}
	if answered && !e.asksForPause() {
		e.retryFor = outageRetry
	}
	return e
}

// failedOperation returns the Op of the net.OpError in err, or "". net/http uses "proxyconnect" for
// a failure to reach the proxy, and crypto/tls uses "remote error" for an alert from the server.
func failedOperation(err error) string {
	if opErr, ok := errors.AsType[*net.OpError](err); ok {
		return opErr.Op
	}
	return ""
}

// tlsError describes a failed handshake, which no retry can mend. It returns nil for any other error.
func (h *host) tlsError(server string, err error, noTLSRemedy string) *Error {
	switch {
	case isA[x509.HostnameError](err):
		return errorf(report.Unreachable, "the certificate of %s is for another name", server).
			fix("use a name that the certificate lists")
	case isA[x509.CertificateInvalidError](err):
		return errorf(report.Unreachable, "the certificate of %s has expired or is not valid", server).
			fix("renew it, or check this machine's clock")
	case isA[*tls.CertificateVerificationError](err):
		return errorf(report.Unreachable, "the certificate of %s is not trusted", server).
			fix("give its authority's certificate as the `caBundle` of %s in `registries`", h.Name)
	case isPlainHTTP(err):
		return errorf(report.Unreachable, "%s does not speak HTTPS", server).fix("%s", noTLSRemedy)
	case failedOperation(err) == "remote error":
		return errorf(report.Unreachable, "%s rejected the TLS handshake", server).
			fix("check that it offers TLS 1.2 or later, and put any client certificate in ~/.docker/certs.d/%s as client.cert and client.key", h.Name)
	}
	return nil
}

// proxyRefusal returns the error for a request that the proxy answered itself.
func proxyRefusal(server string, refusal *proxyError) *Error {
	statusErr := retryableStatusError("the proxy for "+server, refusal.response)
	isRetryable := statusErr != nil
	if isRetryable && statusErr.asksForPause() {
		return statusErr
	}
	e := errorf(report.Unreachable, "cannot connect to %s: %v", server, refusal).fix(proxyRemedy)
	e.retryFor = briefRetry
	if isRetryable { // A server error is how a proxy says that it could not connect.
		e.retryFor = serverStartRetry
	}
	return e
}

// connectionError returns the error for a connection that could not be made or was lost.
func (h *host) connectionError(server string, err error) *Error {
	netErr, ok := errors.AsType[net.Error](err)
	e := &Error{Reason: report.Unreachable, Remedy: networkRemedy, Down: true, timedOut: ok && netErr.Timeout()}
	var detail string
	switch {
	case isA[*net.DNSError](err):
		detail = "the name cannot be resolved"
		e.retryFor = briefRetry
	case errors.Is(err, syscall.ENETUNREACH), errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.EADDRNOTAVAIL):
		detail = "there is no route to it"
		e.retryFor = briefRetry
	case errors.Is(err, syscall.ECONNREFUSED):
		detail = "the connection was refused"
		e.retryFor = serverStartRetry
		if h.opts.isIsolated != nil && h.opts.isIsolated() {
			e.retryFor = briefRetry // Without a network, waiting is unlikely to help.
		}
	case e.timedOut:
		detail = "it does not answer in time"
		e.retryFor = serverStartRetry
		e.Remedy = "raise `timeout`, " + networkRemedy
	default:
		detail = "the connection failed or was dropped"
		e.retryFor = outageRetry
	}
	e.cause = "cannot connect to " + server + ": " + detail
	return e
}

// hasOnlyLoopback reports whether loopback is the only interface that is up, as in a container
// without a network.
func hasOnlyLoopback() bool {
	interfaces, err := net.Interfaces()
	if err != nil {
		return false
	}
	for _, device := range interfaces {
		if device.Flags&net.FlagUp != 0 && device.Flags&net.FlagLoopback == 0 {
			return false
		}
	}
	return true
}
