package site

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// A pin has one of two forms: tagAndDigest, as in app:v1@sha256:…, or digestOnly, as in
// app@sha256:…. The policy normally chooses. This file applies the catalog's choice for the images
// that a program takes apart, and that work in one form only.

// pinForm is the form that the pin of an image must have.
type pinForm struct {
	// name is tagAndDigest or digestOnly.
	name string
	// why is set if the form works only for onlyTag. It is the warning for any other tag.
	why string
	// onlyTag matters only if why is set. It is "" if the form works for no tag at all.
	onlyTag string
}

// parsedVariable is an entry of the catalog's list "parsedVariables". It names variables that hold
// an image from which an operator reads the tag of its other images, as KubeVirt does from
// VIRT_OPERATOR_IMAGE.
type parsedVariable struct {
	Names []string `json:"names" jsonschema:"required"`
	// Match is a pattern for the image in the variable.
	Match imageref.Pattern `json:"match" jsonschema:"required"`
	Form  string           `json:"form" jsonschema:"required,enum=tagAndDigest,enum=digestOnly"`
	// TagIn is another variable of the container, such as KUBEVIRT_VERSION, which the operator
	// falls back to. The form works only if that variable holds the image's tag.
	TagIn string `json:"tagIn" jsonschema:"required"`
	// ExceptTags are the tags for which the form never works. They may have * as a wildcard.
	ExceptTags []string `json:"exceptTags"`
	// Why gives the cause and the remedy where the form does not work.
	Why string `json:"why" jsonschema:"required"`
}

// chooseForms applies the catalog's forms. They apply to an image no matter which step has found
// it, because the description of a kind has no field for a form.
func (s *search) chooseForms() {
	for _, image := range s.Images {
		if image.At.Field() == "value" {
			setFormOfVariable(image)
		}
	}
	if s.Images != nil && s.describedBy != byCatalog && isCustomGroup(s.Resource.Group) {
		s.setFormsOfExceptions()
	}
}

// setFormOfVariable sets the form of an image that is the value of one of the parsedVariables.
func setFormOfVariable(image *Image) {
	variable := image.At.Parent()
	name := variable.Node.Get("name").Text()
	for _, entry := range builtinCatalog().ParsedVariables {
		if slices.Contains(entry.Names, name) && entry.Match.Matches(imageref.Split(image.Text)) {
			env := variable.Parent().Node
			image.form = &pinForm{name: entry.Form, why: entry.Why, onlyTag: entry.workingTag(env)}
			return
		}
	}
}

// workingTag returns the tag for which the form works, given a container's env, or "".
func (v parsedVariable) workingTag(env *yamledit.Node) string {
	tag := ""
	for _, variable := range env.Items() {
		// If a name is repeated, the last value counts.
		if variable.Get("name").Text() == v.TagIn {
			tag = variable.Get("value").Text()
		}
	}
	if matchesAny(v.ExceptTags, tag) {
		return ""
	}
	return tag
}

// setFormsOfExceptions sets the forms that catalog/discover/exceptions.yaml gives for the kind.
func (s *search) setFormsOfExceptions() {
	for _, e := range exceptionsFor(s.Resource.Group, s.Resource.Kind) {
		if e.withholds() {
			continue
		}
		places := s.placesOfException(e)
		for _, image := range s.Images {
			if e.appliesToImage(image, places) {
				image.form = &pinForm{name: e.Form}
			}
		}
	}
}

// WithholdPinOf withholds the image's pin if its form does not work with the tag that it gets.
func (i *Image) WithholdPinOf(tag string) {
	dependsOnTag := i.form != nil && i.form.why != ""
	if i.isWithheld() || !dependsOnTag || tag == i.form.onlyTag {
		return
	}
	i.Withheld = readReason(i.form.why)
	i.PinHarms = true
	i.onlyPinWithheld = true
}

// MayBecome reports whether a withheld image may still be renamed to a reference.
func (i *Image) MayBecome(ref imageref.Ref) bool {
	if ref.Digest != "" {
		return false
	}
	hasPort := strings.Contains(ref.Name, ":")
	return i.onlyPinWithheld || (i.OneColon && !hasPort)
}

// DropsTag reports whether a reference with a digest is written without its tag. The catalog's
// form wins over the rule's, but is no reason to change a pin that the author wrote.
func (i *Image) DropsTag(rule *config.ImageRule, digest string) bool {
	if i.form == nil {
		return rule.DropsTag()
	}
	if i.form.name != config.DigestOnly {
		return false
	}
	authorWroteDigest := digest == imageref.Split(i.Text).Digest
	return !authorWroteDigest || rule.DropsTag()
}
