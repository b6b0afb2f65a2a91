package registry

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"golang.org/x/sync/semaphore"
)

const dockerHub, dockerHubAddress = "docker.io", "registry-1.docker.io"

// host is what the repositories of one registry share.
type host struct {
	Host
	address  url.URL // only its Host is set
	opts     Options
	created  time.Time
	client   *http.Client
	throttle *throttle

	pings     cache[struct{}, pingResult]
	tokens    cache[tokenKey, string]
	passwords cache[authn.AuthConfig, *passwordCheck]
	files     cache[struct{}, []authFile]
	helpers   cache[helperQuery, credential]
}

// pingResult is what GET /v2/ tells about a host.
type pingResult struct {
	scheme    string
	challenge *transport.Challenge // nil if the registry asked for nothing
	blocked   bool                 // whether something other than a registry answered 403
}

func newHost(name string, opts Options) *host {
	h := &host{address: url.URL{Host: name}, opts: opts, created: time.Now()}
	if i := slices.IndexFunc(opts.Hosts, func(h Host) bool { return canonicalHost(h.Name) == name }); i >= 0 {
		h.Host = opts.Hosts[i]
	}
	h.Name, h.Concurrency = name, cmp.Or(max(h.Concurrency, 0), 48)
	if name == dockerHub {
		h.address.Host = dockerHubAddress
	}
	h.pings.lifetime, h.tokens.lifetime, h.passwords.lifetime = hostLifetime, hostLifetime, hostLifetime
	h.files.lifetime, h.helpers.lifetime = time.Minute, time.Minute
	h.throttle = &throttle{slots: semaphore.NewWeighted(int64(h.Concurrency))}
	network := h.newTransport()
	h.client = &http.Client{Transport: network, CheckRedirect: h.checkRedirect}
	if opts.Guarded {
		h.client.Transport = guard{Transport: network, trusted: opts.Trusted}
	}
	return h
}

// ping asks the registry how to log in, once for all callers.
func (h *host) ping(ctx context.Context) (pingResult, error) {
	return h.pings.get(ctx, struct{}{}, nil, func() (result pingResult, err error) {
		if h.CABundle != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(h.CABundle)) {
			return result, errorf(Unreachable, "the `caBundle` of %s holds no certificate; give the authority's certificate in PEM form", h.Name)
		}
		// The library is not told the host, or it would try plain HTTP on private addresses.
		_, err = transport.Ping(ctx, name.Registry{}, h.retrying(h.Name, false, func(req *http.Request) (*http.Response, error) {
			scheme, resp, err := h.tryBothSchemes(req)
			if err != nil {
				return nil, err
			}
			result = pingResult{scheme: scheme}
			// The challenge of a redirect's target must not attract the registry's credentials.
			if c := challengeOf(resp); c != nil && sameOrigin(resp.Request.URL, h.url(scheme, req.URL)) {
				delete(c.Parameters, "scope") // It is a placeholder, on ghcr.io for one.
				result.challenge = c
			}
			if resp.StatusCode == http.StatusForbidden {
				result.blocked = resp.Header.Get("Docker-Distribution-Api-Version") == "" && mediaType(resp.Header) != "application/json"
				resp.StatusCode = http.StatusUnauthorized // Its repositories may let us in all the same.
			}
			return resp, nil
		}))
		return result, err
	})
}

// challengePart matches a scheme, or a parameter with a quoted or a bare value.
var challengePart = regexp.MustCompile(`([\w-]+)(\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?`)

// challengeOf returns a 401's Bearer challenge, which allows anonymous access, or else its Basic one, or nil.
// The library's parser is internal, reads one challenge in each header, and stops at a value such as scope="".
func challengeOf(resp *http.Response) (best *transport.Challenge) {
	parameters := map[string]string{}
	for _, part := range challengePart.FindAllStringSubmatch(strings.Join(resp.Header.Values("WWW-Authenticate"), ","), -1) {
		word := strings.ToLower(part[1])
		if part[2] != "" {
			parameters[word] = strings.NewReplacer(`\\`, `\`, `\`, "").Replace(part[3]) + part[4]
			continue
		}
		parameters = map[string]string{}
		if resp.StatusCode == http.StatusUnauthorized && (word == "bearer" || word == "basic" && best == nil) {
			best = &transport.Challenge{Scheme: word, Parameters: parameters, Insecure: resp.Request.URL.Scheme == "http"}
		}
	}
	return best
}

func isBearer(c *transport.Challenge) bool { return c != nil && c.Scheme == "bearer" }

// tryBothSchemes sends req over HTTPS, and then over plain HTTP if that is
// allowed and the host has no HTTPS. A bad certificate shows that it has.
func (h *host) tryBothSchemes(req *http.Request) (scheme string, resp *http.Response, err error) {
	resp, tlsErr := h.send(withURL(req, h.url("https", req.URL)))
	plain := h.url("http", req.URL)
	if tlsErr == nil || !h.allows(plain) || isA[*tls.CertificateVerificationError](tlsErr) || isA[*Error](tlsErr) {
		return "https", resp, tlsErr
	}
	resp, err = h.send(withURL(req, plain))
	// A TLS server answers plain HTTP with a 400, or hangs up.
	noTLS := isPlainHTTP(tlsErr) || errors.Is(tlsErr, syscall.ECONNREFUSED) || isA[*proxyError](tlsErr)
	if !noTLS && (err != nil || resp.StatusCode == http.StatusBadRequest) {
		return "https", nil, tlsErr
	}
	return "http", resp, err
}

func isPlainHTTP(err error) bool {
	return errors.Is(err, http.ErrSchemeMismatch) || isA[tls.RecordHeaderError](err)
}

// url returns the path and query of u on this host.
func (h *host) url(scheme string, u *url.URL) *url.URL {
	return &url.URL{Scheme: scheme, Host: h.address.Host, Path: u.Path, RawQuery: u.RawQuery}
}

// allows reports whether u's scheme may be used on this host's behalf.
func (h *host) allows(u *url.URL) bool {
	return u.Scheme == "https" || u.Scheme == "http" && (h.Insecure || isLoopback(u.Hostname()))
}

// canonicalHost gives each registry one spelling.
func canonicalHost(name string) string {
	if name = strings.ToLower(name); name == "index.docker.io" || name == dockerHubAddress {
		return dockerHub
	}
	return name
}

func isLoopback(hostname string) bool {
	ip, _ := netip.ParseAddr(hostname)
	return ip.IsLoopback() || strings.HasSuffix("."+strings.ToLower(hostname), ".localhost")
}
