package explain

import (
	"path/filepath"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Subject is what somebody asks about. A text such as redis/cache may be an image, a resource or a
// folder, so it counts as each of those.
type Subject struct {
	text string
	// image is nil if the text is no pattern.
	image *imageref.Pattern
}

// ParseSubject reads an image or a pattern of images, KIND/NAME, KIND/NAMESPACE/NAME, or the path of a
// file or a folder that berth does not see into.
func ParseSubject(text string) (Subject, error) {
	s := Subject{text: text}
	// An image that is copied from a cluster has its digest.
	ref := imageref.Split(text)
	ref.Digest = ""
	pattern, err := imageref.ParsePattern(ref.String())
	switch {
	case err == nil && text != "":
		s.image = &pattern
	case !strings.ContainsAny(text, "/.") || strings.ContainsAny(text, "@"):
		return Subject{}, problem.Errorf("%s is neither an image nor KIND/NAME", imageref.Quote(text)).Fix("name one as in nginx:1.27 or Deployment/web")
	}
	return s, nil
}

func (s Subject) String() string { return imageref.Quote(s.text) }

// names reports whether the subject is a resource, which may be nil, or a release that it comes from.
func (s Subject) names(r *resource.Resource) bool {
	if r == nil {
		return false
	}
	if r.Kind == "" {
		return r.File != "" && filepath.Clean(r.File) == filepath.Clean(s.text)
	}
	kind, name, _ := strings.Cut(s.text, "/")
	isNamed := func(own string) bool { return name == own || name == r.Namespace+"/"+own }
	return strings.EqualFold(kind, r.Kind) && slices.ContainsFunc(r.Names(), isNamed) || s.names(r.Release)
}

func (s Subject) matches(image string) bool {
	return s.image != nil && image != "" && s.image.Matches(imageref.Split(image))
}

func (s Subject) isAbout(image engine.Image) bool {
	shown := image.Shown() // Otherwise one could guess at the value of a Secret.
	return s.names(shown.Resource) || s.names(shown.Embedded) || s.matches(shown.Image) || s.matches(shown.Authored)
}

// isMentionedIn reports whether a result is about the image, in a place that berth cannot edit.
func (s Subject) isMentionedIn(result report.Result) bool {
	return s.matches(result.Secrets().Hide(result.Image))
}
