package admit

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Build is one build of a tag, written as the normalised repository:tag@digest.
type Build string

func newBuild(image, digest string) Build { return Build(image + "@" + digest) }

// Image returns the repository and tag.
func (b Build) Image() string {
	image, _, _ := strings.Cut(string(b), "@")
	return image
}

// buildOf returns the build that an edit pins.
func buildOf(e record.Edit) Build {
	return newBuild(e.Pin.Image, imageref.Split(e.Value.Text()).Digest)
}

// Builds returns those to which the policy has pinned an object, which may be nil.
func (a Admitter) Builds(r *resource.Resource) []Build {
	var builds []Build
	for _, e := range ownEdits(r, a.policyName()) {
		if e.Pin.Image != "" {
			builds = append(builds, buildOf(e))
		}
	}
	return builds
}

// Move is a pin with a new digest. Old is empty if the image was not pinned before.
type Move struct{ Image, Old, New string }

// From returns the build that the pin leaves.
func (m Move) From() Build { return newBuild(m.Image, m.Old) }

// To returns the build that the pin gets.
func (m Move) To() Build { return newBuild(m.Image, m.New) }

// Moves compares the policy's pins in two states of an object.
func (a Admitter) Moves(before, after *resource.Resource) []Move {
	earlier := record.Set{Edits: ownEdits(before, a.policyName())}
	var moves []Move
	for _, e := range ownEdits(after, a.policyName()) {
		old := e.Word.Text // An adopted digest is in no record until it first moves.
		prior := earlier.Find(e)
		if prior != nil && prior.Pin.Image != "" && prior.Pin != e.Pin {
			continue // The policy has chosen another tag, which is a change of policy and no move.
		}
		if prior != nil {
			old = prior.Value.Text()
		}
		move := Move{e.Pin.Image, imageref.Split(old).Digest, imageref.Split(e.Value.Text()).Digest}
		if move.Image != "" && move.Old != move.New && !slices.Contains(moves, move) {
			moves = append(moves, move)
		}
	}
	return moves
}

// parseBuilds reads the builds among the words of an annotation.
func parseBuilds(text string) []Build {
	var builds []Build
	for word := range strings.FieldsSeq(text) {
		if imageref.ValidDigest(imageref.Split(word).Digest) {
			builds = append(builds, Build(word))
		}
	}
	return builds
}

func formatBuilds(builds []Build) string {
	words := make([]string, len(builds))
	for i, b := range builds {
		words[i] = string(b)
	}
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ")
}
