package signature

import (
	"context"
	"crypto/x509"
	"fmt"
	"slices"

	"github.com/sigstore/sigstore-go/pkg/verify"
)

// signature is an image signature that has been parsed, but not yet verified. It may come from
// either of cosign's layouts: bundle.go and simplesigning.go parse them.
type signature struct {
	content  verify.SignatureContent
	payload  []byte   // the signed bytes
	subjects []string // the digests that the payload names; never empty

	keyHint       string              // base64 of the SHA-256 of the key that it claims, or ""
	certificate   *x509.Certificate   // nil if it has none
	intermediates []*x509.Certificate // may link the certificate to a trusted authority

	// parseEvidence returns the signature with its log entries and timestamps, which keyless
	// verification needs. It runs on demand, so that malformed evidence cannot fail a signature
	// that is checked against a key.
	parseEvidence func() (verify.SignedEntity, error)
}

// parseLayer returns the signature in one layer of a manifest, or else the reason why the layer is
// not an image signature.
func parseLayer(layer descriptor, blob []byte) (_ *signature, rejection *finding) {
	defer recoverAsFinding(&rejection)

	if layer.MediaType == simpleSigningMediaType {
		return parseSimpleSigning(blob, layer.Annotations)
	}
	return parseBundle(blob)
}

// check returns nil if v's signer has made the signature, and has made it for this digest.
// Otherwise it returns the reason to reject the signature.
func (s *signature) check(ctx context.Context, v *Verifier, digest string) (rejection *finding) {
	defer recoverAsFinding(&rejection)

	rejection = v.authenticate(ctx, s)
	if rejection != nil {
		return rejection
	}
	if !slices.Contains(s.subjects, digest) {
		return otherImage(s.subjects[0]) // Both parsers refuse a payload without a subject.
	}
	return nil
}

// recoverAsFinding, when deferred, turns a panic into a finding. Signatures pass through many
// third-party parsers. A signature that is crafted to crash one must not end the run, or keep a
// good signature from being checked.
func recoverAsFinding(rejection **finding) {
	if r := recover(); r != nil {
		*rejection = damaged(fmt.Errorf("%v", r))
	}
}
