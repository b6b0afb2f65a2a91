package site

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Some controllers hand values on to Helm or kustomize in the cluster, as Argo CD does with
// spec.source.helm.values of an Application. Those values decide images that berth never sees.
// This file finds them, so that the user is warned.

// handedOnEntry is an entry of the catalog's list "handedOn".
type handedOnEntry struct {
	Select *config.Selector `json:"select"`
	// From are the paths of some maps, such as spec.sources[].
	From []fieldpath.Pattern `json:"from"`
	// At is the path of the value in each of those maps, such as helm.values.
	At fieldpath.Pattern `json:"at"`
	// Holds says what the value is: holdsChart, holdsValues or holdsImage.
	Holds string `json:"holds" jsonschema:"enum=chart,enum=values,enum=image"`
	// Cause is the name of a report.Cause.
	Cause string `json:"cause" jsonschema:"required"`
	// Why gives the cause and the remedy.
	Why string `json:"why" jsonschema:"required"`
}

const (
	holdsChart  = "chart"  // the name of a chart
	holdsValues = "values" // the values of a chart: a map, YAML text or a list of parameters
	holdsImage  = "image"  // an entry of kustomize's images
)

// handsOn reports whether a resource is of a kind that hands its images on, and so has no pods of its own.
func handsOn(r *resource.Resource) bool {
	return slices.ContainsFunc(builtinCatalog().HandedOn, func(entry handedOnEntry) bool { return entry.Select.Selects(r) })
}

// findHandedOn reports the images that the resource, or one that is wrapped in it, hands on.
func (s *search) findHandedOn(wrapped []*fieldpath.Path) {
	s.findHandedOnBy(s.Resource, s.At)
	for _, at := range wrapped {
		s.findHandedOnBy(resource.New(at.Node), at)
	}
}

func (s *search) findHandedOnBy(r *resource.Resource, root *fieldpath.Path) {
	for _, entry := range builtinCatalog().HandedOn {
		if !entry.Select.Selects(r) {
			continue
		}
		for _, from := range entry.From {
			for _, source := range placesOf(from, root) {
				for _, at := range placesOf(entry.At, source) {
					s.reportHandedOn(at, entry)
				}
			}
		}
	}
}

// reportHandedOn reports the images in the value at a place, and claims it so that no later step
// reports them again.
func (s *search) reportHandedOn(at *fieldpath.Path, entry handedOnEntry) {
	isEmptyString := at.Node.IsString() && at.Node.Text() == ""
	if !at.IsSet() || isEmptyString || s.claims.hasAtOrAbove(at) {
		return
	}
	cause := mustFindCause(entry.Cause)
	why := readReason(entry.Why)
	switch entry.Holds {
	case holdsChart:
		collect(s, &s.Uneditable, UneditableImage{At: at, Cause: cause, Why: why})
	case holdsValues:
		for _, found := range s.imagesInChartValues(at) {
			s.addNotPinned(found.At, found.Image, cause, why)
		}
	case holdsImage:
		ref := kustomizeImage(at.Node)
		if ref.Digest == "" {
			s.addNotPinned(at, ref.String(), cause, why)
		}
	}
	s.claims.add(at)
}

// addNotPinned reports an image that is handed on. image is "" if the reference is not known.
func (s *search) addNotPinned(at *fieldpath.Path, image string, cause report.Cause, why *problem.Error) {
	if image == "" {
		why = problem.Errorf("this image is not pinned, since %w", why)
	} else {
		why = problem.Errorf("%s is not pinned, since %w", imageref.Quote(image), why)
	}
	collect(s, &s.Uneditable, UneditableImage{At: at, Image: image, Cause: cause, Why: why})
}

// kustomizeImage returns the image that an entry of kustomize's images sets. The entry is a map,
// or a string as on the command line: new:tag or old=new:tag.
func kustomizeImage(entry *yamledit.Node) imageref.Ref {
	text := entry.Text()
	if text != "" {
		// Without an =, the index is -1 and the slice is the whole text.
		return imageref.Split(text[strings.IndexByte(text, '=')+1:])
	}
	fromName := imageref.Split(cmp.Or(textOf(entry, "newName"), textOf(entry, "name")))
	fromTag := imageref.Split("name:" + textOf(entry, "newTag")) // People write newTag: v1@sha256:… too.
	return imageref.Ref{
		Name:   fromName.Name,
		Tag:    cmp.Or(fromTag.Tag, fromName.Tag),
		Digest: cmp.Or(textOf(entry, "digest"), fromTag.Digest),
	}
}

// imagesInChartValues returns the images in a chart's values. If there are none, it returns the first
// value that sets a piece of an image, such as image.tag. The other pieces are then in the chart.
func (s *search) imagesInChartValues(at *fieldpath.Path) []UneditableImage {
	roots, _ := at.Documents() // Text that is too large to parse is searched as a string.
	if roots == nil {
		roots = []*fieldpath.Path{at}
	}

	images := s.scanWithoutReporting(roots, at.Field())
	if len(images) > 0 {
		return images
	}

	for _, root := range roots {
		piece := s.firstImagePiece(root)
		if piece != nil {
			return []UneditableImage{{At: piece}}
		}
	}
	return nil
}

// imagePiece matches the name of a value that sets only a piece of an image, such as
// controller.image.tag or imageRepository.
var imagePiece = regexp.MustCompile(`(?i)image[._-]?(tag|repository)$`)

// firstImagePiece returns the first value at or below a place that sets a piece of an image, or
// nil.
func (s *search) firstImagePiece(values *fieldpath.Path) *fieldpath.Path {
	return s.firstImagePieceNamed(values, "")
}

// firstImagePieceNamed is firstImagePiece for a place that has a name among the chart's values,
// with dots between its keys.
func (s *search) firstImagePieceNamed(at *fieldpath.Path, name string) *fieldpath.Path {
	if s.claims.has(at) {
		return nil
	}
	text := fieldpath.Text(at.Node)
	hasDigest := strings.Contains(text, "@")
	if text != "" && !hasDigest && imagePiece.MatchString(name) {
		return at
	}
	// A list holds parameters, such as {name: image.tag, value: v1}.
	for _, parameter := range at.Items() {
		piece := s.firstImagePieceNamed(parameter.Key("value"), fieldpath.NameOf(parameter.Node))
		if piece != nil {
			return piece
		}
	}
	for key, value := range at.Node.Fields() {
		piece := s.firstImagePieceNamed(at.Child(key, value), name+"."+key)
		if piece != nil {
			return piece
		}
	}
	return nil
}
