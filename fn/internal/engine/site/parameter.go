package site

import (
	"regexp"

	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// Tekton and Argo Workflows let a parameter stand for an image:
//
//	params: [{name: builder, default: golang}]
//	steps: [{image: $(params.builder)}]
//
// This file reports the values of such parameters as uncovered: as images that berth does not pin
// until the policy names them. It skips other parameters, since those often name the image that is
// being built.

// parameterUse matches an image that is nothing but a parameter, such as $(params.builder) or
// {{inputs.parameters.builder}}. Its group is the parameter's name.
var parameterUse = regexp.MustCompile(`^(?:\$\(|\{\{) *(?:\w+\.)?(?:params|parameters)\.([\w-]+) *(?:\)|\}\})$`)

// reportImageParameters reports the value of each parameter that is used as an image.
func (s *search) reportImageParameters() {
	var names []string
	for _, image := range s.Images {
		// This test is much quicker than the regular expression.
		if !imageref.IsPlaceholder(image.Text) {
			continue
		}
		match := parameterUse.FindStringSubmatch(image.Text)
		if match != nil {
			names = append(names, match[1])
		}
	}
	if names == nil {
		return
	}

	pattern, _ := fieldpath.Parse("**.{params,parameters}[].{value,default}") // It is valid.
	values := placesOf(pattern, s.At)
	for _, name := range names {
		for _, at := range values {
			if fieldpath.NameOf(at.Parent().Node) == name {
				s.reportParameterValue(at)
			}
		}
	}
}

func (s *search) reportParameterValue(at *fieldpath.Path) {
	image := fieldpath.Text(at.Node)
	if imageref.Rate(image) == imageref.Unlike || s.claims.has(at) {
		return
	}
	s.claims.add(at) // Several images may use one parameter, which is to be reported once.
	s.addUncovered(at, image, s.embeddedAdvice(s.embeddedEntryForPath(at)))
}
