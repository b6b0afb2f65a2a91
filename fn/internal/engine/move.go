package engine

import (
	"cmp"
	"slices"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/problem"
)

// Move is a pin whose digest changed. Old is empty for one that is new, and the
// same as New for one that only entered the lock.
type Move struct {
	Key      lock.Key
	Old, New string
}

// SortMoves sorts moves as the lock is sorted, and drops those that are repeated.
func SortMoves(moves []Move) []Move {
	slices.SortFunc(moves, func(a, b Move) int { return cmp.Or(a.Key.Compare(b.Key), cmp.Compare(a.Old, b.Old)) })
	return slices.Compact(moves)
}

// hasLastingDigest reports whether the pin has a digest that is meant for its entry in the lock.
func (p *Pin) hasLastingDigest() bool {
	keepsAdopted := p.IsHeld() && p.Target.Digest == p.Adopted
	return p.Target.Digest != "" && !p.IsEveryRun() && !keepsAdopted
}

// lockPins does lockPin for each pin that has not failed.
func (r *run) lockPins() {
	for _, p := range r.pins {
		if !p.Failed {
			r.lockPin(p)
		}
	}
}

// lockPin puts a pin's digest into the outcome's moves and its changes to the lock.
func (r *run) lockPin(p *Pin) {
	if !p.hasLastingDigest() {
		return
	}
	digest := p.Target.Digest
	locked := r.sources.Lock.Digest(p.key)
	changed := locked != digest
	if r.sources.Lock == nil {
		changed = p.known != "" && p.known != digest
	}
	if changed {
		r.out.Moves = append(r.out.Moves, Move{Key: p.key, Old: cmp.Or(locked, p.known), New: digest})
	}
	if r.sources.lockGrows() {
		r.out.LockChanges.Pins[p.key] = digest
	}
}

// noteMovesInResources adds the moves from the digests that stand in the resources, which need not
// be those of the lock.
func (r *run) noteMovesInResources() {
	for _, p := range r.pins {
		if p.Failed || !p.hasLastingDigest() {
			continue
		}
		if p.Movable && p.Earlier != "" && p.Earlier != p.Target.Digest {
			r.out.Moves = append(r.out.Moves, Move{Key: p.key, Old: p.Earlier, New: p.Target.Digest})
		}
	}
}

// concludeMoves sorts the moves, retires their old digests, and reports the moves if they were
// asked for.
func (r *run) concludeMoves() {
	r.out.Moves = SortMoves(r.out.Moves)
	for _, m := range r.out.Moves {
		r.out.LockChanges.Retired[m.Old] = true
		if r.sources.Move != nil && m.Old != "" && m.Old != m.New {
			r.reportMove(problem.Errorf("%s moved from %s to %s", m.Key, m.Old, m.New))
		}
	}
}

// reportMove notes a change to an entry of the lock. Many resources may share the entry, so the
// note has no place, and hides what any of them has from a Secret.
func (r *run) reportMove(note *problem.Error) {
	r.out.Results.Infof(report.Updated, report.Place{}, "%v", note.Hiding(r.secrets.Hide))
}
