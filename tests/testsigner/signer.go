// Package testsigner signs images the way cosign does, for tests and examples.
//
// Keys and authorities are derived from their names, so that a policy in a file
// can trust them and separate processes agree on them. They are therefore no
// secret, and protect nothing. The package writes the formats itself and shares
// no code with the verifier that it is used to test.
package testsigner

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Layout is a way to store a signature in a registry.
type Layout string

// The layouts that cosign writes.
const (
	Tag    Layout = "tag"    // a layer of the manifest tagged sha256-HEX.sig
	Bundle Layout = "bundle" // a Sigstore bundle that refers to the image
)

const signPredicate = "https://sigstore.dev/cosign/sign/v1"

// Signer holds a key, and for keyless signatures a certificate for it.
type Signer struct {
	key keyPair

	authority   *Authority // nil for a plain key
	certificate *x509.Certificate
	without     Evidence
}

// NewKey returns the signer with the P-256 key of that name.
func NewKey(name string) *Signer {
	return &Signer{key: deriveKey("key " + name)}
}

// PublicKey returns the signer's key in PEM, as in cosign.pub.
func (s *Signer) PublicKey() string {
	return string(encodePEM("PUBLIC KEY", s.key.public()))
}

// Sign signs image, which is REPOSITORY@DIGEST, beside any signatures it has.
func (s *Signer) Sign(image string, layout Layout, opts ...remote.Option) error {
	sig, err := s.Signature(image, layout)
	if err != nil {
		return err
	}
	return sig.Attach(image, opts...)
}

// Attest attaches a bundle with a statement about image, as `cosign attest` does.
func (s *Signer) Attest(image, predicateType string, opts ...remote.Option) error {
	ref, err := name.NewDigest(image)
	if err != nil {
		return err
	}
	return s.bundle(ref, predicateType).Attach(image, opts...)
}

// Signature makes the signature that Sign would attach, for a test to damage or
// to attach to another image.
func (s *Signer) Signature(image string, layout Layout) (*Signature, error) {
	ref, err := name.NewDigest(image)
	if err != nil {
		return nil, err
	}
	switch layout {
	case Tag:
		return s.simpleSigning(ref), nil
	case Bundle:
		return s.bundle(ref, signPredicate), nil
	default:
		return nil, fmt.Errorf("unknown layout %q: use %q or %q", layout, Tag, Bundle)
	}
}

func (s *Signer) simpleSigning(ref name.Digest) *Signature {
	payload := marshal(object{
		"critical": object{
			"identity": object{"docker-reference": ref.Context().Name()},
			"image":    object{"docker-manifest-digest": ref.DigestStr()},
			"type":     "cosign container image signature",
		},
		"optional": nil,
	})
	sig := s.key.sign(payload)
	annotations := map[string]string{"dev.cosignproject.cosign/signature": encodeBase64(sig)}

	if a := s.authority; a != nil {
		cert := encodePEM("CERTIFICATE", s.certificate.Raw)
		annotations["dev.sigstore.cosign/certificate"] = string(cert)
		annotations["dev.sigstore.cosign/chain"] = string(encodePEM("CERTIFICATE", a.intermediate.Raw)) + string(encodePEM("CERTIFICATE", a.root.Raw))
		if s.without&LogEntry == 0 {
			entry := a.log("hashedrekord", object{
				"data":      object{"hash": hashOf(payload)},
				"signature": object{"content": sig, "publicKey": object{"content": cert}},
			})
			annotations["dev.sigstore.cosign/bundle"] = string(marshal(entry.forAnnotation()))
		}
		if s.without&Timestamp == 0 {
			annotations["dev.sigstore.cosign/rfc3161timestamp"] = string(marshal(object{"SignedRFC3161Timestamp": a.timestamp(sig)}))
		}
	}
	return &Signature{layout: Tag, Blob: payload, Annotations: annotations}
}

func (s *Signer) bundle(ref name.Digest, predicateType string) *Signature {
	const payloadType = "application/vnd.in-toto+json"
	algorithm, hex, _ := strings.Cut(ref.DigestStr(), ":")
	payload := marshal(object{
		"_type":         "https://in-toto.io/Statement/v1",
		"subject":       []object{{"digest": object{algorithm: hex}}},
		"predicateType": predicateType,
		"predicate":     object{},
	})
	sig := s.key.sign(fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(payloadType), payloadType, len(payload), payload))
	envelope := object{"payload": payload, "payloadType": payloadType, "signatures": []object{{"sig": sig}}}

	material := object{"publicKey": object{"hint": s.key.id()}}
	if a := s.authority; a != nil {
		material = object{"certificate": object{"rawBytes": s.certificate.Raw}}
		if s.without&LogEntry == 0 {
			entry := a.log("dsse", object{
				"envelopeHash": hashOf(marshal(envelope)),
				"payloadHash":  hashOf(payload),
				"signatures":   []object{{"signature": sig, "verifier": encodePEM("CERTIFICATE", s.certificate.Raw)}},
			})
			material["tlogEntries"] = []object{entry.forBundle()}
		}
		if s.without&Timestamp == 0 {
			material["timestampVerificationData"] = object{"rfc3161Timestamps": []object{{"signedTimestamp": a.timestamp(sig)}}}
		}
	}
	return &Signature{
		layout: Bundle,
		Blob:   marshal(object{"mediaType": bundleMediaType, "verificationMaterial": material, "dsseEnvelope": envelope}),
		Annotations: map[string]string{
			"dev.sigstore.bundle.content":       "dsse-envelope",
			"dev.sigstore.bundle.predicateType": predicateType,
		},
	}
}

// keyPair is a P-256 key whose signatures are deterministic (RFC 6979).
type keyPair struct{ *ecdsa.PrivateKey }

func deriveKey(name string) keyPair {
	seed := sha256.Sum256([]byte("berth testsigner " + name))
	seed[0] &= 0x7f // below the order of the curve
	return keyPair{must(ecdsa.ParseRawPrivateKey(elliptic.P256(), seed[:]))}
}

func (k keyPair) public() []byte { return must(x509.MarshalPKIXPublicKey(k.Public())) }
func (k keyPair) id() []byte     { return sum(k.public()) }

func (k keyPair) sign(message []byte) []byte {
	return must(k.Sign(nil, sum(message), crypto.SHA256))
}

// object is a JSON object. Its keys are sorted and its byte slices become
// base64, which is what Sigstore's formats want.
type object = map[string]any

func marshal(v any) []byte { return must(json.Marshal(v)) }

func encodePEM(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

func encodeBase64(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

func sum(data []byte) []byte {
	hash := sha256.Sum256(data)
	return hash[:]
}

func hashOf(data []byte) object {
	return object{"algorithm": "sha256", "value": fmt.Sprintf("%x", sum(data))}
}

// must is for calls that no input of a caller can make fail.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
