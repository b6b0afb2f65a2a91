package registry

// The first request to a registry is GET /v2/, which is called a ping. It shows whether the
// registry speaks HTTPS, and its WWW-Authenticate header, the challenge, says how to log in.

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"syscall"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"berth.fn/berth/fn/internal/api/report"
)

// pingResult is what a ping tells about a host.
type pingResult struct {
	// scheme is "https" or "http".
	scheme string
	// challenge is nil if the registry asked for no login.
	challenge *transport.Challenge
	// blocked says that something other than a registry, such as a firewall, answered 403.
	blocked bool
}

// ping returns the result of the host's ping, and sends the ping if that is not cached.
func (h *host) ping(ctx context.Context) (pingResult, error) {
	return computeOnce(ctx, &h.pings, struct{}{}, hostLifetime, func() (pingResult, error) { return h.sendPing(ctx) })
}

func (h *host) sendPing(ctx context.Context) (pingResult, error) {
	var result pingResult
	if h.CABundle != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(h.CABundle)) {
		return result, errorf(report.Unreachable, "the `caBundle` of %s holds no certificate", h.Name).
			fix("give the authority's certificate in PEM form")
	}
	// go-containerregistry's Ping builds the request and judges the final status. The result is
	// taken from the response here, on its way to the library.
	send := func(req *http.Request) (*http.Response, error) {
		scheme, resp, err := h.tryBothSchemes(req)
		if err != nil {
			return nil, err
		}
		result = pingResult{scheme: scheme}
		// A challenge from the target of a redirect is ignored. Answering it would hand the
		// registry's credentials to another server.
		challenge := challengeOf(resp)
		if challenge != nil && sameOrigin(resp.Request.URL, h.url(scheme, req.URL)) {
			delete(challenge.Parameters, "scope") // A ping names no repository, so ghcr.io and others send a placeholder.
			result.challenge = challenge
		}
		if resp.StatusCode == http.StatusForbidden {
			isRegistry := resp.Header.Get("Docker-Distribution-Api-Version") != "" || mediaType(resp.Header) == "application/json"
			result.blocked = !isRegistry
			// The repositories may be accessible all the same. The library fails on a 403, but not on a 401.
			resp.StatusCode = http.StatusUnauthorized
		}
		return resp, nil
	}
	// The library gets an empty registry, and tryBothSchemes fills the host in. Given a private
	// address, the library would try plain HTTP.
	_, err := transport.Ping(ctx, name.Registry{}, h.withRetries(defaultSendOptions, send))
	return result, err
}

// tryBothSchemes sends req over HTTPS. If the host turns out to have no HTTPS and plain HTTP is
// allowed, it sends req again that way. A bad certificate shows that the host has HTTPS, so it
// never leads to plain HTTP.
func (h *host) tryBothSchemes(req *http.Request) (scheme string, resp *http.Response, err error) {
	resp, tlsErr := h.send(withURL(req, h.url("https", req.URL)), defaultSendOptions)
	speaksTLS := tlsErr == nil || isA[*tls.CertificateVerificationError](tlsErr) || isA[*Error](tlsErr)
	plain := h.url("http", req.URL)
	if speaksTLS || !h.allowsScheme(plain) {
		return "https", resp, tlsErr
	}

	resp, err = h.send(withURL(req, plain), defaultSendOptions)
	surelyNoTLS := isPlainHTTP(tlsErr) || errors.Is(tlsErr, syscall.ECONNREFUSED) || isA[*proxyError](tlsErr)
	// A TLS server answers plain HTTP with a 400, or hangs up.
	refusesPlain := err != nil || resp.StatusCode == http.StatusBadRequest
	if refusesPlain && !surelyNoTLS {
		return "https", nil, tlsErr
	}
	return "http", resp, err
}

// isPlainHTTP reports whether an HTTPS request was answered in plain HTTP.
func isPlainHTTP(err error) bool {
	return errors.Is(err, http.ErrSchemeMismatch) || isA[tls.RecordHeaderError](err)
}

// challengePart matches one part of a WWW-Authenticate header: a scheme such as Bearer, or a
// parameter such as realm="x" or realm=x. Its groups are the name, the whole assignment, the quoted
// value and the bare value.
var challengePart = regexp.MustCompile(`([\w-]+)(\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?`)

// unquote takes the backslashes out of a quoted value.
var unquote = strings.NewReplacer(`\\`, `\`, `\`, "").Replace

// challengeOf parses the WWW-Authenticate headers of a 401, such as
//
//	Basic realm="x", Bearer realm="https://auth.example.com/token",service="example.com"
//
// It prefers a Bearer challenge to a Basic one, because only Bearer allows anonymous access. It
// returns nil if there is neither, or if the status is not 401.
//
// go-containerregistry's parser is not used. It is internal, reads one challenge in each header,
// and stops at a value such as scope="".
func challengeOf(resp *http.Response) *transport.Challenge {
	if resp.StatusCode != http.StatusUnauthorized {
		return nil
	}
	var best *transport.Challenge
	// Parameters follow their scheme in the header. So best gets this map while it is still empty,
	// and the next parts fill it.
	parameters := map[string]string{}
	header := strings.Join(resp.Header.Values("WWW-Authenticate"), ",")
	for _, part := range challengePart.FindAllStringSubmatch(header, -1) {
		word := strings.ToLower(part[1])
		isParameter := part[2] != ""
		if isParameter {
			quoted, bare := part[3], part[4] // At least one of them is "".
			parameters[word] = unquote(quoted) + bare
			continue
		}
		parameters = map[string]string{}
		if word == "bearer" || (word == "basic" && best == nil) {
			best = &transport.Challenge{Scheme: word, Parameters: parameters, Insecure: resp.Request.URL.Scheme == "http"}
		}
	}
	return best
}

func isBearer(c *transport.Challenge) bool { return c != nil && c.Scheme == "bearer" }
