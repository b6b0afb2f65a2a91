package chart

// This file keeps track of the values that must not be repeated: in a result, for which
// Release.Secrets is the mark, or in a patch, which is committed to Git.

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"berth.fn/berth/fn/internal/yaml/resource"
)

// shortest is the length below which a value is in most texts by chance.
const shortest = 4

// AddSecrets notes the text of a Secret's key, which is one value or a file of them. Call it where
// the Secret is read.
func (r *Release) AddSecrets(text string) {
	if r.Secrets == nil {
		r.Secrets = &resource.Secrets{}
	}
	text = strings.TrimSpace(text)
	r.secretTexts = append(r.secretTexts, text)
	r.Secrets.AddWhole(text)

	values, _ := ParseValues([]byte(text)) // Text that is no file of values gives none.
	r.secretTexts = append(r.secretTexts, texts(values)...)
	inFile := scalars(values)
	if inFile == nil {
		r.Secrets.Add(text)
	}
	for _, value := range inFile {
		r.Secrets.Add(fmt.Sprint(value))
		if number, ok := value.(float64); ok {
			// A template prints 12345678 as 1.2345678e+07, but toYaml does not.
			withoutExponent := strconv.FormatFloat(number, 'f', -1, 64)
			r.Secrets.Add(withoutExponent)
			r.secretTexts = append(r.secretTexts, withoutExponent)
		}
	}
}

// HoldsSecret reports whether some rendered JSON holds a value that comes from a Secret. A short
// value counts only where it is a whole string, since otherwise most edits would be withheld.
func (r *Release) HoldsSecret(json string) bool {
	isWholeString := func(value string) bool {
		return value != "" && strings.Contains(json, ":"+strconv.Quote(value))
	}
	return holdsOne(json, r.secretTexts) || slices.ContainsFunc(r.secretTexts, isWholeString)
}

// MayReveal reports whether a text may hold one of the values. If some come from a
// Secret, any text may, since a template can encode them in any way.
func (r *Release) MayReveal(text string) bool {
	return r.Secrets != nil || holdsOne(text, r.Texts())
}

// holdsOne reports whether a text holds one of some values, plain or in base64.
func holdsOne(text string, values []string) bool {
	for _, value := range values {
		if len(value) < shortest {
			continue
		}
		encoded := base64.RawStdEncoding.EncodeToString([]byte(value))
		if strings.Contains(text, value) || strings.Contains(text, encoded) {
			return true
		}
	}
	return false
}
