package site

import (
	"slices"

	"berth.fn/berth/fn/internal/imageref"
)

// This file finds the flags and variables whose whole value is an image of their pod:
//
//	image: longhornio/longhorn-manager:v1.7.2
//	args: [--manager-image, longhornio/longhorn-manager:v1.7.2]
//
// Programs compare the two, so they must stay equal. Such a value therefore belongs to the
// container that runs the image, and gets the same rule of the policy.

// findRepeats adds the flags and variables that repeat an image.
func (s *search) findRepeats() {
	type podImage struct {
		pod  *Pod
		text string
	}
	running := make(map[podImage]*Image, len(s.Containers))
	// Going backward lets the first container win if several run the same image.
	for _, c := range slices.Backward(s.Containers) {
		for _, image := range c.Images {
			running[podImage{pod: c.Pod, text: image.Text}] = image
		}
	}
	for _, c := range s.Containers {
		for _, values := range [][]namedValue{c.variables, c.flags} {
			for _, v := range values {
				image := running[podImage{pod: c.Pod, text: v.text()}]
				if len(c.Images) > 0 && c.Images[0].Text == v.text() {
					image = c.Images[0] // The container's own image wins over an earlier one.
				}
				if image != nil && s.isMeantAsImage(v) {
					s.addRepeat(v, image)
				}
			}
		}
	}
}

// isMeantAsImage reports whether a value that equals an image is meant as one. Beside
// image: redis, the flag --name=redis is not.
func (s *search) isMeantAsImage(v namedValue) bool {
	text := v.text()
	if imageref.Rate(text) == imageref.Unlike || imageref.IsPlaceholder(text) {
		return false
	}
	// A claimed value is one that an earlier step has dealt with.
	if namesArtifact(v.name) || s.claims.hasAtOrAbove(v.at) {
		return false
	}
	if isTagged(text) {
		return true
	}
	_, hasSeparateTag := s.tagBeside(v.at, v.name)
	return hintOf(v.name) == anImage && !hasSeparateTag
}

// addRepeat adds a value as a copy of the image that it repeats, and claims the value so that
// later steps skip it.
func (s *search) addRepeat(v namedValue, original *Image) {
	s.claims.add(v.at)
	repeat := *original
	repeat.At = v.at
	repeat.Offset = v.offset
	repeat.Repeats = original
	collect(s, &s.Images, &repeat)
}
