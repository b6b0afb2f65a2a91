package engine

import (
	"context"
	"slices"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/problem"
)

// Somebody who copies a pinned image and changes its tag leaves the digest of the old tag beside
// the new one, and the cluster goes by the digest. The copy is in no record, so it looks like an
// image that its author has pinned. This file tells the two apart.
//
// For example, berth has written app:1@sha256:aaa…, and app:2@sha256:aaa… turns up elsewhere. That
// is a suspect, and app:1 is its origin. If app:2 has the same digest, the suspect is acquitted.
// Otherwise it is corrected: berth takes the digest off, and pins app:2 like any other image.

// SuspectRetagging is an optional stage for a run on files that are edited in place. Where an
// author's digest is in the lock under a tag that is no longer in use, and the image's own tag is
// new to the lock, it takes that for a changed tag even if the two look like aliases of one image.
func (p *Planned) SuspectRetagging() { p.run.suspectsRetagging = true }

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
		for _, image := range o.images() {
			if !image.HasAuthoredDigest() {
				continue
			}
			rewritten := slices.ContainsFunc(o.record.Missing, func(m record.Missing) bool { return m.Path == image.Site.At.String() })
			image.Reinstated = rewritten && image.Adopted != ""
			images = append(images, authoredDigest{Image: image, object: o, rewritten: rewritten})
			r.out.Pairs = append(r.out.Pairs, image.Authored)
		}
	}
	return images
}

// correctCopies asks for the digest of each suspect's tag. If that is another one, the image is
// planned again as if it had none, and its pin is returned. If there is no answer, the image fails.
func (r *run) correctCopies(ctx context.Context, images []authoredDigest) []*Pin {
	if images == nil {
		return nil
	}
	lost := r.lostPins(images)
	reportMovedPins(images, lost)
	suspects := r.suspects(images, r.origins(lost))
	var batch batch[record.Pin]
	for _, s := range suspects {
		if r.lockedDigest(s.bare) == "" && r.sources.asksRegistries() {
			batch.add(s.bare.Pin, r.tagLookup(s.bare))
		}
	}
	answers := batch.resolve(ctx, r.resolver)

	var corrected []*Pin
	for _, s := range suspects {
		pin := r.judgeSuspect(s, answers[s.bare.Pin])
		if pin != nil {
			corrected = append(corrected, pin)
		}
	}
	return corrected
}

// judgeSuspect compares a suspect's digest with that of its own tag, which is in the lock or else in
// the registry's answer. It returns a pin if it has corrected the image.
func (r *run) judgeSuspect(s suspect, answer Answer) *Pin {
	locked := r.lockedDigest(s.bare)
	if locked != "" {
		answer = Answer{Digest: locked}
	}
	switch {
	case answer.Digest == s.Authored.Digest:
		r.acquit(s)
	case answer.Err != nil:
		r.out.Unfinished = r.out.Unfinished || answer.Reason.IsOutage()
		s.fail(answer.Reason, r.whyNotCleared(s, answer))
	case answer.Digest == "":
		s.fail(report.OutOfDate, problem.Errorf("this run asks no registry for that of its own tag").
			Fix("remove the digest, or %s where there is a network", r.input.notLockedRemedy()))
	case locked == "" && r.sources.lockBinds():
		s.fail(report.OutOfDate, problem.Errorf("its own tag has another").Fix("remove the digest, or %s", r.input.notLockedRemedy()))
	default:
		return r.correct(s, answer.Digest)
	}
	return nil
}

// whyNotCleared words the failed look-up of a suspect's own tag.
func (r *run) whyNotCleared(s suspect, answer Answer) *problem.Error {
	const remedy = "remove the digest, or the tag if the digest is meant"
	why := problem.Errorf("its own tag %w", r.whyNotResolved(s.bare, answer))
	if why.Remedy == "" {
		return why.Fix(remedy)
	}
	return why.Fix("%s; "+remedy, why.Remedy)
}

// suspects returns the images whose digest may be that of another tag, and which the policy pins.
func (r *run) suspects(images []authoredDigest, origins originsByDigest) []suspect {
	var suspects []suspect
	for _, image := range images {
		from, doubtful := r.doubt(image, origins[image.Authored.Digest])
		if !doubtful {
			continue
		}
		bare := image.WithoutDigest(from.authoredName(image.Authored))
		switch {
		case bare != nil && image.rewritten:
			r.noteDigestIsAuthors(image)
		case bare != nil:
			suspects = append(suspects, suspect{authoredDigest: image, origin: from, bare: bare})
		case from.hasLeftResource && !image.rewritten:
			// This policy does not pin the image, and the one that does will no longer be able to tell.
			image.results().Warnf(report.CopiedDigest, image.Place(), "%q has the digest of %s, and the cluster goes by the digest", image.Site.Text, from).
				Fix("if the tag was changed after copying, remove the digest")
		}
	}
	return suspects
}

// doubt returns the origin from which an image may have been copied, among those of its digest.
// If there is none, it sees to it that a later run has no doubt either.
func (r *run) doubt(image authoredDigest, origins []origin) (from origin, doubtful bool) {
	from, found := r.likeliest(image.Image, origins)
	if slices.ContainsFunc(origins, func(o origin) bool { return o.proves(image.Image) }) {
		// What shows the pair to be right may move on, so it is written down.
		if found && r.sources.lockGrows() {
			r.noteTagHasDigest(image)
		}
		return origin{}, false
	}
	// The next run finds a new pin in a record, where even a likely alias is suspected.
	if !found && slices.ContainsFunc(origins, func(o origin) bool { return o.isNew }) {
		r.confirmInRecord(image)
	}
	return from, found
}

func (a authoredDigest) results() *report.Results { return &a.object.plan.Results }

func (s suspect) fail(reason report.Reason, why *problem.Error) {
	s.results().Errorf(reason, s.Place(), "%q has the digest of %s, which the cluster would run, and %v", s.Site.Text, s.origin, why)
	s.Failed = true
}

// acquit accepts a digest that both tags have.
func (r *run) acquit(s suspect) {
	r.noteTagHasDigest(s.authoredDigest)
	r.copies.acquitted = append(r.copies.acquitted, s)
}

// correct plans an image without the digest of the other tag, and returns its pin.
func (r *run) correct(s suspect, digest string) *Pin {
	s.results().Infof(report.Undone, s.Place(), "took the digest of %s off %q", s.origin, s.Site.Text)
	r.copies.corrected = append(r.copies.corrected, correction{object: s.object, from: s.origin.tagged, digest: s.Authored.Digest})
	r.out.copies = append(r.out.copies, s.Site.Text)
	s.bare.Earlier = digest
	*s.Image = *s.bare
	return r.newPin(s.Image, s.object.plan)
}

// reportMovedPins warns of the pins that have left the resource whose record lists them, and
// stand in another.
func reportMovedPins(images []authoredDigest, lost []record.Edit) {
	moved := map[string]bool{}
	for _, e := range lost {
		if e.Pin.IsSet() {
			moved[e.Value.Text()] = true
		}
	}
	for _, image := range images {
		if moved[image.Site.Text] && image.Adopted == "" {
			image.results().Warnf(report.CopiedPin, image.Place(), "berth wrote %q in another resource, and here the digest counts as the author's", image.Site.Text).
				Fix("remove it to have berth pin the image and move the pin")
		}
	}
}
