package signature

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"berth.fn/berth/tests/testsigner"
)

func TestUnsigned(t *testing.T) {
	expect(t, newRepository(t).verify(t, byKey), "expected a signature by key sha256:46e2c0a3cd6a…, but found no signature: have the image signed")
}

func TestOneGoodSignatureAmongBadOnesPasses(t *testing.T) {
	eachLayout(t, func(t *testing.T, r *repository, layout testsigner.Layout) {
		truncate := func(s *testsigner.Signature) { s.Blob = s.Blob[:len(s.Blob)/2] }
		r.sign(t, stranger, testsigner.Tag)
		r.sign(t, stranger, testsigner.Bundle)
		r.signAnd(t, release, testsigner.Tag, truncate)
		r.signAnd(t, release, testsigner.Bundle, truncate)
		expect(t, r.verify(t, byKey), "found a signature by another key, and a signature by another key (sha256:")

		r.sign(t, release, layout)
		r.sign(t, testsigner.NewKey("latecomer"), layout)
		expect(t, r.verify(t, byKey), "")
	})
}

func TestCopiedSignature(t *testing.T) {
	eachLayout(t, func(t *testing.T, r *repository, layout testsigner.Layout) {
		other := r.push(t)
		for _, signer := range []*testsigner.Signer{release, certify(testsigner.Identity{})} {
			check(t, must(signer.Signature(other.String(), layout)).Attach(r.image.String()))
		}
		want := "a signature copied from another image (" + other.DigestStr() + ")"
		expect(t, r.verify(t, byKey), want)
		expect(t, r.verify(t, byIdentity), want)
	})
}

func TestAttestationIsNoSignature(t *testing.T) {
	const provenance = "https://slsa.dev/provenance/v1"
	r := newRepository(t)
	check(t, release.Attest(r.image.String(), provenance))
	check(t, certify(testsigner.Identity{}).Attest(r.image.String(), provenance))
	want := `found an attestation ("` + provenance + `") that is not an image signature:`
	expect(t, r.verify(t, byKey), want)
	expect(t, r.verify(t, byIdentity), want)
}

func TestAlteredSignature(t *testing.T) {
	replace := func(old, replacement string) func(*testsigner.Signature) {
		return func(s *testsigner.Signature) { s.Blob = bytes.Replace(s.Blob, []byte(old), []byte(replacement), 1) }
	}
	for name, tt := range map[string]struct {
		layout testsigner.Layout
		edit   func(*testsigner.Signature)
		want   string
	}{
		"payload":       {testsigner.Tag, replace("null", "{}"), "another key"},
		"claim type":    {testsigner.Tag, replace("image signature", "note"), `an attestation ("cosign container note")`},
		"no signature":  {testsigner.Tag, func(s *testsigner.Signature) { clear(s.Annotations) }, "damaged signature (its annotation " + signatureAnnotation},
		"signature":     {testsigner.Bundle, replace(`"sig":"ME`, `"sig":"MF`), "damaged signature (it names this key, but does not verify)"},
		"payload type":  {testsigner.Bundle, replace("vnd.in-toto+json", "json"), `an attestation ("application/json")`},
		"not JSON":      {testsigner.Bundle, replace("{", "\x1b[2J\n"), "a damaged signature"},
		"newer version": {testsigner.Bundle, replace("v0.3", "v0.9"), "v0.9 is not yet supported"},
		"huge":          {testsigner.Bundle, replace("{", "{"+strings.Repeat(" ", maxBlobSize)), "too large"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepository(t)
			r.signAnd(t, release, tt.layout, tt.edit)
			expect(t, r.verify(t, byKey), tt.want)
		})
	}
}

func TestSignaturesAreFetchedOnce(t *testing.T) {
	r := newRepository(t)
	r.sign(t, release, testsigner.Tag)
	r.sign(t, certify(testsigner.Identity{}), testsigner.Tag)
	verifiers := []*Verifier{must(newVerifier(byKey)), must(newVerifier(Signer{PublicKey: stranger.PublicKey()})), must(newVerifier(byIdentity))}

	const runs = 4
	var wg sync.WaitGroup
	for range runs {
		wg.Go(func() {
			errs := Verify(t.Context(), r, Image{Digest: r.image.DigestStr()}, verifiers)
			expect(t, errs[0], "")
			expect(t, errs[1], "found a keyless signature that claims identity "+subject+" from "+issuer+", and a signature by another key:")
			expect(t, errs[2], "")
		})
	}
	wg.Wait()
	Verify(t.Context(), r, Image{Digest: r.image.DigestStr(), Tag: "v1"}, nil)
	if got := r.calls.Load(); got != 3*runs {
		t.Errorf("%d calls in %d runs, want a manifest, a blob and a list of referrers in each", got, runs)
	}
}

func TestIndexSignatureCoversItsPlatforms(t *testing.T) {
	eachLayout(t, func(t *testing.T, r *repository, layout testsigner.Layout) {
		index := must(random.Index(16, 1, 2))
		check(t, remote.WriteIndex(r.Tag("v1"), index))
		signed := r.Digest(must(index.Digest()).String()).String()
		platform := must(index.IndexManifest()).Manifests[1].Digest.String()
		verify := func(image Image) error {
			return Verify(t.Context(), r, image, []*Verifier{must(newVerifier(byKey))})[0]
		}

		check(t, stranger.Sign(signed, layout))
		expect(t, verify(Image{Digest: platform, Tag: "v1"}), "on the image's index")

		check(t, release.Sign(signed, layout))
		expect(t, verify(Image{Digest: platform, Tag: "v1"}), "")
		expect(t, verify(Image{Digest: platform}), "no signature")
		expect(t, verify(Image{Digest: platform, Tag: "absent"}), "no signature")
		expect(t, verify(Image{Digest: r.image.DigestStr(), Tag: "v1"}), "no signature")
	})
}

// editedReferrers is a repository that answers for referrers in its own way.
type editedReferrers struct {
	*repository
	edit func([]v1.Descriptor) ([]v1.Descriptor, error)
}

func (e editedReferrers) Referrers(ctx context.Context, digest string) ([]v1.Descriptor, error) {
	return e.edit(must(e.repository.Referrers(ctx, digest)))
}

func (r *repository) verifyWithReferrers(t *testing.T, edit func([]v1.Descriptor) ([]v1.Descriptor, error)) error {
	t.Helper()
	return Verify(t.Context(), editedReferrers{r, edit}, Image{Digest: r.image.DigestStr()}, []*Verifier{must(newVerifier(byKey))})[0]
}

func TestArtifactTypeIsOnlyAHint(t *testing.T) {
	for _, api := range []bool{true, false} {
		r := newRepository(t, registry.WithReferrersSupport(api))
		r.sign(t, release, testsigner.Bundle)
		for _, artifactType := range []string{"", "application/vnd.oci.empty.v1+json"} {
			expect(t, r.verifyWithReferrers(t, func(ds []v1.Descriptor) ([]v1.Descriptor, error) {
				return []v1.Descriptor{{Digest: ds[0].Digest, ArtifactType: artifactType}}, nil
			}), "")
		}
	}
}

func TestReferrersAreBounded(t *testing.T) {
	flood := func(ds []v1.Descriptor) ([]v1.Descriptor, error) {
		for i := range 10 * maxReferrers {
			ds = append(ds, v1.Descriptor{Digest: v1.Hash{Algorithm: "sha256", Hex: fmt.Sprintf("%064x", i)}})
		}
		return ds, nil
	}
	r := newRepository(t)
	expect(t, r.verifyWithReferrers(t, flood), "more than the 100 referrers that are read")
	if got := r.calls.Load(); got != 2+maxReferrers {
		t.Errorf("%d calls, want %d", got, 2+maxReferrers)
	}
	r.sign(t, release, testsigner.Bundle)
	expect(t, r.verifyWithReferrers(t, flood), "")
}

func TestSignaturesAreBounded(t *testing.T) {
	r := newRepository(t)
	r.sign(t, release, testsigner.Tag)
	for range maxSignatures {
		r.sign(t, stranger, testsigner.Tag)
	}
	expect(t, r.verify(t, byKey), "more than the 100 signatures that are read")

	r.sign(t, release, testsigner.Bundle)
	expect(t, r.verify(t, byKey), "")
}

func TestMessageDoesNotDependOnOrder(t *testing.T) {
	r := newRepository(t)
	for i := range 5 {
		r.sign(t, testsigner.NewKey(fmt.Sprint(i)), testsigner.Bundle)
	}
	err := r.verify(t, byKey)
	expect(t, err, ", and 2 more:")
	expect(t, r.verifyWithReferrers(t, func(ds []v1.Descriptor) ([]v1.Descriptor, error) {
		slices.Reverse(ds)
		return ds, nil
	}), err.Error())
}

func TestUnreachableRegistry(t *testing.T) {
	down := errors.New("connection\nrefused")
	fail := func([]v1.Descriptor) ([]v1.Descriptor, error) { return nil, down }
	r := newRepository(t)
	r.sign(t, stranger, testsigner.Tag)

	err := r.verifyWithReferrers(t, fail)
	expect(t, err, "but signatures could not be read: connection refused: check access")
	if !errors.Is(err, down) {
		t.Errorf("%v does not wrap the source's error", err)
	}

	r.sign(t, release, testsigner.Tag)
	expect(t, r.verifyWithReferrers(t, fail), "")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Verify(ctx, r, Image{Digest: r.image.DigestStr()}, []*Verifier{must(newVerifier(byKey))})[0]; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
}

func FuzzBundle(f *testing.F) {
	digest := digestOf(nil)
	other := "registry.example/app@" + digestOf([]byte("other"))
	f.Add(must(release.Signature(other, testsigner.Bundle)).Blob)
	f.Add(must(certify(testsigner.Identity{}).Signature(other, testsigner.Bundle)).Blob)
	f.Add([]byte(`{"mediaType":"` + bundleMediaType + `.v0.3+json","dsseEnvelope":{},"verificationMaterial":{"certificate":{},"tlogEntries":[{}]}}`))
	f.Add([]byte("null"))
	verifiers := []*Verifier{must(newVerifier(byKey)), must(newVerifier(byIdentity))}

	f.Fuzz(func(t *testing.T, data []byte) {
		sig, problem := parseLayer(descriptor{MediaType: bundleMediaType}, data)
		for _, v := range verifiers {
			if sig != nil {
				problem = sig.check(t.Context(), v, digest)
			}
			if problem == nil {
				t.Fatalf("%s accepts a bundle for a digest that nobody signed", v)
			}
			expect(t, newFailure(v, []*finding{problem}), "but found")
		}
	})
}
