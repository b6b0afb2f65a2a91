package resource

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Hidden stands in output for text that comes, or may come, from a Secret.
const Hidden = "***"

// Secrets holds the values that were read from Secrets in order to render a chart. A template can
// put them anywhere, so the release and every resource of its chart carry them as a mark, and
// package report hides them in whatever a result quotes of those resources.
//
// A nil *Secrets holds none. Once it marks a resource, nothing may be added to it.
type Secrets struct {
	spellings []spelling
}

// A spelling is a way in which output could show a value, or a part of one.
type spelling struct {
	// text is in lower case.
	text string
	// isPart says that it counts only where no letters or digits continue it.
	isPart bool
}

// WithSecrets returns a copy of r that is marked with some values, or r itself if there are none.
func (r *Resource) WithSecrets(secrets *Secrets) *Resource {
	if secrets == nil {
		return r
	}
	marked := *r
	marked.Secrets = secrets
	return &marked
}

// Add notes a value, as it is, quoted and in base64. It also notes each of its lines, and the
// parts of the images, URLs and lists in it, since a result may name a tag or a host by itself.
func (s *Secrets) Add(value string) {
	quoted := strconv.Quote(value)
	s.AddWhole(quoted[1 : len(quoted)-1])
	s.AddWhole(base64.RawStdEncoding.EncodeToString([]byte(value)))
	for line := range strings.Lines(value) {
		s.AddWhole(strings.TrimSpace(line))
	}
	for word := range strings.FieldsSeq(value) {
		parts := strings.FieldsFunc(word, isSeparator)
		if len(parts) < 2 {
			continue
		}
		for _, part := range append(parts, word) {
			s.spellings = append(s.spellings, spelling{text: lowerASCII(part), isPart: true})
		}
	}
}

// isSeparator reports whether a character stands between the parts of an image, a URL or a list.
func isSeparator(c rune) bool { return strings.ContainsRune(`/:@=,;"'{}[]()`, c) }

// AddWhole notes a text, but none of its parts. That suits a file of values, whose keys are no secret.
func (s *Secrets) AddWhole(text string) {
	if text != "" {
		s.spellings = append(s.spellings, spelling{text: lowerASCII(text)})
	}
}

// Plus returns the values of both.
func (s *Secrets) Plus(other *Secrets) *Secrets {
	if s == nil || s == other {
		return other
	}
	if other == nil {
		return s
	}
	return &Secrets{spellings: slices.Concat(s.spellings, other.spellings)}
}

// digest matches the digest of an image, as in sha256:0a47…8339.
var digest = regexp.MustCompile(`sha256:[0-9a-f]{64}`)

// longestInDigest is the length up to which a value is not hidden inside a digest. A digest is a
// hash, so a value as short as "1" or "sha256" is in one only by chance.
const longestInDigest = len("sha256")

// Hide returns a text with Hidden in the place of each value, whatever its case.
func (s *Secrets) Hide(text string) string {
	if s == nil {
		return text
	}
	isSecret := s.secretBytes(lowerASCII(text))
	var shown strings.Builder
	for i := range len(text) {
		if !isSecret[i] {
			shown.WriteByte(text[i])
			continue
		}
		startsSecret := i == 0 || !isSecret[i-1]
		if startsSecret {
			shown.WriteString(Hidden)
		}
	}
	return shown.String()
}

// secretBytes says for each byte of a text in lower case whether it belongs to one of the values.
func (s *Secrets) secretBytes(text string) []bool {
	inDigest := make([]bool, len(text))
	for _, match := range digest.FindAllStringIndex(text, -1) {
		setAll(inDigest[match[0]:match[1]])
	}
	isSecret := make([]bool, len(text))
	for _, spelling := range s.spellings {
		for _, start := range occurrences(text, spelling.text) {
			end := start + len(spelling.text)
			if spelling.isPart && (isInWord(text, start) || isInWord(text, end)) {
				continue
			}
			if len(spelling.text) <= longestInDigest && inDigest[start] && inDigest[end-1] {
				continue
			}
			setAll(isSecret[start:end])
		}
	}
	return isSecret
}

// occurrences returns each position of a part in a text, also where two overlap.
func occurrences(text, part string) []int {
	var positions []int
	for from := 0; ; {
		i := strings.Index(text[from:], part)
		if i < 0 {
			return positions
		}
		positions = append(positions, from+i)
		from += i + 1
	}
}

// isInWord reports whether a position lies between two letters, or between two digits.
func isInWord(text string, i int) bool {
	if i == 0 || i == len(text) {
		return false
	}
	isLetter := func(c byte) bool { return 'a' <= c && c <= 'z' }
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	before, after := text[i-1], text[i]
	betweenLetters := isLetter(before) && isLetter(after)
	betweenDigits := isDigit(before) && isDigit(after)
	return betweenLetters || betweenDigits
}

func setAll(flags []bool) {
	for i := range flags {
		flags[i] = true
	}
}

// lowerASCII leaves all other characters alone, so that positions in the text stay the same.
func lowerASCII(text string) string {
	lowered := []byte(text)
	for i, c := range lowered {
		if 'A' <= c && c <= 'Z' {
			lowered[i] = c - 'A' + 'a'
		}
	}
	return string(lowered)
}
