package lockfile

// This file finds the tag or the chart version that a new one replaces, so that a reviewer sees 1.0
// become 1.1. The lock alone cannot tell: it keeps old entries until it is pruned, and another unit
// may be on the old tag still, or on the new one already. So this asks what a unit's files held.

import (
	"slices"

	"github.com/Masterminds/semver/v3"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/imageref"
)

// Rewritten is a unit whose files are going to change.
type Rewritten struct {
	// Stored are the pins in those files as they are on disk.
	Stored []imageref.Ref
	// Uses are the entries of the lock that the unit needs now, and Images is what it is going to deploy.
	Uses   lock.Changes
	Images []engine.Image
}

// Pins returns those that the lock had when it was read, and those that it has now.
func (s *Store) Pins() []imageref.Ref { return append(s.initial.Pins(), s.current.Pins()...) }

// imageMoves returns the moves in the lock, and the tags that take the place of others in some units.
func (s *Store) imageMoves(units []Rewritten) []Move {
	var moves []Move
	replacesTag := map[lock.Key]bool{}
	for _, u := range units {
		for _, m := range s.bumpedImages(u) {
			moves = append(moves, m)
			replacesTag[m.Key] = true
		}
	}
	for _, m := range s.moves {
		switch {
		case m.Old != "":
			moves = append(moves, Move{Move: m})
		case !replacesTag[m.Key]:
			// Where kustomize runs berth, no file holds the pins. The old tag is then one that no run has used.
			moves = append(moves, s.replacing(m.Key, slices.DeleteFunc(s.initial.OtherTags(m.Key), s.isUsedByRun)))
		}
	}
	return moves
}

// bumpedImages returns a move for each digest that a unit gains, where it gives up another tag of the image.
func (s *Store) bumpedImages(u Rewritten) []Move {
	wasStored := map[string]bool{}
	for _, pin := range u.Stored {
		wasStored[pin.Digest] = true
	}
	isGained := map[string]bool{}
	for _, image := range u.Images {
		digest := imageref.Split(image.Image).Digest
		isGained[digest] = !wasStored[digest]
	}
	isNotGivenUp := func(key lock.Key) bool { return !wasStored[s.initial.Digest(key)] || u.Uses.Pins[key] != "" }

	var moves []Move
	for key := range u.Uses.Pins {
		if !isGained[s.current.Digest(key)] {
			continue
		}
		m := s.replacing(key, slices.DeleteFunc(s.initial.OtherTags(key), isNotGivenUp))
		if m.OldImage != "" {
			moves = append(moves, m)
		}
	}
	return moves
}

// replacing returns the move to an entry from one of some candidates, or else from nothing.
func (s *Store) replacing(key lock.Key, candidates []lock.Key) Move {
	m := Move{Move: engine.Move{Key: key, New: s.current.Digest(key)}}
	var tags []string
	for _, candidate := range candidates {
		tags = append(tags, imageref.Split(candidate.Image).Tag)
	}
	if i := predecessor(imageref.Split(key.Image).Tag, tags); i >= 0 {
		m.OldImage = candidates[i].Image
		m.Old = s.initial.Digest(candidates[i])
	}
	return m
}

// chartMovesOf returns the charts that have moved in the lock, or entered it, with those that they replace.
func (s *Store) chartMovesOf(units []Rewritten) []engine.ChartMove {
	moves := slices.Clone(s.chartMoves)
	for i, m := range moves {
		if m.Old != nil {
			continue
		}
		// berth stores no chart's version in a unit's files. So the old version is one that the unit does
		// not use. A unit without stored pins is new, and then it has to be one that no unit uses.
		inUse := s.changes.Charts
		for _, u := range units {
			if len(u.Stored) > 0 && u.Uses.Charts[m.New.ChartKey] == m.New {
				inUse = u.Uses.Charts
			}
		}
		moves[i].Old = s.replacedChart(m.New, inUse)
	}
	return moves
}

// replacedChart returns the archive that a chart replaces, among those that are not in use, or nil.
func (s *Store) replacedChart(chart lock.Chart, inUse map[lock.ChartKey]lock.Chart) *lock.Chart {
	var candidates []lock.Chart
	var versions []string
	for _, old := range s.initial.Archives(chart.Chart) {
		if _, isUsed := inUse[old.ChartKey]; !isUsed {
			candidates = append(candidates, old)
			versions = append(versions, old.Version)
		}
	}
	i := predecessor(chart.Version, versions)
	if i < 0 {
		return nil
	}
	return &candidates[i]
}

// predecessor returns the index of the candidate that a tag or a version follows. Of several, that is
// the highest below it. It returns -1 if there is none, or no telling which.
func predecessor(version string, candidates []string) int {
	if len(candidates) == 1 {
		return 0
	}
	limit, err := semver.NewVersion(version)
	if err != nil {
		return -1
	}
	index := -1
	var highest *semver.Version
	for i, text := range candidates {
		candidate, err := semver.NewVersion(text)
		if err == nil && candidate.LessThan(limit) && (highest == nil || candidate.GreaterThan(highest)) {
			index, highest = i, candidate
		}
	}
	return index
}
