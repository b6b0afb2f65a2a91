package site

import (
	"cmp"
	_ "embed"
	"slices"
	"sync"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// exception keeps discover away from a kind, or from some of its fields. No schema shows that
// an operator parses a tag, or that an image runs in a cloud service.
type exception struct {
	// Group and Kind take *.
	Group string `json:"group"`
	Kind  string `json:"kind" jsonschema:"required"`
	// At are the paths of pod settings, and of images or the text that holds them.
	// Without it, nothing is inferred in the kind.
	At []fieldpath.Pattern `json:"at"`
	// Tags narrow the entry to images with such a tag. They take *.
	Tags []string `json:"tags"`
	// Unless is a path. The entry does not apply to a resource in which it is set.
	Unless fieldpath.Pattern `json:"unless"`
	// Form has the images pinned in that form, in place of being withheld.
	Form string `json:"form" jsonschema:"enum=tagAndDigest,enum=digestOnly"`
	// Needless says that the pods get the settings at these paths through other fields, so
	// that there is nothing to report.
	Needless bool `json:"needless"`
	config.Caveat
}

//go:embed catalog/discover/exceptions.yaml
var exceptionsFile string

// discoverCatalog is what the catalog knows of kinds that it leaves to discover.
type discoverCatalog struct {
	Exceptions []exception `json:"exceptions"`
	BuiltIns   []builtIn   `json:"builtInTolerations"`
}

// forDiscover is apart from the rest of the catalog, so that most runs never read it.
var forDiscover = sync.OnceValue(func() *discoverCatalog {
	stream, err := yamledit.Parse(exceptionsFile)
	if err != nil {
		panic(err)
	}
	return mustDecode[discoverCatalog]("exceptions.yaml", stream.Docs()[0])
})

func exceptionsFor(group, kind string) []exception {
	var found []exception
	for _, e := range forDiscover().Exceptions {
		if imageref.Glob(e.Group, group) && imageref.Glob(e.Kind, kind) {
			found = append(found, e)
		}
	}
	return found
}

// Excepted returns why discover leaves a kind alone altogether, or "" if it does not.
func Excepted(group, kind string) string {
	for _, e := range exceptionsFor(group, kind) {
		if e.At == nil {
			return e.Why
		}
	}
	return ""
}

// except withholds the images that an exception names, unless somebody described them, and
// the settings that it names.
func (s *search) except(e exception) {
	places := s.placesOf(e)
	for _, image := range s.Images {
		isGuess := image.FoundBy.isInferred() || image.FoundBy == byShape
		if isGuess && e.Form == "" && e.names(image, places) {
			image.Withheld, image.PinHarms = e.Why+exceptionRemedy, true
		}
	}
	for _, f := range s.podFields {
		switch {
		case s.inferred == nil || !slices.ContainsFunc(places, f.At.Equal):
		case e.Needless:
			f.At = nil
		default:
			f.Withheld = e.Why
		}
	}
}

// placesOf returns the places in the resource that an exception applies to.
func (s *search) placesOf(e exception) []*fieldpath.Path {
	if !s.Applies(e.Caveat) || !e.Unless.IsZero() && s.Applies(config.Caveat{When: e.Unless}) {
		return nil
	}
	var places []*fieldpath.Path
	for _, pattern := range e.At {
		if pattern.IsKeys() {
			places = append(places, pattern.Follow(s.At))
		} else {
			places = append(places, pattern.Find(s.At, nil)...)
		}
	}
	return places
}

// names reports whether an image stands in one of the exception's places, and has one of its tags.
func (e exception) names(image *Image, places []*fieldpath.Path) bool {
	holds := func(place *fieldpath.Path) bool { return encloses(place, cmp.Or(image.Repeats, image).At) }
	return slices.ContainsFunc(places, holds) && (e.Tags == nil || hasTag(e.Tags, imageref.Split(image.Text).Tag))
}

func hasTag(patterns []string, tag string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return imageref.Glob(pattern, tag) })
}

const exceptionRemedy = ", so leave the image out with pin: false"

// WithExceptions returns a derived description that withholds what discover would. berth trusts
// a policy's kinds, so this is what a user should paste there.
func WithExceptions(derived *config.Kind) *config.Kind {
	k := *derived
	k.Parts = slices.Clone(k.Parts)
	for _, e := range exceptionsFor(k.Group, k.Kind) {
		e.amend(&k.Fields, nil)
		for i := range k.Parts {
			e.amend(&k.Parts[i].Fields, k.Parts[i].At)
		}
	}
	for _, b := range builtInsFor(k.Group, k.Kind) {
		b.amend(&k.Fields, nil)
		for i := range k.Parts {
			b.amend(&k.Parts[i].Fields, k.Parts[i].At)
		}
	}
	if hasContainers(&k) {
		why := "the operator may append a tag to it, so write one, or remove this entry of withhold to pin it as :latest"
		k.Withhold = append(slices.Clip(k.Withhold), config.Withhold{Setting: config.Images, Value: untagged, Caveat: config.Caveat{Why: why}})
	}
	return &k
}

// amend applies an exception to the derived fields of a resource, or of a part that stands at a
// path. A description cannot say unless or tags, so it withholds more than discover does.
func (e exception) amend(f *config.Fields, at []fieldpath.Pattern) {
	names := func(field fieldpath.Pattern) bool {
		return slices.ContainsFunc(e.At, func(p fieldpath.Pattern) bool { return p.String() == wholePath(at, field) })
	}
	if names(f.Image) && e.Form == "" {
		f.Withhold = append(slices.Clip(f.Withhold), config.Withhold{Setting: config.Images, Caveat: e.Caveat})
	}
	for _, setting := range config.PodSettings {
		if path := setting.Path(f); names(*path) {
			*path = fieldpath.Pattern{}
		}
	}
}

// wholePath spells the path of a derived field, which starts at its part's at if there is one.
func wholePath(at []fieldpath.Pattern, field fieldpath.Pattern) string {
	if at == nil {
		return field.String()
	}
	return at[0].String() + "." + field.String()
}
