package engine

import (
	"cmp"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/engine/plan"
)

// This file finds the digest that each pin had before the run. That may stand in the lock, in the
// pin's own record, or in the record of another workload on the same tag.

// lockKey returns the entry of the lock that an image belongs to.
func lockKey(image *plan.Image) lock.Key {
	key := lock.Key{Image: image.Pin.Image, Platform: image.Pin.Platform, Adopted: image.Adopted}
	if image.Update != config.Scheduled {
		key.Update = image.Update
	}
	if image.OffSchedule {
		key.Update = config.Manual
	}
	return key
}

// lockedDigest returns the lock's digest for an image, or "". An off-schedule pin that has no entry of its
// own yet starts from the scheduled one.
func (r *run) lockedDigest(image *plan.Image) string {
	key := lockKey(image)
	digest := r.sources.Lock.Digest(key)
	if digest == "" && image.OffSchedule {
		return r.sources.Lock.Digest(key.Sibling())
	}
	return digest
}

// recorded is what the records of a run say about the pins that share an entry of the lock.
type recorded struct {
	// digest is the first that any of them has, or "".
	digest string
	// inUse says that one of them had its digest under the update policy that it has now.
	inUse bool
}

// recall gives each pin its known digest.
func (r *run) recall(pins []*Pin) {
	records := map[lock.Key]recorded{}
	for _, p := range pins {
		shared := records[p.key]
		if shared.digest == "" {
			shared.digest = p.Earlier
		}
		if p.Earlier != "" && !p.UpdateChanged {
			shared.inUse = true
		}
		records[p.key] = shared
	}
	for _, p := range pins {
		if p.IsEveryRun() {
			p.known = r.digestWithoutLock(p, records)
			continue
		}
		// An adopted digest needs no entry in the lock.
		p.known = cmp.Or(r.knownDigest(p, records), p.Adopted)
		// If somebody has gone back to it after berth moved it, the entry does not apply to them.
		if p.Reinstated && p.known != p.Adopted {
			p.known = p.Adopted
			p.Hold()
		}
	}
}

// digestWithoutLock returns the pin's own digest. A new workload gets the one that the others on
// its tag have.
func (r *run) digestWithoutLock(p *Pin, records map[lock.Key]recorded) string {
	own := p.Earlier
	if own == "" && r.sources.Earlier != nil {
		own = r.sources.Earlier(p.Image)
	}
	return cmp.Or(own, p.Adopted, records[p.key].digest)
}

// knownDigest returns the digest of a scheduled or manual pin, or "".
func (r *run) knownDigest(p *Pin, records map[lock.Key]recorded) string {
	shared := records[p.key]
	// The sibling is the entry of the same tag under the other update policy.
	sibling, siblingIsUsed := records[p.key.Sibling()]

	// A change between scheduled and manual is no reason for a pin to move, even if the lock has
	// an entry that is left over from the last such change.
	if p.UpdateChanged && !shared.inUse {
		return shared.digest
	}
	locked := r.sources.Lock.Digest(p.key)
	if locked != "" {
		return locked
	}
	// Workloads on one tag each keep their own digest, unless there is a lock, which has one for all.
	digest := shared.digest
	if r.sources.Lock == nil {
		digest = r.digestWithoutLock(p, records)
	}
	if p.OffSchedule {
		digest = cmp.Or(p.Earlier, digest, r.lockedDigest(p.Image), sibling.digest)
	}
	if digest == "" && !siblingIsUsed {
		digest = r.sources.Lock.Digest(p.key.Sibling())
	}
	return digest
}
