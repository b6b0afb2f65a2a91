package signature

// This file parses the older of cosign's two layouts, which is called simple signing. A layer of
// the manifest with the tag sha256-HEX.sig holds the signed payload:
//
//	{"critical": {"type": "cosign container image signature", "image": {"docker-manifest-digest": "sha256:HEX"}}}
//
// The signature itself, the certificate, the log entry and the timestamp are annotations of that layer.

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"

	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	protorekor "github.com/sigstore/protobuf-specs/gen/pb-go/rekor/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/verify"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
)

const (
	simpleSigningMediaType = "application/vnd.dev.cosign.simplesigning.v1+json"
	simpleSigningType      = "cosign container image signature"

	signatureAnnotation   = "dev.cosignproject.cosign/signature"
	certificateAnnotation = "dev.sigstore.cosign/certificate"
	chainAnnotation       = "dev.sigstore.cosign/chain"
	rekorAnnotation       = "dev.sigstore.cosign/bundle"
	timestampAnnotation   = "dev.sigstore.cosign/rfc3161timestamp"
)

// parseSimpleSigning returns the signature of one layer without verifying it, or else a finding.
// Like cosign, it ignores the repository that the payload names. A signature thus stays good when
// it is mirrored with its image.
func parseSimpleSigning(payload []byte, annotations map[string]string) (*signature, *finding) {
	var claim struct {
		Critical struct {
			Type  string `json:"type"`
			Image struct {
				Digest string `json:"docker-manifest-digest"`
			} `json:"image"`
		} `json:"critical"`
	}
	if json.Unmarshal(payload, &claim) != nil || claim.Critical.Image.Digest == "" {
		return nil, damaged(errors.New("its payload names no image"))
	}
	if claim.Critical.Type != simpleSigningType {
		return nil, attestation(claim.Critical.Type)
	}
	raw, err := base64.StdEncoding.DecodeString(annotations[signatureAnnotation])
	if err != nil || len(raw) == 0 {
		return nil, damaged(malformed(signatureAnnotation))
	}

	hash := sha256.Sum256(payload)
	s := &signature{
		content:  bundle.NewMessageSignature(hash[:], protocommon.HashAlgorithm_SHA2_256.String(), raw),
		payload:  payload,
		subjects: []string{claim.Critical.Image.Digest},
	}
	// A malformed certificate does not matter to a key. For a keyless signer, asBundle reports it.
	certs, err := cryptoutils.UnmarshalCertificatesFromPEM([]byte(annotations[certificateAnnotation]))
	if err == nil && len(certs) > 0 {
		s.certificate = certs[0]
	}
	// A malformed chain is ignored, because the trusted root may list the intermediates itself.
	s.intermediates, _ = cryptoutils.UnmarshalCertificatesFromPEM([]byte(annotations[chainAnnotation]))
	s.parseEvidence = func() (verify.SignedEntity, error) { return asBundle(s, annotations) }
	return s, nil
}

// asBundle converts a signature and its annotations to a bundle, which is what sigstore-go
// verifies. The annotations have a log's signed promise to include the entry, but no proof of
// inclusion. Version 0.1 is the last version of bundles that accepts such a promise.
func asBundle(s *signature, annotations map[string]string) (*bundle.Bundle, error) {
	material := &protobundle.VerificationMaterial{
		Content: &protobundle.VerificationMaterial_PublicKey{PublicKey: &protocommon.PublicKeyIdentifier{}},
	}
	if s.certificate != nil {
		material.Content = &protobundle.VerificationMaterial_Certificate{
			Certificate: &protocommon.X509Certificate{RawBytes: s.certificate.Raw},
		}
	} else if annotations[certificateAnnotation] != "" {
		return nil, malformed(certificateAnnotation)
	}
	if annotations[rekorAnnotation] != "" {
		entry, err := parseLogEntry(annotations[rekorAnnotation])
		if err != nil {
			return nil, malformed(rekorAnnotation)
		}
		material.TlogEntries = []*protorekor.TransparencyLogEntry{entry}
	}
	if annotations[timestampAnnotation] != "" {
		var stamp struct{ SignedRFC3161Timestamp []byte }
		if json.Unmarshal([]byte(annotations[timestampAnnotation]), &stamp) != nil {
			return nil, malformed(timestampAnnotation)
		}
		material.TimestampVerificationData = &protobundle.TimestampVerificationData{
			Rfc3161Timestamps: []*protocommon.RFC3161SignedTimestamp{{SignedTimestamp: stamp.SignedRFC3161Timestamp}},
		}
	}
	message := s.content.MessageSignatureContent()
	return bundle.NewBundle(&protobundle.Bundle{
		MediaType:            bundleMediaType + "+json;version=0.1",
		VerificationMaterial: material,
		Content: &protobundle.Bundle_MessageSignature{MessageSignature: &protocommon.MessageSignature{
			MessageDigest: &protocommon.HashOutput{Algorithm: protocommon.HashAlgorithm_SHA2_256, Digest: message.Digest()},
			Signature:     message.Signature(),
		}},
	})
}

// parseLogEntry converts the JSON of rekorAnnotation to the form that a bundle has.
func parseLogEntry(text string) (*protorekor.TransparencyLogEntry, error) {
	var entry struct {
		SignedEntryTimestamp []byte
		Payload              struct {
			Body           []byte `json:"body"`
			IntegratedTime int64  `json:"integratedTime"`
			LogIndex       int64  `json:"logIndex"`
			LogID          string `json:"logID"`
		}
	}
	if err := json.Unmarshal([]byte(text), &entry); err != nil {
		return nil, err
	}
	var body struct {
		Kind       string `json:"kind"`
		APIVersion string `json:"apiVersion"`
	}
	if err := json.Unmarshal(entry.Payload.Body, &body); err != nil {
		return nil, err
	}
	logID, err := hex.DecodeString(entry.Payload.LogID)
	if err != nil {
		return nil, err
	}
	return &protorekor.TransparencyLogEntry{
		LogIndex:          entry.Payload.LogIndex,
		LogId:             &protocommon.LogId{KeyId: logID},
		KindVersion:       &protorekor.KindVersion{Kind: body.Kind, Version: body.APIVersion},
		IntegratedTime:    entry.Payload.IntegratedTime,
		InclusionPromise:  &protorekor.InclusionPromise{SignedEntryTimestamp: entry.SignedEntryTimestamp},
		CanonicalizedBody: entry.Payload.Body,
	}, nil
}

func malformed(annotation string) error {
	return errors.New("its annotation " + annotation + " is malformed")
}
