package signature

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sigstore/sigstore-go/pkg/root"

	"berth.fn/berth/tests/testsigner"
)

// certify returns a signer for id, which defaults to the expected identity.
func certify(id testsigner.Identity) *testsigner.Signer {
	id.Issuer, id.Subject = cmp.Or(id.Issuer, issuer), cmp.Or(id.Subject, subject)
	return must(authority.Certify(id))
}

func TestKeyless(t *testing.T) {
	type identity = testsigner.Identity
	const log, stamp, sct = testsigner.LogEntry, testsigner.Timestamp, testsigner.SCT
	yesterday, tomorrow := time.Now().AddDate(0, 0, -1), time.Now().AddDate(0, 0, 1)
	for name, tt := range map[string]struct {
		signer      *testsigner.Signer
		rootWithout testsigner.Evidence
		want        string
	}{
		"all evidence":         {certify(identity{}), 0, ""},
		"dated by the log":     {certify(identity{Without: stamp}), 0, ""},
		"root without logs":    {certify(identity{Without: log | sct}), log | sct, ""},
		"needless evidence":    {certify(identity{}), stamp | sct, ""},
		"no log entry":         {certify(identity{Without: log}), 0, "without a transparency log entry"},
		"no SCT":               {certify(identity{Without: sct}), 0, "(SCT)"},
		"no timestamp":         {certify(identity{Without: log | stamp}), log, "without a trusted timestamp"},
		"dated by a stray log": {certify(identity{Without: stamp}), log, "without a trusted timestamp"},
		"expired":              {certify(identity{NotBefore: yesterday}), 0, "not valid at signing time"},
		"expired by timestamp": {certify(identity{NotBefore: yesterday, Without: log}), log, "not valid at signing time"},
		"not yet valid":        {certify(identity{NotBefore: tomorrow}), 0, "not valid at signing time"},
		"another subject":      {certify(identity{Subject: "eve@example.com"}), 0, "found a signature by identity eve@example.com from " + issuer + ":"},
		"another issuer":       {certify(identity{Issuer: "https://evil.example\n\x1b[2J"}), 0, "from https://evil.example [2J:"},
		"another authority":    {must(testsigner.NewAuthority("theirs").Certify(identity{Issuer: issuer, Subject: subject})), 0, "an authority that the trusted root does not list"},
		"key instead":          {release, 0, "a signature made with a key"},
	} {
		t.Run(name, func(t *testing.T) {
			eachLayout(t, func(t *testing.T, r *repository, layout testsigner.Layout) {
				r.sign(t, tt.signer, layout)
				expect(t, r.verify(t, Signer{Issuer: issuer, Subject: subject, TrustedRoot: authority.TrustedRootWithout(tt.rootWithout)}), tt.want)
			})
		})
	}
}

func TestSubjectRegexpIsAnchored(t *testing.T) {
	r := newRepository(t)
	r.sign(t, certify(testsigner.Identity{}), testsigner.Bundle)
	for pattern, want := range map[string]string{
		`https://ci\.example/app/.*`:   "",
		`^https://ci\.example/app/.*$`: "",
		`https://ci\.example/app/`:     "found a signature by identity",
		`ci\.example/app/.*`:           "found a signature by identity",
		`https|v1`:                     "found a signature by identity",
	} {
		expect(t, r.verify(t, Signer{Issuer: issuer, SubjectRegexp: pattern, TrustedRoot: authority.TrustedRoot()}), want)
	}
}

func TestBackdatedLogEntry(t *testing.T) {
	eachLayout(t, func(t *testing.T, r *repository, layout testsigner.Layout) {
		signer := certify(testsigner.Identity{NotBefore: time.Unix(1700000000, 0), Without: testsigner.Timestamp})
		backdate := func(text string) string {
			return regexp.MustCompile(`"integratedTime":\d+`).ReplaceAllString(text, `"integratedTime":1700000001`)
		}
		r.signAnd(t, signer, layout, func(s *testsigner.Signature) {
			s.Blob = []byte(backdate(string(s.Blob)))
			s.Annotations[rekorAnnotation] = backdate(s.Annotations[rekorAnnotation])
		})
		expect(t, r.verify(t, byIdentity), "transparency log entry does not verify")
	})
}

func TestMalformedAnnotations(t *testing.T) {
	for _, annotation := range []string{certificateAnnotation, rekorAnnotation, timestampAnnotation} {
		r := newRepository(t)
		r.signAnd(t, certify(testsigner.Identity{}), testsigner.Tag, func(s *testsigner.Signature) { s.Annotations[annotation] = "{" })
		expect(t, r.verify(t, byIdentity), "a damaged signature (its annotation "+annotation+" is malformed)")
	}
}

// Without a log, nothing but the signature itself ties a certificate to a payload.
func TestCertificateAloneProvesNothing(t *testing.T) {
	eachLayout(t, func(t *testing.T, r *repository, layout testsigner.Layout) {
		other := r.push(t)
		signer := certify(testsigner.Identity{Without: testsigner.LogEntry})
		sig := must(signer.Signature(other.String(), layout))
		wanted := must(signer.Signature(r.image.String(), layout)).Blob
		if payload := regexp.MustCompile(`"payload":"[^"]*"`); layout == testsigner.Bundle {
			wanted = payload.ReplaceAll(sig.Blob, payload.Find(wanted))
		}
		sig.Blob = wanted
		check(t, sig.Attach(r.image.String()))
		expect(t, r.verify(t, Signer{Issuer: issuer, Subject: subject, TrustedRoot: authority.TrustedRootWithout(testsigner.LogEntry)}), "a damaged signature (failed to verify signature")
	})
}

func TestChainAnnotationLinksToTheRoot(t *testing.T) {
	signer, r := certify(testsigner.Identity{}), newRepository(t)
	intermediate := must(parseTrustedRoot([]byte(authority.TrustedRoot()))).FulcioCertificateAuthorities()[0].(*root.FulcioCertificateAuthority).Intermediates[0]
	rootOnly := byIdentity
	rootOnly.TrustedRoot = strings.Replace(rootOnly.TrustedRoot, `{"rawBytes":"`+base64.StdEncoding.EncodeToString(intermediate.Raw)+`"},`, "", 1)

	r.signAnd(t, signer, testsigner.Tag, func(s *testsigner.Signature) { delete(s.Annotations, chainAnnotation) })
	expect(t, r.verify(t, rootOnly), "an authority that the trusted root does not list")
	r.sign(t, signer, testsigner.Tag)
	expect(t, r.verify(t, rootOnly), "")
}

func TestSourceRepository(t *testing.T) {
	const ours, theirs = "https://github.com/example/shop", "https://github.com/example/shop-fork"
	expected := byIdentity
	expected.SourceRepository = ours
	for built, want := range map[string]string{
		ours:   "",
		theirs: "for the source repository " + theirs + ":",
		"":     "found a signature by identity " + subject + " from " + issuer + ":",
	} {
		t.Run(built, func(t *testing.T) {
			eachLayout(t, func(t *testing.T, r *repository, layout testsigner.Layout) {
				r.sign(t, certify(testsigner.Identity{SourceRepository: built}), layout)
				expect(t, r.verify(t, expected), want)
				expect(t, r.verify(t, byIdentity), "")
			})
		})
	}

	id := func(repository string) string {
		return must(newVerifier(Signer{Issuer: "i", Subject: "s", SourceRepository: repository})).ID()
	}
	if released := digestOf([]byte("keyless\n1:i\n1:s\n0:\n0:")); id("") != released || id(ours) == released || id(ours) == id(theirs) {
		t.Errorf("got the IDs %s, %s and %s; want %s and two others", id(""), id(ours), id(theirs), released)
	}
	if _, err := newVerifier(Signer{Issuer: issuer, Subject: subject, SourceRepository: "example/shop"}); err == nil || !strings.Contains(err.Error(), "not a URL") {
		t.Errorf("got %v for a repository that is no URL", err)
	}
}
