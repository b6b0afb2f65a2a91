package engine

import (
	"context"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/imageref"
)

// CheckRemote is an optional stage that reports the digests which the cluster would not be able
// to pull.
func (v *Verified) CheckRemote(ctx context.Context) {
	r := v.run
	ctx, cancel := context.WithDeadline(ctx, r.deadline)
	defer cancel()

	var batch batch[imageref.Ref]
	for _, image := range r.images {
		ref := pulledAs(image)
		if ref.Digest != "" {
			batch.add(ref, r.lookup(image, ref, ref.Digest))
		}
	}
	answers := batch.resolve(ctx, r.resolver)
	for owner, image := range r.images {
		answer := answers[pulledAs(image)]
		if answer.Err == nil {
			continue
		}
		if answer.Reason == report.NotFound {
			owner.Results.Errorf(report.NotFound, image.Place(), "the registry does not have the digest of %q, so the cluster cannot pull it", image.Written()).
				Fix("copy it there, or move the pin with `berth update`")
		} else {
			owner.Results.Errorf(answer.Reason, image.Place(), "cannot tell whether %q can be pulled: %v", image.Written(), answer.Err)
		}
	}
}

// pulledAs returns the repository and digest that the cluster will ask for.
func pulledAs(image *plan.Image) imageref.Ref {
	written := image.Written()
	return imageref.Ref{Name: written.Repository(), Digest: written.Digest}
}
