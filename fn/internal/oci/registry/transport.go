package registry

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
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

// send puts a request on the network and follows its redirects. It reads the
// response into memory, so that a connection which breaks halfway is retried.
func (h *host) send(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("User-Agent", h.opts.UserAgent)
	if req.GetBody != nil {
		req.Body, _ = req.GetBody() // An earlier attempt may have read it.
	}
	resp, err := h.client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		if strings.HasPrefix(failed.Err.Error(), "failed to parse Location") { // This error has no type.
			return nil, h.invalid("a malformed redirect")
		} else if to, _ := url.Parse(failed.URL); to != nil && !sameOrigin(to, req.URL) {
			err = errors.Join(err, errRedirected)
		}
		return nil, err
	}
	defer resp.Body.Close()
	limit := int64(4 << 20) // what the OCI distribution specification asks clients to accept of a manifest
	if path.Base(path.Dir(req.URL.Path)) == "blobs" {
		limit = 16 << 20
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
	switch resp.ContentLength = max(resp.ContentLength, int64(len(body))); {
	case resp.StatusCode == http.StatusProxyAuthRequired:
		return nil, &proxyError{resp}
	case resp.StatusCode != http.StatusOK:
		body, err = nil, nil // The library would quote it.
	case resp.ContentLength > limit:
		return nil, h.invalid(fmt.Sprintf("a reply larger than %d MiB", limit>>20))
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, err
}

// checkRedirect keeps credentials with the first server. http.Client would pass them
// to subdomains and to other ports, and would repeat a POST with its refresh token.
func (h *host) checkRedirect(req *http.Request, via []*http.Request) error {
	from, to := via[len(via)-1].URL, req.URL
	if !sameOrigin(to, via[0].URL) {
		req.Header.Del("Authorization")
		req.Header.Del("Referer") // The previous URL may be a signed one.
		req.Body, req.GetBody, req.ContentLength = nil, nil, 0
	}
	// Private addresses are allowed, because self-hosted blob stores have them.
	ip, _ := netip.ParseAddr(to.Hostname())
	local := isLocal(ip) || isLoopback(to.Hostname())
	switch {
	case len(via) >= 10:
		return h.invalid("too many redirects")
	case !h.allows(to) || from.Scheme == "https" && to.Scheme != "https":
		return h.invalid("a redirect away from HTTPS")
	case local && to.Hostname() != from.Hostname() && !isLoopback(h.address.Hostname()):
		return h.invalid("a redirect to a loopback or link-local address")
	}
	return nil
}

func (h *host) newTransport() *http.Transport {
	variable := func(name string) string { return cmp.Or(h.opts.Getenv(name), h.opts.Getenv(strings.ToLower(name))) }
	proxies := httpproxy.Config{HTTPProxy: variable("HTTP_PROXY"), HTTPSProxy: variable("HTTPS_PROXY"), NoProxy: variable("NO_PROXY") + ",.localhost"}
	return &http.Transport{
		Proxy: func(req *http.Request) (*url.URL, error) { return proxies.ProxyFunc()(req.URL) },
		OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, resp *http.Response) error {
			if resp.StatusCode != http.StatusOK {
				return &proxyError{resp}
			}
			return nil
		},
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			// Go would pass *.localhost to DNS, and plain HTTP could then leave the machine.
			if name, port, _ := net.SplitHostPort(address); strings.HasSuffix(strings.ToLower(name), ".localhost") {
				address = net.JoinHostPort("localhost", port)
			}
			return h.opts.Dial(ctx, network, address)
		},
		TLSClientConfig:     h.loadCertificates(),
		TLSHandshakeTimeout: attemptTimeout,
		MaxConnsPerHost:     h.Concurrency,
		MaxIdleConnsPerHost: h.Concurrency,
		IdleConnTimeout:     90 * time.Second,
		ForceAttemptHTTP2:   true,
		// Without pings, the retries would go to the same dead connection.
		HTTP2: &http.HTTP2Config{SendPingTimeout: attemptTimeout / 3, PingTimeout: attemptTimeout / 2},
	}
}

// loadCertificates reads caBundle, and the host's folders in Docker's and Podman's
// certs.d. It skips a file that it cannot use, since often only root may read those in /etc.
func (h *host) loadCertificates() *tls.Config {
	config, authorities := &tls.Config{}, h.CABundle
	docker, xdg := configDirs(h.opts.Getenv)
	for _, base := range []string{docker, within(xdg, "docker"), within(xdg, "containers"), "/etc/docker", "/etc/containers"} {
		dir := within(base, "certs.d/"+h.Name)
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if file := filepath.Join(dir, entry.Name()); strings.HasSuffix(file, ".crt") {
				pem, _ := os.ReadFile(file)
				authorities += "\n" + string(pem)
			} else if stem, ok := strings.CutSuffix(file, ".cert"); ok {
				if pair, err := tls.LoadX509KeyPair(file, stem+".key"); err == nil {
					config.Certificates = append(config.Certificates, pair)
				}
			}
		}
	}
	if authorities != "" {
		system, _ := x509.SystemCertPool()
		config.RootCAs = cmp.Or(system, x509.NewCertPool())
		config.RootCAs.AppendCertsFromPEM([]byte(authorities))
	}
	return config
}

func withURL(req *http.Request, u *url.URL) *http.Request {
	req = req.Clone(req.Context())
	req.URL, req.Host = u, ""
	return req
}

func sameOrigin(a, b *url.URL) bool {
	implied := map[string]string{"http": "80", "https": "443"}[a.Scheme]
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && cmp.Or(a.Port(), implied) == cmp.Or(b.Port(), implied)
}

func mediaType(header http.Header) string {
	name, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(name))
}
