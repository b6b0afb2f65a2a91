package signature

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"berth.fn/berth/tests/testsigner"
)

const (
	issuer  = "https://issuer.example"
	subject = "https://ci.example/app/release.yaml@refs/tags/v1"
)

var (
	release   = testsigner.NewKey("release")
	stranger  = testsigner.NewKey("stranger")
	authority = testsigner.NewAuthority("ours")

	byKey      = Signer{PublicKey: release.PublicKey()}
	byIdentity = Signer{Issuer: issuer, Subject: subject, TrustedRoot: authority.TrustedRoot()}
)

func newVerifier(s Signer) (*Verifier, error) { return new(PublicRoot).New(s) }

func TestNewRejects(t *testing.T) {
	const secret = "c2VjcmV0c2VjcmV0"
	block := func(kind string) string {
		return "-----BEGIN " + kind + "-----\n" + secret + "\n-----END " + kind + "-----\n"
	}
	withRoot := func(root string) Signer { return Signer{Issuer: issuer, Subject: subject, TrustedRoot: root} }
	for _, tt := range []struct {
		signer Signer
		want   string
	}{
		{Signer{}, "set publicKey or keyless"},
		{Signer{PublicKey: release.PublicKey(), Issuer: issuer}, "publicKey and keyless exclude each other"},
		{Signer{PublicKey: secret}, "not PEM"},
		{Signer{PublicKey: block("ENCRYPTED SIGSTORE PRIVATE KEY")}, "holds a private key"},
		{Signer{PublicKey: release.PublicKey() + block("EC PRIVATE KEY")}, "holds a private key"},
		{Signer{PublicKey: block("CERTIFICATE")}, "holds a certificate"},
		{Signer{PublicKey: block("PUBLIC KEY")}, "not a well-formed public key"},
		{Signer{PublicKey: release.PublicKey() + stranger.PublicKey()}, "several PEM blocks"},
		{Signer{Subject: subject}, "no issuer"},
		{Signer{Issuer: issuer}, "no subject"},
		{Signer{Issuer: issuer, Subject: subject, SubjectRegexp: ".*"}, "subject and subjectRegexp exclude each other"},
		{Signer{Issuer: issuer, SubjectRegexp: "a)|(b"}, "subjectRegexp is invalid"},
		{withRoot(block("PRIVATE KEY")), "not JSON"},
		{withRoot(`{"keys":[]}`), "not a Sigstore trusted root"},
		{withRoot(`{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}`), "no certificate authority"},
		{withRoot(authority.TrustedRootWithout(testsigner.LogEntry | testsigner.Timestamp)), "no transparency log and no timestamp authority"},
	} {
		_, err := newVerifier(tt.signer)
		expect(t, err, tt.want)
		if err != nil && strings.Contains(err.Error(), secret) {
			t.Errorf("error quotes the input: %v", err)
		}
	}
}

// Locks hold these values. If this test fails, every lock loses its proofs.
func TestIDNeverChanges(t *testing.T) {
	var indented bytes.Buffer
	check(t, json.Indent(&indented, []byte(byIdentity.TrustedRoot), " ", "\t"))
	const (
		keyID  = "sha256:46e2c0a3cd6a159bd91da9ead4a5347fb2733e1c37ab8755d076b488d19df30c"
		rootID = "sha256:08c792118b998f2c908add20a01eb750ba101012387ef3c3e790ef60d8f806a0"
	)
	for _, tt := range []struct {
		signer Signer
		want   string
	}{
		{byKey, keyID},
		{Signer{PublicKey: "\n  " + strings.ReplaceAll(release.PublicKey(), "\n", " \r\n  ")}, keyID},
		{Signer{Issuer: "i", Subject: "s"}, "sha256:9ac2d8d576f4cae78e9534e020e9222217dc8f8d4fad7586b10f5731dad5e923"},
		{Signer{Issuer: "i", SubjectRegexp: "s"}, "sha256:765effbab1d141546c3e7cd42846a54370fccb1e5d56298292cc2836922f145e"},
		{byIdentity, rootID},
		{Signer{Issuer: issuer, Subject: subject, TrustedRoot: indented.String() + "\n"}, rootID},
	} {
		if v := must(newVerifier(tt.signer)); v.ID() != tt.want {
			t.Errorf("ID of %s = %s, want %s", v, v.ID(), tt.want)
		}
	}
}

func TestString(t *testing.T) {
	for want, signer := range map[string]Signer{
		"key sha256:46e2c0a3cd6a…":     byKey,
		"identity s from i":            {Issuer: "i", Subject: "s"},
		"identity matching s.* from i": {Issuer: "i", SubjectRegexp: "s.*"},
	} {
		if got := must(newVerifier(signer)).String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
