package chart

import (
	"encoding/base64"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Hidden stands in output for text that comes, or may come, from a Secret.
const Hidden = "***"

// shortest is the length below which a value is in most texts by chance.
const shortest = 4

// A spelling is a way in which output could show a value from a Secret, or a part of one.
type spelling struct {
	// text is in lower case.
	text string
	// isPart says that it counts only where no letters or digits continue it.
	isPart bool
}

// addSecrets notes the text of a Secret's key, which is one value or a file of them.
func (r *Release) addSecrets(text string) {
	text = strings.TrimSpace(text)
	r.secrets = append(r.secrets, text)
	r.addSpelling(text, false)
	values, _ := ParseValues([]byte(text))
	hasValue := false
	for value := range scalars(values) {
		hasValue = true
		number, isNumber := value.(float64)
		if isNumber {
			plain := strconv.FormatFloat(number, 'f', -1, 64) // toYaml writes no exponent.
			r.secrets = append(r.secrets, plain)
			r.addSpellings(plain)
		}
		r.addSpellings(fmt.Sprint(value))
	}
	r.secrets = slices.AppendSeq(r.secrets, texts(values))
	if !hasValue {
		r.addSpellings(text)
	}
}

// addSpellings notes a value, its lines, and the parts of the images, URLs and lists in it,
// since a message may name a registry, a repository or a tag by itself.
func (r *Release) addSpellings(value string) {
	quoted := strconv.Quote(value)
	r.addSpelling(quoted[1:len(quoted)-1], false)
	r.addSpelling(base64.RawStdEncoding.EncodeToString([]byte(value)), false)
	for line := range strings.Lines(value) {
		r.addSpelling(strings.TrimSpace(line), false)
	}
	for word := range strings.FieldsSeq(value) {
		parts := strings.FieldsFunc(word, func(c rune) bool { return strings.ContainsRune(`/:@=,;"'{}[]()`, c) })
		if len(parts) < 2 {
			continue
		}
		r.addSpelling(word, true)
		for _, part := range parts {
			r.addSpelling(part, true)
		}
	}
}

func (r *Release) addSpelling(text string, isPart bool) {
	if text != "" {
		r.spellings = append(r.spellings, spelling{text: lower(text), isPart: isPart})
	}
}

// HasSecrets reports whether any values come from a Secret. A template can encode those in
// any way, so nothing that the chart renders is known to be free of them.
func (r *Release) HasSecrets() bool { return r.secrets != nil }

// holdsSecret reports whether some rendered JSON holds a value that comes from a Secret. It decides
// on edits, so unlike Hide it counts a short value only where that is a whole string.
func (r *Release) holdsSecret(json string) bool {
	isString := func(value string) bool { return value != "" && strings.Contains(json, ":"+strconv.Quote(value)) }
	return holdsOne(json, slices.Values(r.secrets)) || slices.ContainsFunc(r.secrets, isString)
}

// A short value is in these by chance.
var (
	// harmless matches a digest, and a truth value in the YAML of a remedy.
	harmless = regexp.MustCompile(`sha256:[0-9a-f]{64}|: "?(?:true|false)\b`)
	// prose matches plain words in a row. Messages put what they repeat in quotes, or in a path.
	prose = regexp.MustCompile(`(?:^| )(?:[a-z']+[,:.]? )+(?:[a-z']+$)?| [a-z']+$`)
)

// Hide returns a text with Hidden in the place of each value that comes from a Secret.
func (r *Release) Hide(text string) string {
	if r.spellings == nil {
		return text
	}
	lowered := lower(text)
	inHarmless, inProse, hidden := matched(harmless, lowered), matched(prose, lowered), make([]bool, len(text))
	for _, s := range r.spellings {
		for start := range occurrences(lowered, s.text) {
			end := start + len(s.text)
			isInWord := continues(lowered, start) || continues(lowered, end)
			switch {
			case isInWord && s.isPart:
			case isInWord && len(s.text) < shortest && inProse[start]:
			case len(s.text) <= len("sha256") && inHarmless[start] && inHarmless[end-1]:
			default:
				fill(hidden[start:end])
			}
		}
	}
	var b strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			b.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			b.WriteString(Hidden)
		}
	}
	return b.String()
}

// matched says for each byte of a text whether it is in a match.
func matched(pattern *regexp.Regexp, text string) []bool {
	flags := make([]bool, len(text))
	for _, at := range pattern.FindAllStringIndex(text, -1) {
		fill(flags[at[0]:at[1]])
	}
	return flags
}

// occurrences yields each position of a part in a text.
func occurrences(text, part string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for start := 0; ; start++ {
			i := strings.Index(text[start:], part)
			if i < 0 || !yield(start+i) {
				return
			}
			start += i
		}
	}
}

// continues reports whether a position lies between two letters, or between two digits.
func continues(text string, i int) bool {
	if i == 0 || i == len(text) {
		return false
	}
	both := func(first, last byte) bool {
		return first <= min(text[i-1], text[i]) && max(text[i-1], text[i]) <= last
	}
	return both('a', 'z') || both('0', '9')
}

func fill(flags []bool) {
	for i := range flags {
		flags[i] = true
	}
}

// lower leaves all but ASCII alone, so that positions stay.
func lower(text string) string {
	b := []byte(text)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] = c - 'A' + 'a'
		}
	}
	return string(b)
}
