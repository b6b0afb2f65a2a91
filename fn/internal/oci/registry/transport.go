package registry

// This file is the lowest layer of the client. It puts one request on the network, follows its
// redirects, and reads the response into memory. It knows nothing of logins or retries.

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
)

const (
	maxRedirects    = 10
	idleConnTimeout = 90 * time.Second
)

// errRedirected is joined to the error of a server that a redirect led to.
var errRedirected = errors.New("after a redirect")

// roundTripper makes a function an http.RoundTripper.
type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// proxyError is a response that a proxy gave in place of the server's.
type proxyError struct{ response *http.Response }

func (e *proxyError) Error() string {
	return fmt.Sprintf("the proxy did not let the connection through (status %d)", e.response.StatusCode)
}

// send makes one request and follows its redirects. It reads the body into memory, so that a
// connection which breaks halfway fails here, where it can be retried. A body larger than
// options.maxBytes is an error. A response with any status but 200 is returned without its body.
func (h *host) send(req *http.Request, options sendOptions) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("User-Agent", h.opts.UserAgent)
	if req.GetBody != nil {
		// An earlier attempt may have read the body. Only a token request has one. That is a form
		// in memory, so GetBody cannot fail.
		req.Body, _ = req.GetBody()
	}
	resp, err := h.client.Do(req)
	if err != nil {
		return nil, h.markRedirect(req, err)
	}
	defer resp.Body.Close()

	// One byte more than the limit is enough to tell that a body is too large. A read error matters
	// only if the body is used, so it is returned last.
	body, readErr := io.ReadAll(io.LimitReader(resp.Body, options.maxBytes+1))
	resp.ContentLength = max(resp.ContentLength, int64(len(body)))
	switch {
	case resp.StatusCode == http.StatusProxyAuthRequired:
		return nil, &proxyError{response: resp}
	case resp.StatusCode != http.StatusOK:
		resp.Body = http.NoBody // go-containerregistry would quote the body in its error.
		return resp, nil
	case resp.ContentLength > options.maxBytes:
		return nil, h.invalidResponse(fmt.Sprintf("a reply larger than %d MiB", options.maxBytes>>20))
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, readErr
}

// markRedirect takes an error of http.Client. It adds errRedirected if the error comes from another
// server than req's, and replaces the error for a malformed redirect. It returns any other unchanged.
func (h *host) markRedirect(req *http.Request, err error) error {
	failed, ok := errors.AsType[*url.Error](err)
	if !ok {
		return err
	}
	if strings.HasPrefix(failed.Err.Error(), "failed to parse Location") { // net/http gives this error no type.
		return h.invalidResponse("a malformed redirect")
	}
	last, parseErr := url.Parse(failed.URL)
	if parseErr == nil && !sameOrigin(last, req.URL) {
		return errors.Join(err, errRedirected)
	}
	return err
}

// checkRedirect is the http.Client's CheckRedirect. It refuses unsafe redirects, and removes the
// credentials from req if that goes to another origin than the first request. Left alone,
// http.Client would pass them to subdomains and other ports, and repeat a POST with its refresh token.
func (h *host) checkRedirect(req *http.Request, via []*http.Request) error {
	from, to := via[len(via)-1].URL, req.URL // via holds the earlier requests, so it is never empty.
	if !sameOrigin(to, via[0].URL) {
		req.Header.Del("Authorization")
		req.Header.Del("Referer") // The previous URL may be a signed one.
		req.Body = nil
		req.GetBody = nil
		req.ContentLength = 0
	}

	leavesHTTPS := from.Scheme == "https" && to.Scheme != "https"
	// Private addresses are allowed, because self-hosted blob stores have them.
	toLocal := isLocalLiteral(to.Hostname()) || isLoopback(to.Hostname())
	fromRemote := to.Hostname() != from.Hostname() && !isLoopback(h.address.Hostname())
	switch {
	case len(via) >= maxRedirects:
		return h.invalidResponse("too many redirects")
	case leavesHTTPS || !h.allowsScheme(to):
		return h.invalidResponse("a redirect away from HTTPS")
	case toLocal && fromRemote:
		return h.invalidResponse("a redirect to a loopback or link-local address")
	}
	return nil
}

func (h *host) newTransport(tlsConfig *tls.Config) *http.Transport {
	proxies := httpproxy.Config{
		HTTPProxy:  h.proxyVariable("HTTP_PROXY"),
		HTTPSProxy: h.proxyVariable("HTTPS_PROXY"),
		NoProxy:    h.proxyVariable("NO_PROXY") + ",.localhost",
	}
	proxyFor := proxies.ProxyFunc()
	return &http.Transport{
		Proxy: func(req *http.Request) (*url.URL, error) { return proxyFor(req.URL) },
		OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, resp *http.Response) error {
			if resp.StatusCode != http.StatusOK {
				return &proxyError{response: resp}
			}
			return nil
		},
		DialContext:         h.dial,
		TLSClientConfig:     tlsConfig,
		TLSHandshakeTimeout: attemptTimeout,
		MaxConnsPerHost:     h.Concurrency,
		MaxIdleConnsPerHost: h.Concurrency,
		IdleConnTimeout:     idleConnTimeout,
		ForceAttemptHTTP2:   true,
		// HTTP/2 pings detect a dead connection. Without them, every retry would use that connection again.
		HTTP2: &http.HTTP2Config{SendPingTimeout: attemptTimeout / 3, PingTimeout: attemptTimeout / 2},
	}
}

// proxyVariable reads an environment variable that may also be written in lower case.
func (h *host) proxyVariable(name string) string {
	value := h.opts.Getenv(name)
	if value == "" {
		return h.opts.Getenv(strings.ToLower(name))
	}
	return value
}

func (h *host) dial(ctx context.Context, network, address string) (net.Conn, error) {
	// Plain HTTP is allowed for *.localhost. Go would ask DNS for such a name, and the request could
	// then leave the machine.
	name, port, _ := net.SplitHostPort(address) // http.Transport always passes host:port.
	if strings.HasSuffix(strings.ToLower(name), ".localhost") {
		address = net.JoinHostPort("localhost", port)
	}
	return h.opts.Dial(ctx, network, address)
}

// withURL returns a copy of req for another URL.
func withURL(req *http.Request, u *url.URL) *http.Request {
	req = req.Clone(req.Context())
	req.URL = u
	req.Host = ""
	return req
}

// sameOrigin reports whether two URLs have the same scheme, host and port.
func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && portOf(a) == portOf(b)
}

func portOf(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "http":
		return "80"
	}
	return "443"
}

// mediaType returns the Content-Type in lower case, without parameters such as the charset.
func mediaType(header http.Header) string {
	name, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(name))
}
