// Package oci connects a policy to the registries. It is the resolver and the
// verifier that the engine is given outside of tests.
package oci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/engine"
	"berth.fn/berth/fn/internal/oci/registry"
	"berth.fn/berth/fn/internal/oci/signature"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Pool holds registry clients. Policies that configure their registries alike
// share one, and with it connections, tokens and rate limits. The zero value is
// ready to use, and is safe for concurrent use.
type Pool struct {
	// Progress, if not nil, is told how each batch of look-ups goes.
	Progress func(done, total int)
	// Guarded is for a process that looks up other people's images. It dials a loopback or
	// link-local address only for a host that the policy's registries name.
	Guarded bool

	root signature.PublicRoot

	mu      sync.Mutex
	options []registry.Options
	clients []*registry.Client
}

// Client is the engine.Resolver and the engine.Verifier of one policy.
type Client struct {
	Policy *config.WorkloadPolicy

	registry *registry.Client
	// verifiers has an entry for each of the policy's verify entries.
	verifiers []*signature.Verifier
}

// Load is config.Load, and also reads the policy's keys and trust roots. It opens
// no connection. Where there are results, the policy must not be run.
func (p *Pool) Load(doc *resource.Resource, items []*resource.Resource) (*Client, report.Results) {
	policy, results := config.Load(doc, items)
	c := &Client{Policy: policy, registry: p.client(&policy.Spec)}
	for i, v := range policy.Spec.Verify {
		signer, field := signature.Signer{PublicKey: v.PublicKey}, "publicKey"
		if k := v.Keyless; k != nil {
			signer, field = signature.Signer{Issuer: k.Issuer, Subject: k.Subject, SubjectRegexp: k.SubjectRegexp, SourceRepository: k.SourceRepository, TrustedRoot: k.TrustedRoot}, "keyless"
		}
		verifier, err := p.root.New(signer)
		if entry := fmt.Sprintf("spec.verify[%d]", i); err != nil && !results.Concern(entry) {
			results.Errorf(report.InvalidConfig, policy.Place(entry+"."+field), "%v", err)
		}
		c.verifiers = append(c.verifiers, verifier)
	}
	return c, results
}

func (p *Pool) client(spec *config.Spec) *registry.Client {
	options := registry.Options{UserAgent: "berth", Timeout: spec.Timeout.Duration, Guarded: p.Guarded}
	for _, r := range spec.Registries {
		host := registry.Host{Name: r.Host, CABundle: r.CABundle, Insecure: r.Insecure}
		if r.Concurrency != nil {
			host.Concurrency = int(*r.Concurrency)
		}
		options.Hosts = append(options.Hosts, host)
		if p.Guarded {
			mirror, _, _ := strings.Cut(r.ResolveFrom, "/")
			options.Trusted = append(options.Trusted, r.Host, cmp.Or(mirror, r.Host))
		}
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.options, func(o registry.Options) bool { return reflect.DeepEqual(o, options) }); i >= 0 {
		return p.clients[i]
	}
	p.options = append(p.options, options)
	options.Progress = p.Progress
	p.clients = append(p.clients, registry.New(options))
	return p.clients[len(p.clients)-1]
}

// Close drops idle connections.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, client := range p.clients {
		client.Close()
	}
}

// Resolve implements engine.Resolver. It asks the registry every time.
func (c *Client) Resolve(ctx context.Context, lookups []engine.Lookup) []engine.Answer {
	requests := make([]registry.Request, len(lookups))
	for i, l := range lookups {
		requests[i] = registry.Request{Repository: l.Repository, Reference: l.Reference, Platform: l.Platform, Secrets: l.Secrets}
	}
	answers := make([]engine.Answer, len(lookups))
	for i, result := range c.registry.Resolve(ctx, requests) {
		if answers[i].Digest = result.Digest; result.Err != nil {
			answers[i].Reason, answers[i].Err = report.Reason(result.Err.Reason), result.Err
		}
	}
	return answers
}

// Signer implements engine.Verifier.
func (c *Client) Signer(entry int) engine.Signer {
	return engine.Signer{ID: c.verifiers[entry].ID(), Name: c.verifiers[entry].String()}
}

// Verify implements engine.Verifier.
func (c *Client) Verify(ctx context.Context, check engine.SignatureCheck) []error {
	verifiers := make([]*signature.Verifier, len(check.Entries))
	for i, entry := range check.Entries {
		verifiers[i] = c.verifiers[entry]
	}
	source := c.registry.Repository(check.Repository, check.Secrets)
	failures := signature.Verify(ctx, source, signature.Image{Digest: check.Reference, Tag: check.Tag}, verifiers)
	for i, err := range failures {
		if cause, ok := errors.AsType[*registry.Error](err); ok && report.Reason(cause.Reason).IsOutage() {
			failures[i] = engine.Outage{Err: err}
		}
	}
	return failures
}
