package engine

import (
	"context"
	"slices"
	"time"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/plan"
)

// Resolved is a run in which each image that needs a digest has one, or a result that says why not.
type Resolved struct{ run *run }

// Resolve asks a chain of sources for the digest of each pin. The policy's timeout starts here, and
// holds for the later stages too. A deadline of ctx shortens it for this stage.
func (p *Planned) Resolve(ctx context.Context, chain ...PinSource) *Resolved {
	r := p.run
	guessed := r.resolveGuesses(ctx, chain)
	r.deadline = time.Now().Add(r.policy.Spec.Timeout.Duration)
	ctx, cancel := context.WithDeadline(ctx, r.deadline)
	defer cancel()

	authored := r.authoredDigests()
	for owner, image := range r.images {
		if image.Pin.IsSet() && !image.Failed {
			r.pins = append(r.pins, r.newPin(image, owner))
		}
	}
	r.resolvePins(ctx, r.pins, chain)

	// Only now is it known which tag has which digest. An image that is corrected may have had
	// a pin already, if its digest was adopted.
	corrected := r.correctCopies(ctx, authored)
	if corrected != nil {
		r.resolvePins(ctx, corrected, chain)
		r.pins = slices.DeleteFunc(r.pins, (*Pin).WasCopy)
		r.pins = append(r.pins, corrected...)
	}
	r.pins = append(r.pins, guessed...)
	return &Resolved{run: r}
}

// resolveGuesses returns the pins of the plans' guesses. One that gets no digest fails without a result.
// They have a timeout of their own, since a wrong guess may name a host that never answers.
func (r *run) resolveGuesses(ctx context.Context, chain []PinSource) []*Pin {
	var pins []*Pin
	unreported := &plan.Plan{}
	for _, o := range r.objects {
		if o.plan == nil {
			continue
		}
		for _, guess := range o.plan.Guesses {
			if guess.Pin.IsSet() && !guess.Failed {
				pins = append(pins, r.newPin(guess, unreported))
			}
		}
	}
	if pins != nil {
		ctx, cancel := context.WithTimeout(ctx, r.policy.Spec.Timeout.Duration)
		defer cancel()
		r.resolvePins(ctx, pins, chain)
	}
	return pins
}

// resolvePins settles some pins. Those that are left to the registry are looked up together.
func (r *run) resolvePins(ctx context.Context, pins []*Pin, chain []PinSource) {
	r.recall(pins)
	r.markMoving(pins)

	var batch batch[record.Pin]
	for _, p := range pins {
		p.settle(chain)
		if p.asks {
			lookup := r.tagLookup(p.Image)
			lookup.Fresh = p.IsEveryRun() || p.moves
			batch.add(p.Pin, lookup)
		}
	}
	answers := batch.resolve(ctx, r.resolver)
	for _, p := range pins {
		if p.asks {
			r.takeAnswer(p, answers[p.Pin])
		}
	}
}

// takeAnswer settles a pin with what its registry has said.
func (r *run) takeAnswer(p *Pin, answer Answer) {
	isOutage := answer.Reason.IsOutage()
	if isOutage {
		r.out.Unfinished = true
	}
	switch {
	case p.dispute() != nil:
		r.takeRuling(p, answer)
	case isOutage && r.sources.Outages.KeepDigests && p.known != "":
		p.results.Warnf(answer.Reason.AsCause(), p.Place(), "%q keeps its digest, since it %v", p.name(), r.whyNotResolved(p.Image, answer))
		p.SetDigest(p.known)
	case answer.Err != nil:
		p.failOrWarn(answer.Reason, r.whyNotResolved(p.Image, answer))
	case p.missing:
		p.fail(report.NotLocked, r.notInLock())
	case r.mayTake(p, answer.Digest):
		p.SetDigest(answer.Digest)
	default:
		p.SetDigest(p.known)
	}
}

// mayTake reports whether a pin may have the digest that its tag has now.
func (r *run) mayTake(p *Pin, digest string) bool {
	wouldMove := p.known != "" && p.known != digest
	return !wouldMove || r.sources.MayMove == nil || r.sources.MayMove(p.Pin.Image, digest)
}
