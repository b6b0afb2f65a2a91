package site

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/engine/fieldname"
	"berth.fn/berth/fn/internal/imageref"
)

// This file judges whether a word is an image by the name that it stands under. The word redis:7
// is probably an image under the name sidecarImage, and probably a host and port under address.

// hint is what the name of a field, variable or flag says about its value.
type hint int

const (
	noHint       hint = iota // sidecar, imagePullSecret, outputImage
	imageRelated             // RELATED_IMAGE_AGENT, osImage
	anImage                  // image, sidecarImage, --init-image, IMAGE_NAME
)

// These lists classify the words of a name, as fieldname.Terms returns them.
var (
	// referenceWords may follow "image" without changing its meaning, as in imageRef.
	referenceWords = []string{"name", "ref", "reference", "url", "uri", "override"}
	// attributeWords end the name of something other than a reference, as in imagePullSecret.
	attributeWords = []string{"policy", "secret", "tag", "version", "registry", "repo", "repository", "prefix", "suffix", "path", "dir", "format", "type", "id"}
	// nonContainerWords precede "image" when it is rarely a container image, as in bootImage.
	nonContainerWords = []string{"machine", "vm", "os", "boot", "disk", "node", "background", "logo"}
	// notPulledWords precede "image" when it is a build's output or a pattern, as in allowedImages.
	notPulledWords = []string{"output", "target", "destination", "built", "push", "allowed", "denied", "blocked", "excluded", "exclude", "exempt", "ignored", "ignore", "trusted"}
	// artifactWords end the name of something in a registry that is not run, as in helmChart.
	artifactWords = []string{"module", "bundle", "chart", "artifact", "wasm", "destination", "push", "tag"}
)

// lastTwoWords returns the last word of a name and the one before it. It skips the
// referenceWords that follow "image", so that it returns "init" and "image" for initImageName.
func lastTwoWords(name string) (before, last string) {
	for _, word := range fieldname.Terms(name) {
		if last == "image" && slices.Contains(referenceWords, word) {
			continue
		}
		before, last = last, word
	}
	return before, last
}

func hintOf(name string) hint {
	// These two tests decide nearly every name, and are much quicker than splitting it into words.
	if name == "image" {
		return anImage
	}
	if name == "imagePullPolicy" || !mentionsImage(name) {
		return noHint
	}

	before, last := lastTwoWords(name)
	if slices.Contains(attributeWords, last) || namesArtifact(name) {
		return noHint
	}
	// The suffix also finds a name that has no break between its words, such as baseimage.
	if strings.HasSuffix(last, "image") && !slices.Contains(nonContainerWords, before) {
		return anImage
	}
	return imageRelated
}

func mentionsImage(name string) bool {
	return strings.Contains(name, "image") || strings.Contains(name, "Image") || strings.Contains(name, "IMAGE")
}

// namesArtifact reports whether a name is for references that nothing pulls to run, as helmChart
// and outputImage are.
func namesArtifact(name string) bool {
	before, last := lastTwoWords(name)
	if last == "image" {
		return slices.Contains(notPulledWords, before)
	}
	return slices.Contains(artifactWords, last)
}

// isTagged reports whether a reference has a tag or a digest. A colon before the last slash is
// that of a port.
func isTagged(word string) bool {
	lastElement := word[strings.LastIndexByte(word, '/')+1:]
	return strings.ContainsAny(lastElement, ":@")
}

// looksLikeImage reports whether a word that stands under a name is probably an image. The word
// must be rated at least as high as threshold, unless the name's hint lowers that. The ratings
// rise from Plausible (redis:7) through Likely (nginx:1.27) to Certain (quay.io/app:v1).
func looksLikeImage(word, name string, threshold imageref.Likeness) bool {
	hint := hintOf(name)
	// imageref.Rate is slow, so the words that cannot pass are rejected first.
	switch {
	case hint == anImage:
		threshold = imageref.Plausible
	case !isTagged(word):
		return false
	case hint == imageRelated:
		threshold = min(threshold, imageref.Likely)
	case threshold == imageref.Certain && !strings.ContainsAny(word, "/@"):
		return false // Only a word with a slash or a digest is rated Certain.
	}
	return imageref.Rate(word) >= threshold && !namesArtifact(name)
}
