package site

import (
	"regexp"
	"strings"
	"sync"

	"berth.fn/berth/fn/internal/imageref"
)

// This file finds images in text whose syntax berth does not know, such as a script, a config
// file or a list. The word before a candidate serves as its label, so that this line has one image:
//
//	deploy --image redis:7 --address db:5432
//
// imageref.Rate says how much a word looks like an image. Its ratings are, from lowest to highest:
//
//	Unlike     8080
//	Possible   nginx
//	Plausible  redis:7
//	Likely     nginx:1.27
//	Certain    quay.io/app:v1
//
// A word counts if its rating reaches a threshold. So a lower threshold accepts more words.

var (
	// pullCommand matches a line that pulls an image, such as "FROM alpine:3" or "docker run app:1".
	pullCommand = regexp.MustCompile(`^FROM |\b(docker|podman|nerdctl|crictl) (run|pull|create) `)
	// buildCommand matches a line that makes or names an image, such as "docker build -t app:1 .".
	buildCommand = regexp.MustCompile(`\b(docker|podman|nerdctl|buildah) (buildx )?(build|bud|tag) `)
	// tagSetting matches where text gives a tag on its own, as in "tag: v1" or "APP_VERSION=v1".
	tagSetting = regexp.MustCompile(`(?i)(tag|[_-]version|imageVersion)"? *[:=]`)
)

// imagesInText returns the references in a text. fieldName is the name of the field, variable or
// flag that holds the text. The threshold is lowered where a name, a label or a command speaks of
// images.
func imagesInText(text, fieldName string, threshold imageref.Likeness) []imageref.Word {
	if hintOf(fieldName) == anImage {
		threshold = imageref.Plausible
	}
	setsTag := sync.OnceValue(func() bool { return tagSetting.MatchString(text) })
	var images []imageref.Word
	lineStart := 0
	for line := range strings.Lines(text) {
		for _, word := range imagesInLine(line, threshold) {
			// If the text sets a tag somewhere, a word without one is only half of an image.
			if isTagged(word.Text) || !setsTag() {
				word.Offset += lineStart
				images = append(images, word)
			}
		}
		lineStart += len(line)
	}
	return images
}

// imagesInLine returns the references in one line, with their offsets in that line.
func imagesInLine(line string, threshold imageref.Likeness) []imageref.Word {
	trimmed := strings.TrimSpace(line)
	isComment := strings.HasPrefix(trimmed, "#") || strings.HasPrefix(trimmed, "//")
	if isComment || !mayHoldReference(line) {
		return nil
	}
	if pullsImage(trimmed) {
		return imageWords(line, min(threshold, imageref.Likely))
	}
	images := imageWords(line, threshold)
	// A build command names the image that it makes, and not one to pull. The regular expression
	// is slow, so it is tried only on the lines that have images.
	if len(images) > 0 && buildCommand.MatchString(line) {
		return nil
	}
	return images
}

// mayHoldReference reports whether a text has the punctuation of a tag, a digest or a repository.
func mayHoldReference(text string) bool { return strings.ContainsAny(text, ":@/") }

// pullsImage reports whether a line has a command that pulls an image.
func pullsImage(line string) bool {
	// Every match has a space, and looking for one is much quicker than the regular expression.
	return strings.Contains(line, " ") && pullCommand.MatchString(line)
}

// imageWords returns the words of a line that look like images, given the label of each.
func imageWords(line string, threshold imageref.Likeness) []imageref.Word {
	var images []imageref.Word
	var previous imageref.Word
	// imageref.Words takes a colon for a character of a word, as it is in redis:7. So a key in YAML
	// comes with its colon, as "image:". After a quoted key in JSON, the colon is a word by itself.
	for word := range imageref.Words(line) {
		if word.Text == ":" {
			continue // The key before the colon is the label of the next word.
		}
		label := labelOf(line, previous, word)
		previous = word

		// What stands before = is a key, as in kustomize's old=new.
		isKey := strings.HasPrefix(line[word.End():], "=")
		if !isKey && looksLikeImage(word.Text, label, threshold) {
			images = append(images, word)
		} else if label == yamlImageKey && isImageLine(line, word.Text) {
			images = append(images, word)
		}
	}
	return images
}

// labelOf returns the label of a word in a line, or "" if it has none. The previous word is the
// label if only the punctuation of an assignment stands between the two.
func labelOf(line string, previous, word imageref.Word) string {
	const assignmentPunctuation = " \t\"'\\:=-["
	between := line[previous.End():word.Offset]
	if strings.Trim(between, assignmentPunctuation) != "" {
		return ""
	}
	return previous.Text
}

// yamlImageKey is the key "image" as it stands in a line of YAML.
const yamlImageKey = "image:"

// isImageLine reports whether a line of YAML is nothing but "image: word", with a word such as
// nginx or bitnami/redis. Anywhere else, such a word is rated too low to count as an image.
func isImageLine(line, word string) bool {
	field := strings.TrimPrefix(strings.TrimSpace(line), "- ")
	value, ok := strings.CutPrefix(field, yamlImageKey)
	if !ok || strings.Trim(value, ` "'`) != word {
		return false
	}
	return strings.Count(word, "/") <= 1 && imageref.Rate(word) != imageref.Unlike
}
