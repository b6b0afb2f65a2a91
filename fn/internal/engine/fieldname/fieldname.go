// Package fieldname reads the words in the name of a field, variable or flag. berth uses them to
// guess whether a value is an image that some pod runs.
package fieldname

import (
	"slices"
	"strings"
	"unicode"
)

// Terms splits a name at punctuation and capitals, into singular lower-case words. For both
// CSIDriverImages and --csi-driver-image, it returns csi, driver and image.
func Terms(name string) []string {
	var terms []string
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) }
	for letters := range strings.FieldsFuncSeq(name, isSeparator) {
		start := 0
		for end := 1; end <= len(letters); end++ {
			if end == len(letters) || startsWord(letters, end) {
				terms = append(terms, singular(strings.ToLower(letters[start:end])))
				start = end
			}
		}
	}
	return terms
}

// startsWord reports whether a new word starts at an index within some letters. That is so at a
// capital next to a lower-case letter, such as the D and the second I in CSIDriverImage.
func startsWord(letters string, i int) bool {
	return !isLowerAt(letters, i) && (isLowerAt(letters, i-1) || isLowerAt(letters, i+1))
}

func isLowerAt(s string, i int) bool { return i < len(s) && 'a' <= s[i] && s[i] <= 'z' }

// singular drops a final s, unless the word is as short as "os".
func singular(word string) string {
	if len(word) <= len("os") {
		return word
	}
	return strings.TrimSuffix(word, "s")
}

// filterWords are the words of IsFilter, as Terms returns them.
var filterWords = []string{
	"exclude", "excluded", "excluding", "exclusion", "exempt", "exempted", "exemption", "ignore", "ignored", "skip", "skipped",
	"allow", "allowed", "allowlist", "whitelist", "whitelisted", "trusted", "match", "matching",
	"deny", "denied", "denylist", "blocked", "blocklist", "blacklist", "blacklisted",
}

// IsFilter reports whether a name speaks of excluding, allowing or matching, as
// excludedSidecarImages does. The images at and below it are patterns.
func IsFilter(name string) bool {
	return slices.ContainsFunc(Terms(name), func(term string) bool { return slices.Contains(filterWords, term) })
}

// notRunWords are the words of IsNotRun, as Terms returns them.
var notRunWords = []string{
	"output", "target", "destination", "dest", "dst", "to", "built", "push", "watch", "selector",
	"machine", "vm", "os", "boot", "disk", "background", "logo", "wasm",
}

// IsNotRun reports whether a name ends in a word for what is built, copied to, watched, booted or
// loaded as a Wasm module. For the name push, that means that no pod runs the image in pushImage
// or in push.image. KubeVirt's containerDisk is an exception, since it runs as a container.
func IsNotRun(name string) bool {
	terms := Terms(name)
	if terms == nil || name == "containerDisk" {
		return false
	}
	return slices.Contains(notRunWords, terms[len(terms)-1])
}
