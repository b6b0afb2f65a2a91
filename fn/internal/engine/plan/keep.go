package plan

// A cluster refuses most changes to some resources once it has them, such as a Job. Under Flux that
// fails the whole Kustomization. So this file leaves such a resource with the edits that it is
// deployed with, and withholds the new ones. If a Job is deployed with app:1@sha256:a and the
// policy asks for app:1@sha256:b, the Job keeps sha256:a, and berth warns.

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// KeepImmutable returns the next edits without the changes that a cluster would refuse, and warns of
// those. It updates the plans of the images concerned. deployed returns the edits that the cluster
// has, and is called only for an immutable resource.
//
// A change is made after all if the deployer recreates the resource, or the policy ignores the warning.
func (p *Plan) KeepImmutable(next []record.Edit, deployed func() []record.Edit) []record.Edit {
	for _, immutable := range p.pkg.immutables(p.resource, p.recorded.Edits, next) {
		if p.isForced(immutable) || p.acceptsChangeOf(immutable) {
			continue
		}
		refused := refusedChanges(immutable, record.Record{Authored: p.resource.Node, Edits: deployed()}, next)
		if refused == nil {
			continue
		}
		next = acceptedEdits(immutable, deployed(), next)
		p.withholdImages(immutable, record.Set{Edits: refused}, record.Set{Edits: next})
		if slices.ContainsFunc(refused, func(e record.Edit) bool { return e.Setting != config.Images }) {
			p.Results.Warnf(report.ImmutableSetting, placeOfImmutable(p.resource, immutable), "a change to the settings is withheld, because %v", p.whyWithheld(immutable))
		}
	}
	return next
}

// acceptedEdits returns edits that a cluster accepts: the deployed edits that cannot be undone,
// followed by the next edits that do not touch an immutable field.
func acceptedEdits(immutable *site.Immutable, deployed, next []record.Edit) []record.Edit {
	wanted := record.Set{Edits: next}
	var accepted record.Set
	for _, e := range deployed {
		if !isIn(immutable, e) || mayBeUndone(immutable, e) {
			continue
		}
		// A next edit with the same value is preferred, since it may have a new owner or another Pin.
		again := wanted.Find(e)
		if again != nil && yamledit.Equal(again.Value, e.Value) {
			e = *again
		}
		accepted.Edits = append(accepted.Edits, e)
	}
	for _, e := range next {
		isAccepted := !isIn(immutable, e) || isMutableField(immutable, e.At) || IsConfirmation(e)
		if isAccepted && accepted.Find(e) == nil {
			accepted.Edits = append(accepted.Edits, e)
		}
	}
	return accepted.Edits
}

// withholdImages gives each image whose edit is refused the accepted edit in its place, and warns.
func (p *Plan) withholdImages(immutable *site.Immutable, refused, accepted record.Set) {
	for _, image := range p.Images {
		if refused.Find(image.emptyEdit()) == nil {
			continue
		}
		wanted := image.Written()
		deployed := image.emptyEdit()
		if e := accepted.Find(deployed); e != nil {
			deployed = *e
		}
		image.deployedEdit = &deployed // From here on, Written returns the deployed image.
		p.Results.Warnf(report.ImmutablePin, image.Place(), "the image %s is withheld, because %v", imageref.Quote(wanted.String()), p.whyWithheld(immutable))
		if image.Written().Digest != wanted.Digest {
			p.reportWithheldDigest(image)
		}
	}
}

// reportWithheldDigest adds an error if an image must not stay on its deployed digest.
func (p *Plan) reportWithheldDigest(image *Image) {
	switch {
	case image.Verify != nil:
		p.Results.Errorf(report.Unverified, image.Place(),
			"%q must be signed (spec.verify[%d]), but the digest that was checked is withheld", image.Site.Text, image.Verify[0]).
			Fix("see the Immutable warning")
	case image.wasCopy:
		p.Results.Errorf(report.OutOfDate, image.Place(), "%q has the digest of another tag, and the right one is withheld", image.Site.Text).
			Fix("correct it in the manifest")
	}
}

func (p *Plan) whyWithheld(immutable *site.Immutable) *problem.Error {
	entry := report.IgnoreEntry(report.ImmutableChanged, placeOfImmutable(p.resource, immutable))
	return immutable.Why.FixAlso("to make the edit anyway, add %s to the policy's ignore", entry)
}
