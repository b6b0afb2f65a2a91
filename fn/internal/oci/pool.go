package oci

import (
	"fmt"
	"reflect"
	"strings"
	"sync"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/oci/registry"
	"berth.fn/berth/fn/internal/oci/signature"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Pool holds registry clients. Policies with the same registry settings share one client, and so
// share its connections, tokens and rate limits. The zero value is ready to use, and is safe for
// concurrent use.
type Pool struct {
	// Progress, if not nil, is told how each batch of look-ups goes.
	Progress func(done, total int)
	// Guarded is for a process that looks up other people's images. It dials a loopback or
	// link-local address only for a host that the policy's registries name.
	Guarded bool
	// Remember is for one run of a command. It makes the clients ask each question once. An image
	// then costs one look-up however often it is used, and gets the same digest everywhere. Failures
	// are remembered too, and nothing expires.
	Remember bool

	root   signature.PublicRoot
	memory memory

	mu      sync.Mutex
	clients []pooledClient
}

// pooledClient is a client with the options that a policy asked for.
type pooledClient struct {
	options registry.Options
	client  *registry.Client
}

// Load reads the policy in doc with config.Load, parses its keys and trusted roots, and returns its
// Client. It opens no connection. If there are any results, the Client must not be run.
func (p *Pool) Load(doc *resource.Resource, items []*resource.Resource) (*Client, report.Results) {
	policy, results := config.Load(doc, items)
	c := &Client{Policy: policy, registry: p.Registry(&policy.Spec)}
	if p.Remember {
		c.memory = &p.memory
	}
	for i, entry := range policy.Spec.Verify {
		signer, field := signerOf(entry)
		verifier, err := p.root.New(signer)
		path := fmt.Sprintf("spec.verify[%d]", i)
		// If config.Load has found fault with the entry already, a second result would add nothing.
		if err != nil && !results.Concern(path) {
			results.Errorf(report.InvalidConfig, policy.Place(path+"."+field), "%v", err)
		}
		c.verifiers = append(c.verifiers, verifier)
	}
	return c, results
}

// signerOf returns whose signature a verify entry demands, and the field that says so.
func signerOf(entry config.Verify) (signer signature.Signer, field string) {
	keyless := entry.Keyless
	if keyless == nil {
		return signature.Signer{PublicKey: entry.PublicKey}, "publicKey"
	}
	return signature.Signer{
		Issuer:           keyless.Issuer,
		Subject:          keyless.Subject,
		SubjectRegexp:    keyless.SubjectRegexp,
		SourceRepository: keyless.SourceRepository,
		TrustedRoot:      keyless.TrustedRoot,
	}, "keyless"
}

// Registry returns the client for a policy's registries and timeout.
func (p *Pool) Registry(spec *config.Spec) *registry.Client {
	options := p.optionsOf(spec)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, pooled := range p.clients {
		if reflect.DeepEqual(pooled.options, options) {
			return pooled.client
		}
	}
	// The stored options leave Progress out, because DeepEqual never finds two functions equal.
	withProgress := options
	withProgress.Progress = p.Progress
	client := registry.New(withProgress)
	p.clients = append(p.clients, pooledClient{options: options, client: client})
	return client
}

// optionsOf returns the client options for a policy. In a guarded pool, the hosts and the mirrors
// that the policy's registries name are trusted.
func (p *Pool) optionsOf(spec *config.Spec) registry.Options {
	options := registry.Options{UserAgent: "berth", Timeout: spec.Timeout.Duration, Guarded: p.Guarded}
	for _, r := range spec.Registries {
		host := registry.Host{Name: r.Host, CABundle: r.CABundle, Insecure: r.Insecure}
		if r.Concurrency != nil {
			host.Concurrency = int(*r.Concurrency)
		}
		options.Hosts = append(options.Hosts, host)
		if !p.Guarded {
			continue
		}
		options.Trusted = append(options.Trusted, r.Host)
		mirror, _, _ := strings.Cut(r.ResolveFrom, "/")
		if mirror != "" {
			options.Trusted = append(options.Trusted, mirror)
		}
	}
	return options
}

// Close drops idle connections.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, pooled := range p.clients {
		pooled.client.Close()
	}
}
