package signature

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/verify"
)

// The predicate type that `cosign sign` writes, and `cosign attest` does not.
const signPredicate = "https://sigstore.dev/cosign/sign/v1"

// signature is an unverified image signature in either layout.
type signature struct {
	content     verify.SignatureContent
	payload     []byte            // the signed bytes
	subjects    []string          // the digests that the payload names; never empty
	certificate *x509.Certificate // nil if it has none

	// entity adds the evidence that keyless verification needs. It is parsed on
	// demand, so that evidence which a key has no use for cannot fail one.
	entity func() (verify.SignedEntity, error)
}

// parseBundle reads a Sigstore bundle, or says why it is no image signature.
func parseBundle(data []byte) (s *signature, problem *finding) {
	defer survive(&problem)

	var b bundle.Bundle
	if err := b.UnmarshalJSON(data); err != nil {
		return nil, damaged(err)
	}
	envelope := b.GetDsseEnvelope()
	if envelope == nil {
		return nil, attestation("message signature")
	}
	if envelope.GetPayloadType() != bundle.IntotoMediaType {
		return nil, attestation(envelope.GetPayloadType())
	}

	var statement struct {
		PredicateType string `json:"predicateType"`
		Subject       []struct {
			Digest map[string]string `json:"digest"`
		} `json:"subject"`
	}
	if json.Unmarshal(envelope.GetPayload(), &statement) != nil {
		return nil, damaged(errors.New("its payload is not an in-toto statement"))
	}
	if statement.PredicateType != signPredicate {
		return nil, attestation(statement.PredicateType)
	}
	s = &signature{
		payload: envelope.GetPayload(),
		entity:  func() (verify.SignedEntity, error) { return &b, nil },
	}
	for _, subject := range statement.Subject {
		for algorithm, hex := range subject.Digest {
			s.subjects = append(s.subjects, algorithm+":"+hex)
		}
	}
	if len(s.subjects) == 0 {
		return nil, damaged(errors.New("its payload names no image"))
	}
	slices.Sort(s.subjects)

	material, err := b.VerificationContent()
	if err != nil {
		return nil, damaged(err)
	}
	s.certificate = material.Certificate()
	if s.content, err = b.SignatureContent(); err != nil {
		return nil, damaged(err)
	}
	return s, nil
}

// check returns nil if s is v's signature for digest.
func (s *signature) check(ctx context.Context, v *Verifier, digest string) (problem *finding) {
	defer survive(&problem)

	if f := v.authenticate(ctx, s); f != nil {
		return f
	}
	if !slices.Contains(s.subjects, digest) {
		return otherImage(s.subjects[0])
	}
	return nil
}

// survive, when deferred, turns a panic into a finding. Signatures pass through
// a dozen third-party parsers, and a crafted one must not end the run or hide a
// good one.
func survive(problem **finding) {
	if r := recover(); r != nil {
		*problem = damaged(fmt.Errorf("%v", r))
	}
}
