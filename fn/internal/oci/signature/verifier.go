// Package signature checks cosign signatures on images. It is the only package
// that knows about Sigstore, to which it leaves all cryptography.
//
// cosign has two layouts: a manifest under the tag "sha256-HEX.sig" whose layers
// are signed payloads, and Sigstore bundles stored as referrers of the image.
// Either can hold signatures by a key or by a certified identity. Whoever can
// push to a repository can write both, so nothing read there is trusted, or
// allowed to hide a good signature, until it has been verified.
package signature

import (
	"context"
	"crypto/sha256"
	"fmt"

	"berth.fn/berth/fn/internal/problem"
)

// Signer says whose signature is expected: the holder of a key, or an identity.
type Signer struct {
	// PublicKey is an ECDSA, RSA or Ed25519 key in PEM. It excludes all other fields.
	PublicKey string

	// Issuer is the OpenID Connect provider that vouched for the subject.
	Issuer string
	// Subject is the name in the certificate, such as an email address or a workflow's URL.
	Subject string
	// SubjectRegexp stands in for Subject. It is anchored at both ends.
	SubjectRegexp string
	// SourceRepository, if set, is the URL of the repository whose build got the certificate.
	SourceRepository string
	// TrustedRoot is the text of a trusted_root.json. The default is Sigstore's public one.
	TrustedRoot string
}

// Verifier checks signatures against one Signer. It is safe for concurrent use.
type Verifier struct {
	id string
	// expected describes the signer for messages.
	expected string
	// authenticate returns nil if the signer has made s. It does not check which image s is for.
	authenticate func(ctx context.Context, s *signature) *finding
}

// New validates a signer and returns its Verifier, without using the network. If the signer is
// keyless and has no TrustedRoot, its signatures will be checked against r.
func (r *PublicRoot) New(s Signer) (*Verifier, error) {
	switch {
	case s == Signer{}:
		return nil, problem.Errorf("no signer is given").
			Fix("set publicKey or keyless")
	case s.PublicKey == "":
		return newKeylessVerifier(s, r.cachedOrFetch)
	case s != Signer{PublicKey: s.PublicKey}: // Some other field is set too.
		return nil, problem.Errorf("publicKey and keyless exclude each other").
			Fix("remove one, or give each an entry of its own to require both")
	default:
		return newKeyVerifier(s.PublicKey)
	}
}

// ID is a fingerprint, "sha256:HEX", of the key, or of the identity and its
// trusted root. Locks store it, so the way it is computed must never change.
func (v *Verifier) ID() string { return v.id }

// String names the expected signer, for messages.
func (v *Verifier) String() string { return v.expected }

func digestOf(data []byte) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}
