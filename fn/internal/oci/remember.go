package oci

// This file implements Pool.Remember. A command may run the engine many times at once, as for each
// kustomization of a repository. The first run that needs an image asks the registry, and the
// others wait for that answer.

import (
	"context"
	"fmt"
	"strings"

	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/memo"
)

// memory holds what the registries have said to the clients of a Pool with Remember set.
type memory struct {
	answers    memo.Map[question, futureAnswer]
	signatures memo.Map[signatureQuestion, []error]
}

// question is an engine.Lookup in a form that can be a map key. It includes the policy's TLS
// settings for the registry. An answer that came over plain HTTP, or an error about a certificate,
// does not hold for a policy with other settings.
type question struct {
	repository, reference, platform string
	secrets                         string
	insecure                        bool
	caBundle                        string
}

// signatureQuestion is an engine.SignatureCheck in a form that can be a map key. signers holds the
// IDs of the expected signers, since their indexes differ from one policy to the next.
type signatureQuestion struct {
	question
	tag     string
	signers string
}

// batch holds the look-ups that one call of Resolve was the first to need, and so has to make.
type batch struct {
	lookups []engine.Lookup
	// done is closed once answers is set.
	done    chan struct{}
	answers []engine.Answer
}

// futureAnswer says where the answer to a look-up is, or will be.
type futureAnswer struct {
	batch *batch
	index int
}

func (c *Client) questionOf(lookup engine.Lookup) question {
	q := question{
		repository: lookup.Repository,
		reference:  lookup.Reference,
		platform:   lookup.Platform,
		secrets:    fmt.Sprintf("%q", lookup.Secrets),
	}
	for _, settings := range c.Policy.Spec.Registries {
		if strings.HasPrefix(lookup.Repository, settings.Host+"/") {
			q.insecure = settings.Insecure
			q.caBundle = settings.CABundle
			break
		}
	}
	return q
}

// resolveOnce makes the look-ups that no other call has claimed, and waits for the rest. It makes
// them all in one call to the registry client, so that their repositories can share a token.
//
// Two calls cannot wait for each other, because each finishes its own batch before it waits.
func (c *Client) resolveOnce(ctx context.Context, lookups []engine.Lookup) []engine.Answer {
	claimed := &batch{done: make(chan struct{})}
	futures := make([]futureAnswer, len(lookups))
	for i, lookup := range lookups {
		futures[i] = c.memory.answers.Get(c.questionOf(lookup), func() futureAnswer {
			claimed.lookups = append(claimed.lookups, lookup)
			return futureAnswer{batch: claimed, index: len(claimed.lookups) - 1}
		})
	}
	claimed.answers = c.resolve(ctx, claimed.lookups)
	close(claimed.done)

	answers := make([]engine.Answer, len(lookups))
	for i, future := range futures {
		<-future.batch.done
		answers[i] = future.batch.answers[future.index]
	}
	return answers
}

// verifyOnce checks a digest once for each set of signers.
func (c *Client) verifyOnce(ctx context.Context, check engine.SignatureCheck) []error {
	key := signatureQuestion{question: c.questionOf(check.Lookup), tag: check.Tag}
	for _, entry := range check.Entries {
		key.signers += c.Signer(entry).ID + " "
	}
	return c.memory.signatures.Get(key, func() []error { return c.verify(ctx, check) })
}
