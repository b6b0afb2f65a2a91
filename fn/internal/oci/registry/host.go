package registry

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"

	"berth.fn/berth/fn/internal/memo"
)

const (
	dockerHub        = "docker.io"
	dockerHubAddress = "registry-1.docker.io"

	defaultConcurrency = 48
)

// hostKey identifies a host in a Client. For a registry, only name is set. A Download brings its
// own TLS settings, and must not share connections with requests that have others.
type hostKey struct {
	name      string
	allowHTTP bool
	files     CertificateFiles
}

// host holds what all the requests to one server share: its settings, its connections, its
// throttle, and the answers that are cached for it.
type host struct {
	Host
	// address is where requests go, which for Docker Hub differs from Name. Only its Host is set.
	address  url.URL
	opts     Options
	created  time.Time
	client   *http.Client
	throttle *throttle

	// These caches are read with computeOnce. One whose key is struct{} holds a single value.
	pings         memo.Expiring[struct{}, outcome[pingResult]]
	tokens        memo.Expiring[tokenKey, outcome[string]]
	passwords     memo.Expiring[authn.AuthConfig, outcome[*passwordCheck]]
	authFiles     memo.Expiring[struct{}, outcome[[]authFile]]
	helperAnswers memo.Expiring[credentialHelperQuery, outcome[credential]]
}

func newHost(key hostKey, fromFiles certificates, opts Options) *host {
	settings := opts.settingsOf(key.name)
	if key.allowHTTP {
		settings.Insecure = true
	}
	h := &host{
		Host:     settings,
		address:  url.URL{Host: key.name},
		opts:     opts,
		created:  time.Now(),
		throttle: newThrottle(settings.Concurrency),
	}
	if key.name == dockerHub {
		h.address.Host = dockerHubAddress
	}
	network := h.newTransport(h.loadTLSConfig(fromFiles))
	h.client = &http.Client{Transport: network, CheckRedirect: h.checkRedirect}
	if opts.Guarded {
		h.client.Transport = guard{Transport: network, trusted: opts.Trusted}
	}
	return h
}

// settingsOf returns the settings for a canonical name, with the defaults filled in.
func (o Options) settingsOf(name string) Host {
	var settings Host
	for _, candidate := range o.Hosts {
		if canonicalHost(candidate.Name) == name {
			settings = candidate
			break
		}
	}
	settings.Name = name
	if settings.Concurrency <= 0 {
		settings.Concurrency = defaultConcurrency
	}
	return settings
}

// url returns a URL on this host, with the path and the query of u.
func (h *host) url(scheme string, u *url.URL) *url.URL {
	return &url.URL{Scheme: scheme, Host: h.address.Host, Path: u.Path, RawQuery: u.RawQuery}
}

// allowsScheme reports whether a URL may be requested for this host. u may be on another server,
// such as a token service. Plain HTTP is allowed only if the host is insecure or u is on loopback.
func (h *host) allowsScheme(u *url.URL) bool {
	if u.Scheme == "http" {
		return h.Insecure || isLoopback(u.Hostname())
	}
	return u.Scheme == "https"
}

// canonicalHost returns a host's name in lower case, and docker.io for each of Docker Hub's names.
func canonicalHost(name string) string {
	name = strings.ToLower(name)
	if name == "index.docker.io" || name == dockerHubAddress {
		return dockerHub
	}
	return name
}

// isLoopback reports whether a host name is a loopback address, localhost, or below localhost.
func isLoopback(hostname string) bool {
	ip, err := netip.ParseAddr(hostname)
	if err == nil && ip.IsLoopback() {
		return true
	}
	name := strings.ToLower(hostname)
	return name == "localhost" || strings.HasSuffix(name, ".localhost")
}
