package engine

import (
	"context"
	"slices"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/plan"
)

// Somebody who copies a pinned image and changes its tag leaves the digest of the old tag beside
// the new one, and the cluster goes by the digest. The copy is in no record, so it looks like an
// image that its author has pinned. This file tells the two apart.

// authoredDigest is an image with a tag and a digest that no record accounts for.
type authoredDigest struct {
	*plan.Image
	object *object
	// rewritten says that it stands where berth had edited an image, so its digest is no leftover.
	rewritten bool
}

// suspect is an authoredDigest whose digest berth knows as that of another tag.
type suspect struct {
	authoredDigest
	origin origin
	// bare is the plan that the image would have without its digest.
	bare *plan.Image
}

// authoredDigests returns the images that could be such copies.
func (r *run) authoredDigests() []authoredDigest {
	var images []authoredDigest
	for _, o := range r.objects {
		if o.plan == nil {
			continue
		}
		for _, image := range o.plan.Images {
			if image.HasAuthoredDigest() {
				rewritten := slices.ContainsFunc(o.record.Missing, func(m record.Missing) bool { return m.Path == image.Site.At.String() })
				image.Reinstated = rewritten && image.Adopted != ""
				images = append(images, authoredDigest{Image: image, object: o, rewritten: rewritten})
				r.out.Pairs = append(r.out.Pairs, image.Authored)
			}
		}
	}
	return images
}

// correctCopies asks for the digest of each suspect's tag. If that is another one, the image is
// planned again as if it had none, and returned. If there is no answer, the image fails.
func (r *run) correctCopies(ctx context.Context, images []authoredDigest, pins []*pin) []*pin {
	if images == nil {
		return nil
	}
	r.reportMovedPins(images)
	suspects := r.suspects(images, r.origins(pins))
	var batch batch[record.Pin]
	for _, s := range suspects {
		if r.lockedDigest(s.bare) == "" && !r.Offline && r.From == nil {
			batch.add(s.bare.Pin, r.tagLookup(s.bare))
		}
	}
	answers := batch.resolve(ctx, r.resolver)

	var corrected []*pin
	for _, s := range suspects {
		answer := answers[s.bare.Pin]
		locked := r.lockedDigest(s.bare)
		if locked != "" {
			answer = Answer{Digest: locked}
		}
		switch {
		case answer.Digest == s.Authored.Digest:
			r.acquit(s)
		case answer.Err != nil:
			r.out.Unfinished = r.out.Unfinished || answer.Reason.IsOutage()
			s.fail(answer.Reason, "its own tag "+r.whyNotResolved(s.bare, answer)+"; remove the digest, or the tag if the digest is meant")
		case answer.Digest == "":
			s.fail(report.OutOfDate, "this run asks no registry for that of its own tag: remove the digest, or "+r.lockRemedy()+" where there is a network")
		case locked == "" && r.lockBinds():
			s.fail(report.OutOfDate, "its own tag has another: remove the digest, or "+r.lockRemedy())
		default:
			corrected = append(corrected, r.correct(s, answer.Digest))
		}
	}
	return corrected
}

// suspects returns the images whose digest may be that of another tag, and which the policy pins.
func (r *run) suspects(images []authoredDigest, origins map[string][]origin) []suspect {
	var suspects []suspect
	for _, image := range images {
		known := origins[image.Authored.Digest]
		from, found := r.likeliest(image.Image, known)
		switch {
		case slices.ContainsFunc(known, func(o origin) bool { return o.proves(image.Image) }):
			// What shows the pair to be right may move on, so it is written down.
			if found && r.lockGrows() {
				r.keepProof(image)
			}
			continue
		case !found:
			// The next run finds the new pin in a record, where even a likely alias is suspected.
			if slices.ContainsFunc(known, func(o origin) bool { return o.isNew }) && r.remembers(image) {
				image.Confirm()
			}
			continue
		}
		s := suspect{authoredDigest: image, origin: from, bare: image.WithoutDigest(from.authoredName(image.Authored))}
		switch {
		case s.bare == nil && from.missing && !image.rewritten:
			// The policy that pins the image will no longer be able to tell.
			s.object.plan.Results.Warnf(report.OutOfDate, s.Place(),
				"%q has the digest of %s, and the cluster goes by the digest: if the tag was changed after copying, remove the digest", s.Site.Text, from)
		case s.bare == nil:
		case image.rewritten:
			r.vouch(image)
		default:
			suspects = append(suspects, s)
		}
	}
	return suspects
}

func (s suspect) fail(reason report.Reason, why string) {
	s.object.plan.Results.Errorf(reason, s.Place(), "%q has the digest of %s, which the cluster would run, and %s", s.Site.Text, s.origin, why)
	s.Failed = true
}

// acquit accepts a digest that both tags have.
func (r *run) acquit(s suspect) {
	r.keepProof(s.authoredDigest)
	if r.checksLock() && r.lockedDigest(s.bare) == "" {
		s.object.plan.Results.Warnf(report.NotLocked, s.Place(),
			"%q shares its digest with %s, and only the registry shows that to be right: %s", s.Site.Text, s.origin, r.lockRemedy())
	}
}

// correct plans an image without the digest of the other tag, and returns its pin.
func (r *run) correct(s suspect, digest string) *pin {
	if r.Scope != LockOnly && !r.onlyChecks() || r.checksLock() {
		s.object.plan.Results.Infof(report.Undone, s.Place(), "took the digest of %s off %q", s.origin, s.Site.Text)
	}
	// Where the author's file keeps the wrong pair, every later run has to know it as well.
	if !r.remembers(s.authoredDigest) && s.origin.tagged.Name != "" {
		r.lockPair(s.origin.tagged, s.Authored.Digest)
	}
	r.out.copies = append(r.out.copies, s.Site.Text)
	s.bare.Earlier = digest
	*s.Image = *s.bare
	return newPin(s.Image, s.object.plan)
}

// remembers reports whether the run writes a record for the resource that holds an image.
func (r *run) remembers(image authoredDigest) bool {
	return r.Scope != LockOnly && !r.onlyChecks() && r.policy.Records() && image.object.renderedBy == nil
}

// keepProof writes down that a digest is known to be that of the image's own tag.
func (r *run) keepProof(image authoredDigest) {
	switch {
	case image.Adopted == "" || !r.lockGrows():
		r.vouch(image)
	case image.Target.Digest == image.Adopted:
		r.lockTag(image.Image)
	}
}

// vouch writes down that a digest is the author's own, so that no later run asks again.
func (r *run) vouch(image authoredDigest) {
	switch {
	case !image.Rule.Pins():
	case r.lockGrows() && image.Adopted == "":
		r.lockPair(image.Authored, image.Authored.Digest)
	case r.remembers(image):
		image.Confirm()
	}
}

// reportMovedPins warns of the pins that have left the resource whose record lists them, and
// stand in another.
func (r *run) reportMovedPins(images []authoredDigest) {
	moved := map[string]record.Missing{}
	for _, o := range r.objects {
		for _, m := range o.record.Missing {
			if m.Pin.Image != "" {
				moved[m.Value.Text()] = m
			}
		}
	}
	for _, image := range images {
		if m, ok := moved[image.Site.Text]; ok && image.Adopted == "" {
			image.object.plan.Results.Warnf(report.LostEdit, image.Place(),
				"berth wrote %q in another resource, and here the digest counts as the author's: remove it to have berth pin the image and move the pin", m.Value.Text())
		}
	}
}
