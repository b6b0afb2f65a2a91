// Package registry looks images up in container registries, and reads the
// manifests and blobs that hold their signatures.
//
// go-containerregistry makes the requests. They pass through the round trippers
// in login.go, token.go, retry.go and transport.go, in that order. The last reads
// each response into memory, so a body that is dropped holds no connection.
package registry

import (
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// hostLifetime is how long a Client keeps a host's ping, certificates, tokens and refused logins.
const hostLifetime = 5 * time.Minute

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
	// Timeout is the caller's time for all its work. One response may take a quarter of it, or 15 s if that is more.
	Timeout time.Duration
	// Guarded refuses loopback and link-local addresses, unless the host is one of Trusted,
	// which are written like Host.Name. It needs the default Dial.
	Guarded bool
	Trusted []string
	// Progress, if not nil, is called after each distinct look-up. One Resolve never overlaps its calls.
	Progress func(done, total int)
	// Getenv and Dial replace os.Getenv and a net.Dialer, if they are not nil.
	Getenv func(name string) string
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)

	isolated func() bool // if not nil, whether Dial can reach nothing but this machine
}

// Request asks for the digest of one image.
type Request struct {
	Repository string   // the normalised name of the place to dial, such as docker.io/library/nginx
	Reference  string   // a tag, or a digest to test that it exists
	Platform   string   // os/arch[/variant], to get that platform's manifest instead of an index
	Secrets    [][]byte // the .dockerconfigjson or .dockercfg of each pull Secret that the workload names
}

// Result answers a Request with a digest or an error.
type Result struct {
	Digest string
	Err    *Error
}

// Client talks to registries. It is safe for concurrent use and may be kept for
// as long as the process runs. It never caches a digest.
type Client struct {
	opts  Options
	mu    sync.Mutex
	hosts map[string]*host
}

// New returns a Client. It opens and reads nothing until it is used.
func New(opts Options) *Client {
	if opts.Getenv == nil {
		opts.Getenv = os.Getenv
	}
	if opts.Dial == nil {
		// The time-out leaves time to ask a second name server.
		opts.Dial = (&net.Dialer{Timeout: 7 * time.Second, ControlContext: refuseLocal}).DialContext
		opts.isolated = onlyLoopback
	}
	return &Client{opts: opts, hosts: map[string]*host{}}
}

// Close drops idle connections.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, h := range c.hosts {
		h.client.CloseIdleConnections()
	}
}

// Repository returns a repository, with name and secrets as in Request. Ask for a
// new one for each task, because it keeps what the Client knew about the host.
func (c *Client) Repository(name string, secrets [][]byte) *Repository {
	hostname, path, _ := strings.Cut(name, "/")
	hostname = canonicalHost(hostname)
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.hosts[hostname]; old == nil || time.Since(old.created) >= hostLifetime {
		maps.DeleteFunc(c.hosts, func(_ string, h *host) bool { return time.Since(h.created) > 2*hostLifetime })
		c.hosts[hostname] = newHost(hostname, c.opts)
		if old != nil {
			c.hosts[hostname].throttle = old.throttle // A pause and the limit on concurrency still hold.
		}
	}
	return &Repository{host: c.hosts[hostname], path: path, secrets: secrets}
}

// lookup is one distinct Request.
type lookup struct {
	Request
	repo   *Repository
	result Result
}

// Resolve returns a result for each request, in order. Equal requests share a
// look-up, and each host works at its own pace. When ctx ends, so does Resolve,
// with an error for each look-up that was not finished.
func (c *Client) Resolve(ctx context.Context, reqs []Request) []Result {
	distinct, byHost, lookups := map[string]*lookup{}, map[*host][]*lookup{}, make([]*lookup, len(reqs))
	for i, req := range reqs {
		key := fmt.Sprintf("%q", req)
		if distinct[key] == nil {
			l := &lookup{Request: req, repo: c.Repository(req.Repository, req.Secrets)}
			distinct[key], byHost[l.repo.host] = l, append(byHost[l.repo.host], l)
		}
		lookups[i] = distinct[key]
	}
	var mu sync.Mutex
	var hosts sync.WaitGroup
	done := 0
	for h, queue := range byHost {
		hosts.Go(func() {
			assignBatches(queue)
			var workers errgroup.Group
			workers.SetLimit(h.Concurrency)
			for _, l := range queue {
				workers.Go(func() error {
					l.result = l.repo.resolve(ctx, l.Reference, l.Platform)
					mu.Lock()
					defer mu.Unlock()
					if done++; c.opts.Progress != nil {
						c.opts.Progress(done, len(distinct))
					}
					return nil
				})
			}
			_ = workers.Wait() // Failures are results.
		})
	}
	hosts.Wait()
	results := make([]Result, len(reqs))
	for i, l := range lookups {
		results[i] = l.result
	}
	return results
}
