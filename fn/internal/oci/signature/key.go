package signature

// This file verifies signatures against a public key, such as the cosign.pub that
// `cosign generate-key-pair` writes.

import (
	"bytes"
	"context"
	"crypto"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	sigstore "github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/options"

	"berth.fn/berth/fn/internal/problem"
)

// publicKey is the key that a policy expects signatures from.
type publicKey struct {
	// id is the SHA-256 of the key in DER.
	id string
	// algorithms holds the key once for each algorithm that cosign has used with it. Its releases
	// differ on the hash for large curves, and on whether Ed25519 signs the message or its hash.
	algorithms []root.TrustedMaterial
}

// newKeyVerifier returns the Verifier for a key in PEM.
func newKeyVerifier(text string) (*Verifier, error) {
	public, err := parsePublicKey(text)
	if err != nil {
		return nil, err
	}
	der, err := cryptoutils.MarshalPublicKeyToDER(public)
	if err != nil {
		return nil, unusableKey(err)
	}
	original, err := sigstore.LoadVerifier(public, crypto.SHA256)
	if err != nil {
		return nil, unusableKey(err)
	}
	k := publicKey{id: digestOf(der), algorithms: []root.TrustedMaterial{trustKey(original)}}
	current, err := sigstore.LoadDefaultVerifier(public, options.WithED25519ph())
	if err == nil { // If the newer algorithm does not take this key, the original one still serves.
		k.algorithms = append(k.algorithms, trustKey(current))
	}
	return &Verifier{id: k.id, expected: "key " + abbreviate(k.id), authenticate: k.authenticate}, nil
}

func unusableKey(err error) error {
	return problem.Errorf("publicKey cannot be used (%w)", err).Fix("give an ECDSA, RSA or Ed25519 key")
}

// parsePublicKey parses a key in PEM. Its errors never quote text, which may be a secret that was
// pasted by mistake.
func parsePublicKey(text string) (crypto.PublicKey, error) {
	if strings.Contains(text, "PRIVATE KEY") {
		return nil, problem.Errorf("publicKey holds a private key").
			Fix("replace it with the public one (cosign.pub), and change the key pair if this file was shared")
	}
	// Indentation is easily left over from YAML, and encoding/pem rejects it.
	var unindented []byte
	for line := range strings.Lines(text) {
		unindented = append(unindented, strings.TrimSpace(line)+"\n"...)
	}
	block, rest := pem.Decode(unindented)
	switch {
	case block == nil:
		return nil, problem.Errorf(`publicKey is not PEM`).
			Fix(`paste the text of cosign.pub, from "-----BEGIN PUBLIC KEY-----" on, as a "|" block; paths and KMS references are not read`)
	case bytes.Contains(rest, []byte("-----BEGIN")):
		return nil, problem.Errorf("publicKey holds several PEM blocks").
			Fix("give one key")
	case block.Type == "CERTIFICATE":
		return nil, problem.Errorf("publicKey holds a certificate").
			Fix("give its key, which `openssl x509 -pubkey -noout` prints")
	}
	public, err := cryptoutils.UnmarshalPEMToPublicKey(pem.EncodeToMemory(block))
	if err != nil {
		return nil, problem.Errorf("publicKey is PEM, but not a well-formed public key").
			Fix("paste the whole of cosign.pub again")
	}
	return public, nil
}

// trustKey wraps a key in the form that sigstore-go verifies against. The zero times make the key
// valid for ever.
func trustKey(v sigstore.Verifier) root.TrustedMaterial {
	return root.NewTrustedPublicKeyMaterial(func(string) (root.TimeConstrainedVerifier, error) {
		return root.NewExpiringKey(v, time.Time{}, time.Time{}), nil
	})
}

// authenticate returns nil if the key has made the signature, and otherwise the reason to reject
// it. A key has no period of validity, so log entries, timestamps and certificates are not checked.
func (k publicKey) authenticate(_ context.Context, s *signature) *finding {
	for _, trusted := range k.algorithms {
		if s.verifyWith(trusted) == nil {
			return nil
		}
	}
	// The signature is rejected. What it claims about its signer only improves the message.
	if s.certificate != nil {
		return otherSigner("a keyless signature that claims " + identityIn(s.certificate))
	}
	hint, err := base64.StdEncoding.DecodeString(s.keyHint)
	if err != nil || len(hint) != sha256.Size {
		return otherSigner("a signature by another key")
	}
	claimed := fmt.Sprintf("sha256:%x", hint)
	if claimed == k.id {
		return damaged(errors.New("it names this key, but does not verify"))
	}
	return otherSigner("a signature by another key (" + abbreviate(claimed) + ")")
}

// verifyWith checks the signature against one key. A bundle's envelope contains its payload. In the
// older layout the payload is separate, and has to be passed along.
func (s *signature) verifyWith(trusted root.TrustedMaterial) error {
	if s.content.EnvelopeContent() != nil {
		return verify.VerifySignature(s.content, &bundle.PublicKey{}, trusted)
	}
	return verify.VerifySignatureWithArtifacts(s.content, &bundle.PublicKey{}, trusted, []io.Reader{bytes.NewReader(s.payload)})
}
