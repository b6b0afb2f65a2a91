package signature

// This file fetches whatever is attached to an image's digest and looks like a signature. cosign
// stores signatures in two layouts, which are read in this order:
//
//  1. as the layers of the manifest with the tag sha256-HEX.sig
//  2. as the layers of the image's referrers, which are manifests that name the image as their subject

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Anybody who can push to a repository can attach any number of files, so these limits bound what
// is fetched for one digest.
const (
	maxReferrers  = 100
	maxSignatures = 100     // in each layout
	maxBlobSize   = 1 << 20 // signatures take some 10 KiB; attestations can take far more
)

// descriptor is like v1.Descriptor, but still decodes if its digest is malformed. One bad entry
// therefore does not hide the others in its manifest.
type descriptor struct {
	MediaType   string            `json:"mediaType"`
	Digest      string            `json:"digest"`
	Size        int64             `json:"size"`
	Annotations map[string]string `json:"annotations"`
}

// fetchSignatures yields one pair for each attachment of a digest: the unverified signature, or
// else a finding that says why the attachment is unusable. It stops fetching when the caller
// leaves its loop.
func fetchSignatures(ctx context.Context, src Source, digest string) iter.Seq2[*signature, *finding] {
	return func(yield func(*signature, *finding) bool) {
		w := walker{src: src, yield: yield, blobs: map[string][]byte{}}
		signatureTag := strings.Replace(digest, ":", "-", 1) + ".sig"
		goOn := w.walkManifest(ctx, signatureTag)
		if goOn {
			w.count = 0 // Each layout has its own limit.
			w.walkReferrers(ctx, digest)
		}
	}
}

// walker goes through the attachments of one digest. A method that returns a bool returns false
// when the walk has to stop.
type walker struct {
	src   Source
	yield func(*signature, *finding) bool
	// blobs caches blobs by digest, because the signatures of one image often share a payload.
	blobs map[string][]byte
	// count is the number of signatures met in the current layout.
	count int
}

// walkReferrers yields the signatures in the referrers of a digest, the likeliest first.
func (w *walker) walkReferrers(ctx context.Context, digest string) {
	referrers, err := w.src.Referrers(ctx, digest)
	if err != nil {
		w.yieldError(ctx, err)
		return
	}
	// Some registries drop a referrer's annotations, or give its config's media type as its artifact
	// type. These fields therefore decide only the order, and no referrer is skipped because of them.
	referrers = slices.SortedFunc(slices.Values(referrers), func(a, b v1.Descriptor) int {
		return cmp.Or(cmp.Compare(likelihoodOf(b), likelihoodOf(a)), cmp.Compare(a.Digest.String(), b.Digest.String()))
	})
	for i, referrer := range referrers {
		if i == maxReferrers {
			w.yield(nil, tooMany("referrers", maxReferrers))
			return
		}
		goOn := w.walkManifest(ctx, referrer.Digest.String())
		if !goOn || w.count > maxSignatures {
			return
		}
	}
}

// likelihood says how likely a referrer is to be an image signature. Higher is likelier.
type likelihood int

const (
	claimsOtherPredicate likelihood = iota
	claimsNothing
	claimsBundle
	claimsSignature
)

func likelihoodOf(referrer v1.Descriptor) likelihood {
	predicate, hasPredicate := referrer.Annotations[predicateAnnotation]
	switch {
	case predicate == signPredicate:
		return claimsSignature
	case hasPredicate:
		return claimsOtherPredicate
	case strings.HasPrefix(referrer.ArtifactType, bundleMediaType):
		return claimsBundle
	default:
		return claimsNothing
	}
}

// walkManifest fetches the manifest with a tag or digest, and yields the signatures among its layers.
func (w *walker) walkManifest(ctx context.Context, reference string) bool {
	body, found, err := w.src.Manifest(ctx, reference)
	if err != nil {
		return w.yieldError(ctx, err)
	}
	if !found {
		return true
	}
	var manifest struct {
		Layers []descriptor `json:"layers"`
	}
	if json.Unmarshal(body, &manifest) != nil {
		return w.yield(nil, damaged(errors.New("its manifest is malformed")))
	}
	// cosign appends each new signature, so going backward tries the newest first.
	for _, layer := range slices.Backward(manifest.Layers) {
		if layer.MediaType != simpleSigningMediaType && !strings.HasPrefix(layer.MediaType, bundleMediaType) {
			continue
		}
		w.count++
		if w.count > maxSignatures {
			return w.yield(nil, tooMany("signatures", maxSignatures))
		}
		goOn := w.yieldLayer(ctx, layer)
		if !goOn {
			return false
		}
	}
	return true
}

// yieldLayer fetches and parses one layer, and yields the outcome.
func (w *walker) yieldLayer(ctx context.Context, layer descriptor) bool {
	if _, err := v1.NewHash(layer.Digest); err != nil {
		return w.yield(nil, damaged(errors.New("its manifest holds an invalid digest")))
	}
	if layer.Size > maxBlobSize {
		return w.yield(nil, oversized())
	}
	blob, ok := w.blobs[layer.Digest]
	if !ok {
		var err error
		blob, err = w.src.Blob(ctx, layer.Digest)
		if err != nil {
			return w.yieldError(ctx, err)
		}
		if len(blob) > maxBlobSize { // The size in the manifest may be false.
			return w.yield(nil, oversized())
		}
		w.blobs[layer.Digest] = blob
	}
	return w.yield(parseLayer(layer, blob))
}

// yieldError yields a failure of the Source as a finding. The walk goes on unless ctx has ended,
// since the next attachment may still be readable.
func (w *walker) yieldError(ctx context.Context, err error) bool {
	return w.yield(nil, unreadable(err)) && ctx.Err() == nil
}
