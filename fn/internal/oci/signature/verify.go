package signature

import (
	"context"
	"encoding/json"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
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

// Verify returns one result for each verifier. The result is nil if the image has a good signature
// by the verifier's signer. Otherwise it is a *problem.Error that says what was expected and what
// was found. If the Source failed, the result wraps its error.
//
// Signatures are fetched once for all verifiers, and only until all have passed.
func Verify(ctx context.Context, src Source, image Image, verifiers []*Verifier) []error {
	all := make(searches, len(verifiers))
	for i, v := range verifiers {
		all[i] = &search{verifier: v}
	}

	pending := all.checkSignatures(ctx, src, image.Digest, "")
	// The digest may be that of one platform's image, while the publisher has signed only the index.
	if len(pending) > 0 && image.Tag != "" {
		index, err := fetchEnclosingIndex(ctx, src, image)
		if err != nil {
			pending.addFinding(unreadable(err))
		} else if index != "" {
			pending = pending.checkSignatures(ctx, src, index, " on the image's index")
		}
	}

	errs := make([]error, len(all))
	for i, s := range all {
		if slices.Contains(pending, s) {
			errs[i] = newFailure(s.verifier, s.findings)
		}
	}
	return errs
}

// search is one verifier's search for a good signature. It is pending until the verifier accepts
// one. findings has the reasons for its rejections so far.
type search struct {
	verifier *Verifier
	findings []*finding
}

type searches []*search

// checkSignatures fetches the signatures of digest, and offers each to the pending searches. It
// returns the searches that are still pending. Each rejection is added to the search's findings,
// with the suffix where, such as " on the image's index".
func (pending searches) checkSignatures(ctx context.Context, src Source, digest, where string) searches {
	if len(pending) == 0 {
		return nil
	}
	for sig, unusable := range fetchSignatures(ctx, src, digest) {
		if unusable != nil {
			pending.addFinding(unusable.withLocation(where))
			continue
		}
		var stillPending searches
		for _, s := range pending {
			rejection := sig.check(ctx, s.verifier, digest)
			if rejection != nil {
				s.findings = append(s.findings, rejection.withLocation(where))
				stillPending = append(stillPending, s)
			}
		}
		pending = stillPending
		if len(pending) == 0 {
			break
		}
	}
	return pending
}

// addFinding adds the same finding to every search.
func (pending searches) addFinding(f *finding) {
	for _, s := range pending {
		s.findings = append(s.findings, f)
	}
}

// fetchEnclosingIndex returns the digest of the index that image.Tag points to, if that index lists
// image.Digest. Otherwise it returns "".
//
// It computes the digest from the bytes that it has parsed. If it believed a digest that the
// registry states, any index could claim the signature of another.
func fetchEnclosingIndex(ctx context.Context, src Source, image Image) (string, error) {
	body, found, err := src.Manifest(ctx, image.Tag)
	if err != nil || !found {
		return "", err
	}
	var index struct {
		MediaType types.MediaType `json:"mediaType"` // optional in OCI
		Manifests []descriptor    `json:"manifests"`
	}
	isIndex := json.Unmarshal(body, &index) == nil && (index.MediaType == "" || index.MediaType.IsIndex())
	if isIndex && slices.ContainsFunc(index.Manifests, func(d descriptor) bool { return d.Digest == image.Digest }) {
		return digestOf(body), nil
	}
	return "", nil
}
