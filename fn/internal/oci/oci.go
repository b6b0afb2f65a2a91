// Package oci connects the engine to OCI registries. The engine does no I/O itself: it asks an
// engine.Resolver for digests and an engine.Verifier about signatures. Client implements both with
// the packages registry and signature. Get a Client from Pool.Load.
package oci

import (
	"context"
	"errors"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/oci/registry"
	"berth.fn/berth/fn/internal/oci/signature"
)

// Client is the engine.Resolver and the engine.Verifier of one policy. Its errors are or wrap a
// *problem.Error. Where a registry is to blame, they wrap a *registry.Error.
type Client struct {
	Policy *config.WorkloadPolicy

	registry *registry.Client
	// verifiers[i] checks the policy's spec.verify[i]. The engine names a signer by that index.
	verifiers []*signature.Verifier
	// memory holds the earlier answers. It is nil unless Pool.Remember is set.
	memory *memory
}

// remembers reports whether each question is asked only once.
func (c *Client) remembers() bool { return c.memory != nil }

// Resolve implements engine.Resolver.
func (c *Client) Resolve(ctx context.Context, lookups []engine.Lookup) []engine.Answer {
	if c.remembers() {
		return c.resolveOnce(ctx, lookups)
	}
	return c.resolve(ctx, lookups)
}

func (c *Client) resolve(ctx context.Context, lookups []engine.Lookup) []engine.Answer {
	requests := make([]registry.Request, len(lookups))
	for i, l := range lookups {
		requests[i] = registry.Request{Repository: l.Repository, Reference: l.Reference, Platform: l.Platform, Secrets: l.Secrets}
	}
	answers := make([]engine.Answer, len(lookups))
	for i, result := range c.registry.Resolve(ctx, requests) {
		if result.Err != nil {
			answers[i] = engine.Answer{Reason: result.Err.Reason, Err: result.Err.Problem()}
		} else {
			answers[i] = engine.Answer{Digest: result.Digest}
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
	if c.remembers() {
		return c.verifyOnce(ctx, check)
	}
	return c.verify(ctx, check)
}

func (c *Client) verify(ctx context.Context, check engine.SignatureCheck) []error {
	verifiers := make([]*signature.Verifier, len(check.Entries))
	for i, entry := range check.Entries {
		verifiers[i] = c.verifiers[entry]
	}
	source := c.registry.Repository(check.Repository, check.Secrets)
	failures := signature.Verify(ctx, source, signature.Image{Digest: check.Reference, Tag: check.Tag}, verifiers)
	for i, err := range failures {
		failures[i] = markOutage(err)
	}
	return failures
}

// markOutage wraps err in an engine.Outage if the signatures could not be read because the registry
// was out of reach. That lets the engine tell an outage from an image that is not signed. Any other
// error, and nil, is returned unchanged.
func markOutage(err error) error {
	cause, ok := errors.AsType[*registry.Error](err)
	if !ok || !cause.Reason.IsOutage() {
		return err
	}
	return engine.Outage{Err: err}
}
