package site

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/oci/imageref"
)

// pinForm is the form that a pin must have, because a program takes the reference apart.
type pinForm struct {
	// name is one of the policy's words for a form.
	name string
	// why is set if even that form works for one tag at most, which is then onlyTag.
	why, onlyTag string
}

// parsedVariable names variables from which an operator reads the tag of its other images.
type parsedVariable struct {
	Names []string `json:"names" jsonschema:"required"`
	// Match is a pattern for the image in the variable.
	Match imageref.Pattern `json:"match" jsonschema:"required"`
	Form  string           `json:"form" jsonschema:"required,enum=tagAndDigest,enum=digestOnly"`
	// TagIn is the variable beside it that the operator falls back to. The form works only if
	// that holds the image's tag, and if the tag is none of ExceptTags, which take *.
	TagIn      string   `json:"tagIn" jsonschema:"required"`
	ExceptTags []string `json:"exceptTags"`
	// Why gives the cause and the remedy where the form does not work.
	Why string `json:"why" jsonschema:"required"`
}

// chooseForms applies the catalog's forms. They hold however an image was found, since no
// description can state them.
func (s *search) chooseForms() {
	for _, image := range s.Images {
		if image.At.Field() == "value" {
			image.form = formOfVariable(image)
		}
	}
	if s.Images == nil || s.inCatalog || !isCustom(s.Resource.Group) {
		return
	}
	for _, e := range exceptionsFor(s.Resource.Group, s.Resource.Kind) {
		if e.Form == "" {
			continue
		}
		places := s.placesOf(e)
		for _, image := range s.Images {
			if e.names(image, places) {
				image.form = &pinForm{name: e.Form}
			}
		}
	}
}

func formOfVariable(image *Image) *pinForm {
	variable := image.At.Parent()
	for _, v := range builtin().Variables {
		if !slices.Contains(v.Names, variable.Node.Get("name").Text()) || !v.Match.Matches(imageref.Split(image.Text)) {
			continue
		}
		form := &pinForm{name: v.Form, why: v.Why}
		for _, other := range variable.Parent().Node.Items() {
			if other.Get("name").Text() == v.TagIn {
				form.onlyTag = other.Get("value").Text()
			}
		}
		if hasTag(v.ExceptTags, form.onlyTag) {
			form.onlyTag = ""
		}
		return form
	}
	return image.form
}

// WithholdPinOf withholds the image's pin if its form does not work with the tag that it gets.
func (i *Image) WithholdPinOf(tag string) {
	if i.Withheld == "" && i.form != nil && i.form.why != "" && tag != i.form.onlyTag {
		i.Withheld, i.PinHarms, i.onlyPinWithheld = i.form.why, true, true
	}
}

// MayBecome reports whether a withheld image may still be renamed to a reference.
func (i *Image) MayBecome(ref imageref.Ref) bool {
	return ref.Digest == "" && (i.onlyPinWithheld || i.OneColon && !strings.Contains(ref.Name, ":"))
}

// DropsTag reports whether a reference with a digest is written without its tag. The catalog's
// form wins over the rule's, but is no reason to change a pin that the author wrote.
func (i *Image) DropsTag(rule *config.ImageRule, digest string) bool {
	if i.form == nil {
		return rule.DropsTag()
	}
	isAuthors := digest == imageref.Split(i.Text).Digest
	return i.form.name == config.DigestOnly && (!isAuthors || rule.DropsTag())
}
