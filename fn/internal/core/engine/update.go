package engine

import (
	"cmp"
	"fmt"
	"strings"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
)

// canUpdate returns false, with a result, for an update that cannot work.
func (r *run) canUpdate() bool {
	place := r.policy.Place("spec.mode")
	switch {
	case !r.updates():
	case r.lockBinds():
		r.out.Results.Errorf(report.InvalidConfig, place,
			"update mode cannot save the lock %s from here: run `berth update`, and render in apply mode", r.Lock.Resource.Name)
	case r.Offline && r.From == nil:
		r.out.Results.Errorf(report.InvalidConfig, place,
			"an update has to ask the registries, but the run is offline: allow the network, or run `berth update --from` another lock")
	}
	return r.out.Results == nil
}

// moving returns the pins that an update moves. They go by their key in the lock,
// so that all workloads on one tag move together.
func (r *run) moving(pins []*pin) map[lock.Key]bool {
	moving := map[lock.Key]bool{}
	if !r.updates() {
		return moving
	}
	for _, p := range pins {
		switch {
		case p.everyRun():
		case p.Kept && p.known != "" && r.isNamed(p):
			p.results.Warnf(report.Immutable, p.Place(),
				"%s keeps its digest here, because a cluster would refuse the change: to move it, add {reason: Immutable} to the policy's ignore, and delete the live resource", p.Pin.Image)
		case r.isNamed(p), r.Only == nil && p.key.Update == "":
			moving[p.key] = true
		case r.From != nil && p.known == "":
			moving[p.key] = true // The other lock is the only source for a new pin.
		case r.Only == nil && r.promoted(p.key) != "" && r.promoted(p.key) != p.known:
			p.results.Warnf(report.OutOfDate, p.Place(), "%s differs in the other lock, but is a manual pin: name it with --image to move it", p.Pin.Image)
		}
	}
	return moving
}

// isNamed reports whether a pattern of the job's Only matches a pin, and notes which do.
func (r *run) isNamed(p *pin) (named bool) {
	for i, pattern := range r.Only {
		if pattern.Matches(p.Authored) || pattern.Matches(p.Target) {
			named, r.out.Named[i] = true, true
		}
	}
	return named
}

// promoted returns the digest that the job's From has for a tag, whether the pin
// is scheduled or manual there.
func (r *run) promoted(key lock.Key) string {
	if digest := cmp.Or(r.From.Digest(key), r.From.Digest(key.Sibling())); digest != "" {
		return digest
	}
	// The other lock may have adopted the tag from another digest, or not at all.
	return r.From.DigestOfTag(key)
}

// hasFixedPin reports whether the run itself needs a manual entry for a tag that is on schedule.
func (r *run) hasFixedPin(of record.Pin) bool {
	for _, image := range r.images {
		if image.Fixed && image.Pin == of {
			return true
		}
	}
	return false
}

// promote gives a pin its digest from the job's From.
func (r *run) promote(p *pin) {
	elsewhere := ""
	if others := r.From.OtherTags(p.key); others != nil {
		elsewhere = fmt.Sprintf(" (the other lock is on %s, and an update changes no tag)", strings.Trim(fmt.Sprint(others), "[]"))
	}
	switch digest := r.promoted(p.key); {
	case digest != "":
		p.Resolved(digest)
		if other := r.From.Digest(p.key.Sibling()); other != "" && other != digest && !r.hasFixedPin(p.Pin) {
			p.results.Warnf(report.Conflict, p.Place(),
				"the other lock has a scheduled and a manual pin of %s, and this takes the %s one: if that is no longer in use there, run `berth lock --prune` there first", p.Pin.Image, p.Update)
		}
	case p.known != "":
		p.Resolved(p.known)
		p.results.Warnf(report.NotLocked, p.Place(), "%s is not in the other lock, so it keeps its digest%s: run `berth update` without --from to move it", p.key, elsewhere)
	default:
		p.failOrWarn(report.NotLocked, "is in neither lock"+elsewhere+": run `berth lock` for one of them")
	}
}
