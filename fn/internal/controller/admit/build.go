package admit

// A tag can be pushed many times, and gets a new digest each time. This file names those builds,
// and finds out from an object's record which of them berth has pinned the object to.
//
// In a record.Edit of an image, Word is the image that the author wrote, Value is the image that
// berth wrote, and Pin.Image is the repository and tag that were looked up.

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Build is a tag with one of its digests, in normalised form: docker.io/library/app:1@sha256:HEX.
type Build string

func newBuild(image, digest string) Build { return Build(image + "@" + digest) }

// Image returns the repository and tag.
func (b Build) Image() string {
	image, _, _ := strings.Cut(string(b), "@")
	return image
}

// isPin reports whether an edit has given an image a digest that was looked up.
func isPin(e record.Edit) bool { return e.Pin.IsSet() }

// movesAdoptedDigest reports whether an edit has replaced a digest that the author wrote.
func movesAdoptedDigest(e record.Edit) bool { return imageref.Split(e.Word.Text).Digest != "" }

// buildOf returns the build that an edit pins.
func buildOf(e record.Edit) Build {
	return newBuild(e.Pin.Image, imageref.Split(e.Value.Text()).Digest)
}

// Builds returns the builds to which the policy has pinned an object. The object may be nil.
func (a Admitter) Builds(r *resource.Resource) []Build {
	var builds []Build
	for _, e := range policyEdits(r, a.policyName()) {
		if isPin(e) {
			builds = append(builds, buildOf(e))
		}
	}
	return builds
}

// Move is a pin with a new digest. Old is empty if the image was not pinned before.
type Move struct{ Image, Old, New string }

// IsFirstPin reports whether the image had no digest before.
func (m Move) IsFirstPin() bool { return m.Old == "" }

// From returns the build that the pin leaves.
func (m Move) From() Build { return newBuild(m.Image, m.Old) }

// To returns the build that the pin gets.
func (m Move) To() Build { return newBuild(m.Image, m.New) }

// Moves returns the policy's pins that have another digest in after than in before, which are two
// states of one object. Containers that make the same move share one Move.
func (a Admitter) Moves(before, after *resource.Resource) []Move {
	earlier := record.Set{Edits: policyEdits(before, a.policyName())}
	var moves []Move
	for _, edit := range policyEdits(after, a.policyName()) {
		move, hasMoved := moveOf(edit, earlier.Find(edit))
		if hasMoved && !slices.Contains(moves, move) {
			moves = append(moves, move)
		}
	}
	return moves
}

// moveOf compares an edit with prior, the edit that the same field had before. prior may be nil.
func moveOf(edit record.Edit, prior *record.Edit) (move Move, hasMoved bool) {
	if !isPin(edit) {
		return Move{}, false
	}
	if prior != nil && isPin(*prior) && prior.Pin != edit.Pin {
		return Move{}, false // The policy has chosen another tag, which is a change of policy and no move.
	}
	// Without a prior edit, the image was as its author wrote it. It may have had a digest even so,
	// because an adopted digest is not recorded until berth first moves it.
	oldImage := edit.Word.Text
	if prior != nil {
		oldImage = prior.Value.Text()
	}
	move = Move{Image: edit.Pin.Image, Old: imageref.Split(oldImage).Digest, New: imageref.Split(edit.Value.Text()).Digest}
	return move, move.Old != move.New
}

// parseBuilds returns the builds in an annotation's value. It skips any other words, such as the
// time in the refresh annotation.
func parseBuilds(text string) []Build {
	var builds []Build
	for word := range strings.FieldsSeq(text) {
		if imageref.ValidDigest(imageref.Split(word).Digest) {
			builds = append(builds, Build(word))
		}
	}
	return builds
}

// formatBuilds returns the builds as an annotation's value: sorted, distinct, and separated by spaces.
func formatBuilds(builds []Build) string {
	words := make([]string, len(builds))
	for i, b := range builds {
		words[i] = string(b)
	}
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ")
}
