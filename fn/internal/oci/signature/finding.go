package signature

// This file words the error for an image that has no good signature. Each rejected attachment
// gives a finding, and newFailure joins the most useful ones:
//
//	expected a signature by key sha256:0123456789ab…, but found a signature by another key

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"berth.fn/berth/fn/internal/problem"
)

// finding is one reason why an image does not pass.
type finding struct {
	rank rank
	// text follows "but found" in the message. If the check failed, it follows "but".
	text   string
	remedy string
	// cause is the error that kept the check from being made, or nil.
	cause error
}

// isFailedCheck reports whether something could not be read, as opposed to being read and rejected.
func (f finding) isFailedCheck() bool { return f.cause != nil }

// withLocation returns a copy of f whose text ends in where, such as " on the image's index". The
// text of a failed check ends in an error message, and is left as it is.
func (f finding) withLocation(where string) *finding {
	if !f.isFailedCheck() {
		f.text += where
	}
	return &f
}

// rank orders findings, the most useful first. The first one gives the remedy.
type rank int

const (
	rankUnavailable rank = iota // This is first because what could not be read may be a good signature.
	rankTooMany
	rankExpired
	rankUntrusted
	rankOtherImage
	rankOtherSigner
	rankDamaged
	rankAttestation
	rankUnsigned
)

const (
	maxFindings = 3   // named in one message
	maxQuoted   = 300 // characters of a text that came from the registry

	signAgain = "have this digest signed again"
	signImage = "have the image signed with `cosign sign`"
)

func unreadable(err error) *finding {
	why, remedy := err.Error(), "check access to the registry and try again"
	if known, ok := errors.AsType[*problem.Error](err); ok && known.Remedy != "" {
		why, remedy = known.Cause, known.Remedy
	}
	return &finding{rank: rankUnavailable, text: "signatures could not be read: " + oneLine(why), remedy: remedy, cause: err}
}

func rootUnavailable(err error) *finding {
	return &finding{
		rank:   rankUnavailable,
		text:   "Sigstore's public trusted root could not be fetched: " + oneLine(err.Error()),
		remedy: "allow access to it, or set keyless.trustedRoot",
		cause:  err,
	}
}

func tooMany(what string, limit int) *finding {
	return &finding{rank: rankTooMany, text: fmt.Sprintf("more than the %d %s that are read", limit, what), remedy: "delete obsolete signatures and attestations from the registry"}
}

func expired(signed time.Time, cert *x509.Certificate) *finding {
	utc := func(t time.Time) string { return t.UTC().Format(time.RFC3339) }
	found := fmt.Sprintf("a certificate that was not valid at signing time (signed %s, valid %s to %s)", utc(signed), utc(cert.NotBefore), utc(cert.NotAfter))
	return &finding{rank: rankExpired, text: found, remedy: signAgain}
}

func untrusted(found string) *finding {
	return &finding{rank: rankUntrusted, text: found, remedy: "set keyless.trustedRoot to that of the signer's Sigstore, or " + signAgain}
}

func otherImage(digest string) *finding {
	return &finding{rank: rankOtherImage, text: "a signature copied from another image (" + printable(digest) + ")", remedy: "distrust this image until its publisher signs this very digest"}
}

func otherSigner(found string) *finding {
	return &finding{rank: rankOtherSigner, text: found, remedy: "check with the publisher who signs, and correct spec.verify or " + signAgain}
}

func damaged(err error) *finding {
	return &finding{rank: rankDamaged, text: "a damaged signature (" + printable(err.Error()) + ")", remedy: "copy the signatures from their source again, or " + signAgain}
}

func attestation(kind string) *finding {
	return &finding{rank: rankAttestation, text: fmt.Sprintf("an attestation (%q) that is not an image signature", printable(kind)), remedy: signImage}
}

func oversized() *finding {
	return &finding{rank: rankAttestation, text: "an attachment too large to be an image signature", remedy: signImage}
}

func unsigned() *finding {
	return &finding{rank: rankUnsigned, text: "no signature", remedy: "have the image signed, copy its signatures along if it is mirrored, or narrow the entry's match"}
}

// newFailure returns the error for a verifier that has accepted no signature. It sorts findings in
// place, so that the text does not depend on the order in which a registry lists attachments.
func newFailure(v *Verifier, findings []*finding) error {
	if len(findings) == 0 {
		findings = []*finding{unsigned()}
	}
	slices.SortFunc(findings, func(a, b *finding) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.text, b.text))
	})
	findings = slices.CompactFunc(findings, func(a, b *finding) bool { return a.text == b.text })

	first := findings[0]
	if first.isFailedCheck() {
		failure := problem.Errorf("%w", first.cause).Fix("%s", first.remedy)
		failure.Cause = fmt.Sprintf("expected a signature by %s, but %s", v, first.text)
		return failure
	}
	var found []string
	for _, f := range findings[:min(len(findings), maxFindings)] {
		found = append(found, f.text)
	}
	if len(findings) > maxFindings {
		found = append(found, fmt.Sprintf("%d more", len(findings)-maxFindings))
	}
	return problem.Errorf("expected a signature by %s, but found %s", v, strings.Join(found, ", and ")).Fix("%s", first.remedy)
}

// printable shortens text that anyone may have written, and makes it safe for a terminal.
func printable(text string) string {
	runes := []rune(oneLine(text))
	if len(runes) > maxQuoted {
		return string(runes[:maxQuoted]) + "…"
	}
	return string(runes)
}

// oneLine replaces each run of spaces and unprintable characters with one space. That includes
// no-break spaces, which protobuf puts into its errors in some builds and not in others.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// abbreviate shortens a SHA-256 digest for a message. Callers pass only digests that this package
// has formatted, so the digest is long enough.
func abbreviate(digest string) string {
	const shownDigits = 12
	return digest[:len("sha256:")+shownDigits] + "…"
}
