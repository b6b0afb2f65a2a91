// Package registry is berth's client for OCI registries. It looks up the digests of images,
// and reads the manifests and blobs of signatures and charts. It also downloads plain files,
// so that a chart repository gets the same TLS settings, proxies, limits and retries.
//
// A request for a repository goes through these steps, each of which calls the next:
//
//	repository.go    builds the request, and checks the response
//	authenticate.go  tries each source of credentials in turn
//	password.go      keeps a wrong password from being sent again and again
//	token.go         trades credentials for a token, which batch.go shares among repositories
//	retry.go         repeats a request that failed, at the pace that throttle.go allows
//	transport.go     sends the request, follows redirects, and reads the response into memory
//
// The last step limits the size of each body, and releases its connection. The steps above
// it can therefore read a body without a limit, and drop a response without closing it.
package registry

import (
	"context"
	"maps"
	"net"
	"os"
	"strings"
	"sync"
	"time"
)

// hostLifetime is how long a Client keeps a host's ping, certificates, tokens and refused logins.
const hostLifetime = 5 * time.Minute

// dialTimeout is long enough to ask a second name server if the first does not answer.
const dialTimeout = 7 * time.Second

// Host holds the settings for one registry.
type Host struct {
	Name        string // as dialled, with its port if it has one, or "docker.io" for Docker Hub
	CABundle    string // PEM certificates to trust besides the system's
	Insecure    bool   // allows plain HTTP, which loopback hosts are allowed anyway
	Concurrency int    // the most requests in flight; 48 by default
}

// Options configures a Client.
type Options struct {
	Hosts     []Host
	UserAgent string
	// Timeout is the time that the caller has for all its work. The Client does not enforce it. It
	// waits a quarter of it for a response from a host that has answered before, and at least 15 s.
	Timeout time.Duration
	// Guarded refuses loopback and link-local addresses, unless the host is one of Trusted. Dial must
	// then be nil, because the default dialer is what checks the addresses.
	Guarded bool
	// Trusted lists hosts in the form of Host.Name.
	Trusted []string
	// Progress, if not nil, is called after each distinct look-up. One Resolve never overlaps its calls.
	Progress func(done, total int)
	// Getenv and Dial replace os.Getenv and a net.Dialer, if they are not nil.
	Getenv func(name string) string
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)

	// isIsolated reports whether Dial can reach nothing but this machine. It is nil for a caller's Dial.
	isIsolated func() bool
}

// Client talks to registries. It is safe for concurrent use and may be kept for
// as long as the process runs. It never caches a digest.
type Client struct {
	opts Options

	mu    sync.Mutex
	hosts map[hostKey]*host
}

// New returns a Client. It opens and reads nothing until it is used.
func New(opts Options) *Client {
	if opts.Getenv == nil {
		opts.Getenv = os.Getenv
	}
	if opts.Dial == nil {
		dialer := &net.Dialer{Timeout: dialTimeout, ControlContext: refuseLocal}
		opts.Dial = dialer.DialContext
		opts.isIsolated = hasOnlyLoopback
	}
	return &Client{opts: opts, hosts: map[hostKey]*host{}}
}

// Close drops idle connections.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, h := range c.hosts {
		h.client.CloseIdleConnections()
	}
}

// Repository returns a reader for a repository. name and secrets are like the fields Repository
// and Secrets of a Request. Do not keep the result beyond one task: it holds on to the host's
// ping and certificates, even after the Client has replaced them.
func (c *Client) Repository(name string, secrets [][]byte) *Repository {
	hostname, path, _ := strings.Cut(name, "/")
	h := c.findOrAddHost(hostKey{name: canonicalHost(hostname)}, certificates{})
	return &Repository{host: h, path: path, secrets: secrets}
}

// findOrAddHost returns the Client's state for a host. It replaces state that is older than
// hostLifetime. fromFiles holds the certificates that the caller has read from key.files.
func (c *Client) findOrAddHost(key hostKey, fromFiles certificates) *host {
	c.mu.Lock()
	defer c.mu.Unlock()
	old := c.hosts[key]
	if old != nil && time.Since(old.created) < hostLifetime {
		return old
	}
	// Hosts that are no longer asked for are dropped, so that a long-running process does not grow.
	maps.DeleteFunc(c.hosts, func(_ hostKey, h *host) bool { return time.Since(h.created) > 2*hostLifetime })
	h := newHost(key, fromFiles, c.opts)
	if old != nil {
		h.throttle = old.throttle // A pause and the limit on concurrency still hold.
	}
	c.hosts[key] = h
	return h
}
