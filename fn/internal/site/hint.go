package site

import (
	"regexp"
	"strings"

	"berth.fn/berth/fn/internal/imageref"
)

// hint is what the name of a field, variable or flag says about its value.
type hint int

const (
	notAnImage hint = iota - 1 // module, outputImage
	noHint
	nearImages // imagePullSecret, imageRegistry
	anImage    // image, sidecarImage, --init-image, IMAGE_NAME
)

var (
	imageName = regexp.MustCompile(`(?i)images?[-_.]?(name|ref|reference|url|uri|override)?$`)
	// otherName is for what lives in a registry but is not pulled to run.
	otherName = regexp.MustCompile(`(?i)(module|bundle|chart|artifact|destination|wasm|(output|target|built|push)[-_.]?image)s?$`)
)

func hintOf(name string) hint {
	switch {
	case !strings.Contains(name, "mage") && !strings.Contains(name, "MAGE"):
		return noHint
	case otherName.MatchString(name):
		return notAnImage
	case imageName.MatchString(name):
		return anImage
	}
	return nearImages
}

// convinces reports whether a word is an image, given the name it stands under
// and how much like an image a word under no telling name must be.
func convinces(word, name string, least imageref.Likeness) bool {
	h := hintOf(name)
	if h == noHint && !strings.ContainsAny(word, ":@") {
		return false // Spares nearly every word the cost of rating it.
	}
	likeness := imageref.Rate(word)
	if likeness < imageref.Likely || otherName.MatchString(name) {
		return false
	}
	return h == anImage || strings.ContainsAny(word[strings.LastIndexByte(word, '/')+1:], ":@") && (h == nearImages || likeness >= least)
}

// imagesInText returns the references in a script, a config file or a list.
// The word before each serves as its name. Comment lines are passed over.
func imagesInText(text string, least imageref.Likeness) []imageref.Word {
	var images []imageref.Word
	offset := 0
	for line := range strings.Lines(text) {
		if trimmed := strings.TrimSpace(line); !strings.HasPrefix(trimmed, "#") && !strings.HasPrefix(trimmed, "//") {
			name := ""
			for word := range imageref.Words(line) {
				if convinces(word.Text, name, least) {
					images = append(images, imageref.Word{Text: word.Text, Offset: offset + word.Offset})
				}
				if word.Text != ":" {
					name = strings.TrimSuffix(word.Text, ":")
				}
			}
		}
		offset += len(line)
	}
	return images
}
