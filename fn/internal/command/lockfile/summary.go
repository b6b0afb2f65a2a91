package lockfile

import (
	"slices"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/imageref"
)

// Summary says what some locks hold, and what a command has changed in them.
type Summary struct {
	// Images and Charts count the entries.
	Images, Charts int
	// Added counts the digests that have entered a lock, for a new image or in place of an old digest.
	// Dropped counts the entries that have left one. An image in two locks counts twice.
	Added, Dropped int
	// Moves has each change once, sorted by image.
	Moves      []Move
	ChartMoves []engine.ChartMove
}

// Move is a row of the table of `berth update`. The engine's Move has the image with its Old and its New
// digest. Old is empty for an image that had no pin.
type Move struct {
	engine.Move
	// OldImage is set where the image takes the place of another tag, such as app:1.0 for app:1.1.
	// Old is then the digest of that other tag.
	OldImage string
}

// Include adds a lock to the summary. isDeployed reports whether the lock's units deploy a digest
// at present.
func (sum *Summary) Include(s *Store, isDeployed func(digest string) bool) {
	sum.Images += s.current.Len()
	sum.Charts += s.current.Charts()
	sum.Added += len(s.moves)
	sum.Dropped += s.dropped
	sum.ChartMoves = engine.SortChartMoves(append(sum.ChartMoves, s.chartMoves...))

	for _, m := range s.moves {
		sum.Moves = append(sum.Moves, s.describe(m, isDeployed))
	}
	slices.SortStableFunc(sum.Moves, func(a, b Move) int { return a.Key.Compare(b.Key) })
	sum.Moves = slices.Compact(sum.Moves)
}

// describe finds the tag that a new pin replaces, so that a reviewer sees 1.0 become 1.1.
//
// The replaced tag is one of the same repository that is in the lock, and that no run has used. A
// lock keeps old tags until it is pruned, so there may be several. Then the one that is still
// deployed is taken. If that leaves any doubt, the pin is shown as new.
func (s *Store) describe(m engine.Move, isDeployed func(digest string) bool) Move {
	if m.Old != "" {
		return Move{Move: m}
	}
	candidates := slices.DeleteFunc(s.initial.OtherTags(m.Key), s.isUsedByRun)
	if len(candidates) > 1 {
		candidates = slices.DeleteFunc(candidates, func(key lock.Key) bool { return !isDeployed(s.initial.Digest(key)) })
	}
	if len(candidates) != 1 {
		return Move{Move: m}
	}
	m.Old = s.initial.Digest(candidates[0])
	return Move{Move: m, OldImage: candidates[0].Image}
}

// Added returns the number of pins that have moved or entered the lock.
func (s *Store) Added() int { return len(s.moves) }

// NewTags maps each digest that has just entered the lock to its tags.
func (s *Store) NewTags() map[string][]string {
	tags := map[string][]string{}
	for _, m := range s.moves {
		tags[m.New] = append(tags[m.New], imageref.Split(m.Key.Image).Tag)
	}
	return tags
}
