package crd

import (
	"fmt"
	"slices"
	"strconv"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/memo"
)

// This file finds the edits that the API server would reject, because the schema constrains the
// field. They become entries of the description's withhold, so that berth reports them instead.

const (
	whyImmutable = "the kind's schema lets no live resource change here: write the value in the manifest before the resource is created"
	whyNoDigest  = "the kind's schema admits no digest here: leave the image out with pin: false"
)

// roomForPin is the least maxLength at which an image is pinned. A digest takes 72 characters,
// and a name in a cloud's registry often more than 100.
const roomForPin = 200

// sampleDigest stands for what a pin appends to an image.
const sampleDigest = "@sha256:0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f"

var (
	// forbidsDigest matches a validation such as !self.contains('@').
	forbidsDigest = memo.Regexp(`^\s*!\s*self\.(contains|matches)\(["']@[\w:]*["']\)\s*$`)
	// forbidsChange matches the validation that makes a field immutable: self == oldSelf.
	forbidsChange = memo.Regexp(`^\s*(self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$`)
)

// isImmutable reports whether a cluster refuses any change to a value.
func (s schema) isImmutable() bool { return s.hasValidation(forbidsChange()) }

// changeRefused withholds a setting in an immutable field, where it would make the next apply to
// a live resource fail.
func changeRefused(setting config.Setting) []config.Withhold {
	return []config.Withhold{{Setting: setting, Caveat: config.Caveat{Why: whyImmutable}}}
}

// valuesRefused withholds the values of a setting that a field does not admit.
func valuesRefused(setting config.Setting, field schema, patterns *patternMatcher) []config.Withhold {
	if setting == config.PullPolicy {
		return pullPoliciesRefused(field)
	}
	if setting == config.Images && !admitsDigest(field, patterns) {
		return []config.Withhold{{Setting: config.Images, Caveat: config.Caveat{Why: whyNoDigest}}}
	}
	return nil
}

// admitsDigest reports whether the field of an image would be valid with a pin.
func admitsDigest(image schema, patterns *patternMatcher) bool {
	if image.Get("enum") != nil {
		return false
	}
	maxLength, err := strconv.Atoi(image.Get("maxLength").Text())
	if err == nil && maxLength < roomForPin {
		return false
	}
	return patterns.admitsEnding(image.Get("pattern").Text(), sampleDigest) && !image.hasValidation(forbidsDigest())
}

// pullPoliciesRefused withholds the pull policies that a field's enum lacks.
func pullPoliciesRefused(field schema) []config.Withhold {
	enum := field.texts("enum")
	if enum == nil {
		return nil
	}
	var refused []config.Withhold
	for _, policy := range []string{"Always", "IfNotPresent", "Never"} {
		if !slices.Contains(enum, policy) {
			why := fmt.Sprintf("the kind's schema does not admit %s, so choose another", policy)
			refused = append(refused, config.Withhold{Setting: config.PullPolicy, Value: policy, Caveat: config.Caveat{Why: why}})
		}
	}
	return refused
}
