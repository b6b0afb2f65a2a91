package signature

// This file verifies keyless signatures. The signer has no lasting key. It logs in with OpenID
// Connect, and a certificate authority (Fulcio) gives it a short-lived certificate that names its
// identity. A transparency log (Rekor) or a timestamp authority then attests that the signature was
// made while the certificate was valid. A trusted root lists the authorities and logs to believe.

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"

	"berth.fn/berth/fn/internal/problem"
)

// keyless is an identity and the authorities that may vouch for it.
type keyless struct {
	identity    verify.CertificateIdentity
	trustedRoot rootFunc
}

// newKeylessVerifier returns the Verifier for an identity. It uses defaultRoot if s has no TrustedRoot.
func newKeylessVerifier(s Signer, defaultRoot rootFunc) (*Verifier, error) {
	identity, err := parseIdentity(s)
	if err != nil {
		return nil, err
	}
	identity.SourceRepositoryURI = s.SourceRepository
	k := keyless{identity: identity, trustedRoot: defaultRoot}

	var compact bytes.Buffer
	if s.TrustedRoot != "" {
		if json.Compact(&compact, []byte(s.TrustedRoot)) != nil {
			return nil, problem.Errorf("trustedRoot is not JSON").
				Fix("paste the text of trusted_root.json, or leave it out to use Sigstore's public one; paths are not read")
		}
		trusted, err := parseTrustedRoot(compact.Bytes())
		if err != nil {
			return nil, err
		}
		k.trustedRoot = func(context.Context) (*root.TrustedRoot, error) { return trusted, nil }
	}

	subject := s.Subject
	if subject == "" {
		subject = "matching " + s.SubjectRegexp
	}
	return &Verifier{
		id:           keylessID(s, compact.String()),
		expected:     describeIdentity(subject, s.Issuer, s.SourceRepository),
		authenticate: k.authenticate,
	}, nil
}

// keylessID returns the fingerprint of an identity and its trusted root. Lock files store it, so
// the text that is hashed must never change.
func keylessID(s Signer, compactRoot string) string {
	fields := []string{s.Issuer, s.Subject, s.SubjectRegexp, compactRoot}
	if s.SourceRepository != "" {
		fields = append(fields, s.SourceRepository)
	}
	text := []byte("keyless")
	for _, field := range fields {
		text = fmt.Appendf(text, "\n%d:%s", len(field), field)
	}
	return digestOf(text)
}

func parseIdentity(s Signer) (verify.CertificateIdentity, error) {
	var none verify.CertificateIdentity
	switch {
	case s.Issuer == "":
		return none, problem.Errorf("keyless has no issuer").
			Fix("name the OpenID Connect provider, such as https://token.actions.githubusercontent.com")
	case s.Subject == "" && s.SubjectRegexp == "":
		return none, problem.Errorf("keyless has no subject").
			Fix("set subject or subjectRegexp to the identity that signs")
	case s.Subject != "" && s.SubjectRegexp != "":
		return none, problem.Errorf("subject and subjectRegexp exclude each other").
			Fix("remove one")
	case s.SourceRepository != "" && !strings.Contains(s.SourceRepository, "://"):
		return none, problem.Errorf("sourceRepository is not a URL").
			Fix("write it as the certificate does, such as https://github.com/example/shop")
	case s.Subject != "":
		return verify.NewShortCertificateIdentity(s.Issuer, "", s.Subject, "")
	}
	// The expression must be valid by itself. Otherwise "a)|(b" would become "^(?:a)|(b)$", which is
	// valid but not anchored at both ends.
	if _, err := regexp.Compile(s.SubjectRegexp); err != nil {
		return none, problem.Errorf("subjectRegexp is invalid (%w)", err).
			Fix("use Go's regular expression syntax")
	}
	return verify.NewShortCertificateIdentity(s.Issuer, "", "", "^(?:"+s.SubjectRegexp+")$")
}

// authenticate returns nil if the expected identity has made the signature, and otherwise the
// reason to reject it.
func (k keyless) authenticate(ctx context.Context, s *signature) *finding {
	entity, err := s.parseEvidence()
	if err != nil {
		return damaged(err)
	}
	if s.certificate == nil {
		return otherSigner("a signature made with a key")
	}
	// sigstore-go checks the identity too, but as its last step. Checking it first gives a more
	// useful message, and avoids fetching the trusted root for somebody else's signature.
	summary, err := certificate.SummarizeCertificate(s.certificate)
	if err != nil || k.identity.Verify(summary) != nil {
		return otherSigner("a signature by " + identityIn(s.certificate))
	}
	trustedRoot, err := k.trustedRoot(ctx)
	if err != nil {
		return rootUnavailable(err)
	}
	trusted := linkedRoot{TrustedRoot: trustedRoot, intermediates: s.intermediates}
	verifier, err := verify.NewVerifier(trusted, requiredEvidence(trusted)...)
	if err != nil {
		return rootUnavailable(err)
	}
	// WithoutArtifactUnsafe skips comparing an envelope's subject with the image. That is safe
	// because signature.check makes the comparison afterwards, for every kind of signer.
	artifact := verify.WithoutArtifactUnsafe()
	if s.content.EnvelopeContent() == nil {
		artifact = verify.WithArtifact(bytes.NewReader(s.payload))
	}
	if _, err := verifier.Verify(entity, verify.NewPolicy(artifact, verify.WithCertificateIdentity(k.identity))); err != nil {
		return diagnose(entity, s.certificate, trusted, err)
	}
	return nil
}

// requiredEvidence demands one piece of each kind of evidence that the trusted root can check. The
// demands must not depend on the signature, whose author could simply leave evidence out.
func requiredEvidence(trusted root.TrustedMaterial) []verify.VerifierOption {
	opts := []verify.VerifierOption{verify.WithObserverTimestamps(1)}
	if len(trusted.RekorLogs()) > 0 {
		opts = append(opts, verify.WithTransparencyLog(1))
	}
	if len(trusted.CTLogs()) > 0 {
		opts = append(opts, verify.WithSignedCertificateTimestamps(1))
	}
	return opts
}

// diagnose explains why sigstore-go has rejected a signature. Its errors have no types and are often
// vague, so diagnose repeats its steps to see which one fails. The signature is rejected in any
// case, so an error that is ignored here can affect only the message.
func diagnose(entity verify.SignedEntity, cert *x509.Certificate, trusted root.TrustedMaterial, cause error) *finding {
	chains, err := verify.VerifyLeafCertificate(cert.NotBefore, cert, trusted)
	if err != nil {
		return untrusted("a certificate from an authority that the trusted root does not list")
	}

	var times []time.Time // at which a log or a timestamp authority saw the signature
	entries, _ := entity.TlogEntries()
	for _, entry := range entries {
		if entry.HasInclusionPromise() {
			times = append(times, entry.IntegratedTime())
		}
	}
	stamps, _, _ := verify.VerifySignedTimestamp(entity, trusted)
	for _, stamp := range stamps {
		times = append(times, stamp.Time)
	}
	for _, signed := range times {
		if signed.Before(cert.NotBefore) || signed.After(cert.NotAfter) {
			return expired(signed, cert)
		}
	}

	if len(trusted.RekorLogs()) > 0 {
		if len(entries) == 0 {
			return untrusted("a signature without a transparency log entry")
		}
		if _, err := verify.VerifyTlogEntry(entity, trusted, 1, true); err != nil {
			return untrusted("a signature whose transparency log entry does not verify")
		}
	} else if len(stamps) == 0 {
		times = nil // The times all come from log entries, and the root trusts no log.
	}
	if len(times) == 0 {
		return untrusted("a signature without a trusted timestamp")
	}
	if len(trusted.CTLogs()) > 0 && verify.VerifySignedCertificateTimestamp(chains, 1, trusted) != nil {
		return untrusted("a certificate without a trusted signed certificate timestamp (SCT)")
	}
	return damaged(cause)
}

// identityIn describes the identity that a certificate claims, for a message.
func identityIn(cert *x509.Certificate) string {
	summary, err := certificate.SummarizeCertificate(cert)
	if err != nil {
		return "no readable identity"
	}
	issuer := cmp.Or(summary.Issuer, "no issuer")
	return describeIdentity(printable(summary.SubjectAlternativeName), printable(issuer), printable(summary.SourceRepositoryURI))
}

func describeIdentity(subject, issuer, repository string) string {
	if repository != "" {
		issuer += " for the source repository " + repository
	}
	return "identity " + subject + " from " + issuer
}
