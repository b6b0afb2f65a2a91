package signature

// This file parses the newer of cosign's two layouts, the Sigstore bundle. A bundle holds a signed
// DSSE envelope, and the certificate or key hint that goes with it. The envelope's payload is an
// in-toto statement:
//
//	{"subject": [{"digest": {"sha256": "HEX"}}], "predicateType": "https://sigstore.dev/cosign/sign/v1"}
//
// Attestations, such as SBOMs, have the same form with another predicateType.

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/verify"
)

const (
	// bundleMediaType is the start of a bundle's media type. A version follows it, in one of two notations.
	bundleMediaType = "application/vnd.dev.sigstore.bundle"
	// predicateAnnotation repeats the predicateType on a referrer. It is not signed, so it is only a hint.
	predicateAnnotation = "dev.sigstore.bundle.predicateType"
	// signPredicate is the predicateType that `cosign sign` writes, and `cosign attest` does not.
	signPredicate = "https://sigstore.dev/cosign/sign/v1"
)

// parseBundle returns the signature in a bundle, without verifying it. If the bundle is damaged or
// is not an image signature, it returns a finding instead.
func parseBundle(data []byte) (*signature, *finding) {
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
	s := &signature{
		payload:       envelope.GetPayload(),
		keyHint:       b.GetVerificationMaterial().GetPublicKey().GetHint(),
		parseEvidence: func() (verify.SignedEntity, error) { return &b, nil },
	}
	for _, subject := range statement.Subject {
		for algorithm, hex := range subject.Digest {
			s.subjects = append(s.subjects, algorithm+":"+hex)
		}
	}
	if len(s.subjects) == 0 {
		return nil, damaged(errors.New("its payload names no image"))
	}
	slices.Sort(s.subjects) // They came from a map, and a message may name the first.

	material, err := b.VerificationContent()
	if err != nil {
		return nil, damaged(err)
	}
	s.certificate = material.Certificate()
	s.content, err = b.SignatureContent()
	if err != nil {
		return nil, damaged(err)
	}
	return s, nil
}
