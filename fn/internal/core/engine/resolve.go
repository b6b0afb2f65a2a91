package engine

import (
	"cmp"
	"context"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/plan"
	"berth.fn/berth/fn/internal/oci/imageref"
)

// pin is an image that needs a digest.
type pin struct {
	*plan.Image
	results *report.Results
	key     lock.Key
	// known is the digest that it had before this run, if any.
	known string
	// missing says that the lock lacks it, and cannot be added to.
	missing bool
	// held says that it keeps an adopted digest, while the lock has another for the others.
	held bool
}

// everyRun reports whether the pin is looked up on each deployment, and never locked.
func (p *pin) everyRun() bool { return p.Update == config.EveryRun }

// resolve gives each image that needs one a digest, or a result that says why not.
func (r *run) resolve(ctx context.Context) []*pin {
	authored := r.authoredDigests()
	pins := r.pins()
	r.resolvePins(ctx, pins)

	// Only now is it known which tag has which digest. An image that is corrected may have had
	// a pin already, if its digest was adopted.
	corrected := r.correctCopies(ctx, authored, pins)
	if corrected == nil {
		return pins
	}
	r.resolvePins(ctx, corrected)
	pins = slices.DeleteFunc(pins, func(p *pin) bool { return p.WasCopy() })
	return append(pins, corrected...)
}

func (r *run) resolvePins(ctx context.Context, pins []*pin) {
	r.recall(pins)
	moving := r.moving(pins)
	r.checkRetagged(pins, moving)

	var pending []*pin
	var batch batch[record.Pin]
	for _, p := range pins {
		if !r.settle(p, moving[p.key]) {
			lookup := r.tagLookup(p.Image)
			lookup.Fresh = p.everyRun() || moving[p.key]
			batch.add(p.Pin, lookup)
			pending = append(pending, p)
		}
	}
	answers := batch.resolve(ctx, r.resolver)
	for _, p := range pending {
		answer := answers[p.Pin]
		r.out.Unfinished = r.out.Unfinished || answer.Reason.IsOutage()
		switch {
		case answer.Reason.IsOutage() && r.Cluster != nil && p.known != "":
			p.results.Warnf(answer.Reason, p.Place(), "%q keeps its digest, since it %s", p.name(), r.whyNotResolved(p.Image, answer))
			p.Resolved(p.known)
		case answer.Err != nil:
			p.failOrWarn(answer.Reason, r.whyNotResolved(p.Image, answer))
		case p.missing:
			p.fail(report.NotLocked, r.notInLock())
		case r.Cluster.keeps(p, answer.Digest):
			p.Resolved(p.known)
		default:
			p.Resolved(answer.Digest)
		}
	}
}

func (r *run) tagLookup(image *plan.Image) Lookup {
	lookup := r.lookup(image, image.Target, image.Target.Tag)
	lookup.Platform = image.Pin.Platform
	return lookup
}

func lockKey(image *plan.Image) lock.Key {
	key := lock.Key{Image: image.Pin.Image, Platform: image.Pin.Platform, Adopted: image.Adopted}
	if image.Update != config.Scheduled {
		key.Update = image.Update
	}
	if image.Fixed {
		key.Update = config.Manual
	}
	return key
}

// lockedDigest returns the lock's digest for an image, or "". A fixed pin that has no entry of its
// own yet starts from the scheduled one.
func (r *run) lockedDigest(image *plan.Image) string {
	key := lockKey(image)
	if image.Fixed {
		return cmp.Or(r.Lock.Digest(key), r.Lock.Digest(key.Sibling()))
	}
	return r.Lock.Digest(key)
}

func newPin(image *plan.Image, owner *plan.Plan) *pin {
	return &pin{Image: image, results: &owner.Results, key: lockKey(image)}
}

// pins collects the images that need a digest.
func (r *run) pins() []*pin {
	var pins []*pin
	for owner, image := range r.images {
		if image.Pin.Image != "" && !image.Failed {
			pins = append(pins, newPin(image, owner))
		}
	}
	return pins
}

// recall finds the digest that each pin had before this run.
func (r *run) recall(pins []*pin) {
	earlier, inUse := map[lock.Key]string{}, map[lock.Key]bool{}
	for _, p := range pins {
		earlier[p.key] = cmp.Or(earlier[p.key], p.Earlier)
		inUse[p.key] = inUse[p.key] || p.Earlier != "" && !p.Switched
	}
	for _, p := range pins {
		// A new workload gets the digest that the others on its tag have. Those each
		// keep their own, unless there is a lock, which has one digest for a tag.
		if p.known = cmp.Or(p.Earlier, r.Cluster.digest(p.Image), p.Adopted, earlier[p.key]); p.everyRun() {
			continue
		}
		if r.Lock != nil {
			p.known = cmp.Or(r.Lock.Digest(p.key), earlier[p.key])
		}
		if p.Fixed && r.Lock.Digest(p.key) == "" {
			p.known = cmp.Or(p.Earlier, p.known, r.lockedDigest(p.Image), earlier[p.key.Sibling()])
		}
		// A change between scheduled and manual is no reason for a pin to move.
		if _, used := earlier[p.key.Sibling()]; p.known == "" && !used {
			p.known = r.Lock.Digest(p.key.Sibling())
		}
		// Nor is an entry that is left over from the last such change.
		if p.Switched && !inUse[p.key] {
			p.known = earlier[p.key]
		}
		// An adopted digest needs no entry in the lock. If somebody has gone back to it after
		// berth moved it, the entry does not apply to them.
		if p.known = cmp.Or(p.known, p.Adopted); p.Reinstated && p.known != p.Adopted {
			p.known, p.held = p.Adopted, true
			p.Hold()
		}
	}
}

// checkRetagged finds the lock's entries that hold the digest of another tag. That
// happens when somebody replaces app:1 with app:2 in all files, the lock included.
// Such an entry is added to moving if it can be looked up again, and else is an error.
func (r *run) checkRetagged(pins []*pin, moving map[lock.Key]bool) {
	for _, p := range pins {
		switch {
		case p.Stale == "" || p.Stale != r.lockedDigest(p.Image):
		case r.lockGrows() && !r.Offline:
			moving[p.key] = true
		default:
			p.results.Errorf(report.OutOfDate, p.Place(),
				"the lock gives %s the digest that this field had before its image was changed: run `berth render -w` to look it up again", p.Pin.Image)
		}
	}
}

// settle decides where a pin's digest comes from. It reports whether it could do
// without a registry, by taking a known digest or by failing.
func (r *run) settle(p *pin, moves bool) bool {
	lockable := r.Lock != nil && !p.everyRun()
	switch {
	case p.everyRun() && p.known == "" && r.checksLock() && r.policy.Spec.Offline:
		p.failOrWarn(report.NotLocked, neverLocked) // Every build would fail so.
	case p.everyRun() && r.Scope != Everything, r.Scope == PinsOnly && !lockable && !p.Movable:
		p.Failed, p.Verify = true, nil // This run has nowhere to put a digest.
	case lockable && r.lockBinds() && r.lockedDigest(p.Image) == "" && p.Adopted == "":
		// onError: warn excuses an image that cannot be looked up, since no lock could
		// hold it. Only a look-up tells whether this is such an image.
		if p.known, p.missing = "", true; p.Rule.Tolerant() && !r.Offline {
			return false
		}
		p.failOrWarn(report.NotLocked, r.notInLock())
	case moves && r.From != nil:
		r.promote(p)
	case moves, p.everyRun() && r.deploys() && !r.Cluster.holds(p):
		return false
	case p.known != "":
		p.Resolved(p.known)
	case r.onlyChecks() && !p.Rule.Tolerant():
		p.results.Errorf(report.OutOfDate, p.Place(), "%q is not pinned: %s", p.Site.Text, r.remedy())
		p.Failed = true
	case r.Offline && p.everyRun():
		p.failOrWarn(report.NotLocked, neverLocked)
	case r.Offline || r.From != nil:
		p.failOrWarn(report.NotLocked, "has no known digest, and this run looks none up: run `berth lock` where there is a network")
	default:
		return false
	}
	return true
}

const neverLocked = "is never locked, because its update is everyRun, and the run is offline: allow the network, or use update: manual and `berth lock`"

func (r *run) notInLock() string {
	return "is not in the lock " + r.Lock.Resource.Name + ": " + r.lockRemedy()
}

// failOrWarn reports that a pin gets no new digest, as its rule's onError says.
func (p *pin) failOrWarn(reason report.Reason, why string) {
	if !p.Rule.Tolerant() {
		p.fail(reason, why)
		return
	}
	p.results.Warnf(reason, p.Place(), "%q %s", p.name(), why)
	p.Resolved(p.known)
}

func (p *pin) fail(reason report.Reason, why string) {
	p.results.Errorf(reason, p.Place(), "%q %s", p.name(), why)
	p.Failed = true
}

// name returns the image that is to be looked up, in the author's spelling.
func (p *pin) name() imageref.Ref {
	if p.Site.Text == p.Target.Name {
		return p.Authored
	}
	return imageref.Ref{Name: p.Target.Name, Tag: p.Target.Tag}
}
