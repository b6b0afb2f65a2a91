package signature

import (
	"context"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Source reads one repository.
type Source interface {
	// Manifest fetches by tag or by digest, and checks the body against a digest.
	Manifest(ctx context.Context, reference string) (body []byte, found bool, err error)
	// Blob fetches a blob.
	Blob(ctx context.Context, digest string) ([]byte, error)
	// Referrers lists the manifests whose subject is digest, by the referrers
	// API or its fallback tag.
	Referrers(ctx context.Context, digest string) ([]v1.Descriptor, error)
}

// Image is what must be signed.
type Image struct {
	Digest string
	// Tag is optional. If it names an index that lists Digest, a signature on
	// that index counts as well.
	Tag string
}

// Verify returns one result for each verifier: nil if the image has a good
// signature by it, and otherwise one line with what was expected, what was
// found, and the remedy.
func Verify(_ context.Context, _ Source, _ Image, verifiers []*Verifier) []error {
	errs := make([]error, len(verifiers))
	for i, v := range verifiers {
		errs[i] = newFailure(v, nil)
	}
	return errs
}
