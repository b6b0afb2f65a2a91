package signature

import (
	"context"
	"testing"

	"berth.fn/berth/tests/testsigner"
)

func TestPanicFailsOneVerifierOnly(t *testing.T) {
	r := newRepository(t)
	r.sign(t, release, testsigner.Bundle)
	fragile := &Verifier{authenticate: func(context.Context, *signature) *finding { panic("index out of range") }}

	errs := Verify(t.Context(), r, Image{Digest: r.image.DigestStr()}, []*Verifier{fragile, must(newVerifier(byKey))})
	expect(t, errs[0], "a damaged signature (index out of range)")
	expect(t, errs[1], "")
}
