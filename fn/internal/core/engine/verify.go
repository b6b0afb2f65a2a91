package engine

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/plan"
	"berth.fn/berth/fn/internal/oci/imageref"
)

// concurrentVerifications bounds the digests whose signatures are in memory at once.
const concurrentVerifications = 32

var errNoProof = errors.New("no lock holds proof of its signature, and this run fetches none: run `berth lock` where there is a network")

// verification is the check of one digest, for the entries that no lock has a proof of.
type verification struct {
	SignatureCheck
	failures []error
	// late says that the time had run out before the check ended.
	late bool
}

// verify fails every image that has to be signed and is not. It returns those
// that failed only after the time had run out.
func (r *run) verify(ctx context.Context) (unchecked map[*plan.Image]bool) {
	if r.policy.Spec.Verify == nil {
		return nil
	}
	work := r.verifications()
	var group errgroup.Group
	group.SetLimit(concurrentVerifications)
	for _, v := range work {
		group.Go(func() error {
			if v.failures = slices.Repeat([]error{errNoProof}, len(v.Entries)); r.fetchesSignatures() {
				v.failures, v.late = r.verifier.Verify(ctx, v.SignatureCheck), ctx.Err() != nil
			}
			return nil
		})
	}
	_ = group.Wait() // The failures are in work.

	unchecked = map[*plan.Image]bool{}
	for owner, image := range r.images {
		v := work[signed(image)]
		if r.judgeSignatures(image, v, &owner.Results); v != nil && v.late && image.Failed {
			unchecked[image], r.out.Unfinished = true, true
		}
	}
	return unchecked
}

// verifications returns what has to be checked, by repository and digest.
func (r *run) verifications() map[imageref.Ref]*verification {
	var batch batch[imageref.Ref]
	work := map[imageref.Ref]*verification{}
	for _, image := range r.images {
		subject := signed(image)
		for _, entry := range image.Verify {
			if proof := r.proof(subject, entry); subject.Digest == "" || r.Lock.Has(proof) || r.From.Has(proof) {
				continue
			}
			if work[subject] == nil {
				work[subject] = &verification{SignatureCheck: SignatureCheck{Tag: image.Source().Tag}}
			}
			i, v := batch.add(subject, r.lookup(image, subject, subject.Digest)), work[subject]
			if v.Lookup = batch.lookups[i]; !slices.Contains(v.Entries, entry) {
				v.Entries = append(v.Entries, entry)
			}
		}
	}
	return work
}

// signed returns the repository and digest that a signature has to be for.
func signed(image *plan.Image) imageref.Ref {
	if image.Verify == nil || image.Failed {
		return imageref.Ref{}
	}
	source := image.Source()
	return imageref.Ref{Name: source.Repository(), Digest: source.Digest}
}

func (r *run) proof(subject imageref.Ref, entry int) lock.Proof {
	return lock.NewProof(subject.Name, subject.Digest, r.verifier.Signer(entry).ID)
}

// judgeSignatures reports an image's failures, or else keeps its proofs for the
// lock. v is nil where there was nothing to check.
func (r *run) judgeSignatures(image *plan.Image, v *verification, results *report.Results) {
	subject := signed(image)
	if image.Verify != nil && subject.Digest == "" {
		remedy := "pin it with an image rule"
		if image.Pin.Image != "" || image.Site.Withheld != "" {
			remedy = "mend what keeps it from being pinned"
		} else if r.Cluster != nil {
			remedy = `write its digest, or have berth pin it, which takes an image rule, a workload that no controller owns and, under optIn, the label berth.fn/enabled: "true"`
		}
		results.Errorf(report.Unverified, image.Place(), "%q must be signed by %s (spec.verify[%d]), but is not pinned to a digest that could be checked: %s",
			image.Site.Text, r.verifier.Signer(image.Verify[0]).Name, image.Verify[0], remedy)
		return
	}
	written := image.Written()
	for _, entry := range image.Verify {
		if err := v.failure(entry); r.Cluster.excuses(err, subject.Digest) {
			results.Warnf(report.Unreachable, image.Place(), "%q is deployed already, and was not verified again: %v", written, err)
		} else if err != nil {
			results.Errorf(report.Unverified, image.Place(), "%q fails spec.verify[%d]: %v", written, entry, err)
			image.Failed = true
		}
	}
	if image.Failed || !r.lockGrows() || image.Update == config.EveryRun {
		return
	}
	for _, entry := range image.Verify {
		r.out.LockChanges.Proofs[r.proof(subject, entry)] = true
	}
}

// failure returns why an entry is not satisfied, or nil.
func (v *verification) failure(entry int) error {
	if v == nil || !slices.Contains(v.Entries, entry) {
		return nil
	}
	return v.failures[slices.Index(v.Entries, entry)]
}
