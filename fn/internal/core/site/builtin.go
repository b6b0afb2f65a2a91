package site

import (
	"cmp"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// builtIn names the tolerations that an operator gives a pod while an inferred list is empty.
// No schema shows them.
type builtIn struct {
	// Group and Kind take *.
	Group string `json:"group"`
	Kind  string `json:"kind" jsonschema:"required"`
	// At is the path of the list. Without it, the entry is about each list of a kind that no
	// earlier entry is for, and says that berth cannot know what a list would replace.
	At          fieldpath.Pattern   `json:"at"`
	Tolerations []config.Toleration `json:"tolerations"`
	// ReplacedBy is the path of a more general list, which the pod gets in place of them.
	// AddedTo is that of one which it gets beside them.
	ReplacedBy fieldpath.Pattern `json:"replacedBy"`
	AddedTo    fieldpath.Pattern `json:"addedTo"`
}

const replacesBuiltIn = "a new list would replace the tolerations that the operator gives these pods: write a list in the manifest, and berth adds to it"

func builtInsFor(group, kind string) []builtIn {
	var found []builtIn
	for _, b := range forDiscover().BuiltIns {
		if imageref.Glob(b.Group, group) && imageref.Glob(b.Kind, kind) && (found == nil || !b.At.IsZero()) {
			found = append(found, b)
		}
	}
	return found
}

// noteBuiltIns tells the inferred lists of tolerations what starting them would replace.
func (s *search) noteBuiltIns() {
	for _, b := range builtInsFor(s.Resource.Group, s.Resource.Kind) {
		if !b.At.IsZero() {
			s.noteBuiltIn(b)
			continue
		}
		for _, p := range s.Pods {
			withholdStart(p.Fields.Of(config.Tolerations))
		}
	}
}

func withholdStart(f *Field) {
	if f.At != nil && !f.hasEntries() {
		f.Withheld = replacesBuiltIn
	}
}

func (s *search) noteBuiltIn(b builtIn) {
	p, general := s.podWithTolerationsAt(b.At), s.podWithTolerationsAt(b.ReplacedBy)
	tolerations := slices.Concat(s.tolerationsAt(b.AddedTo), b.Tolerations)
	if instead := s.tolerationsAt(b.ReplacedBy); instead != nil {
		tolerations, general = instead, nil
	}
	if p == nil && general != nil {
		// The pod runs although the resource does not mention it, and may come to need a list.
		p = s.addAbsentPart(b.At)
	}
	if p != nil {
		field := p.Fields.Of(config.Tolerations)
		field.BuiltIn, field.ReplacedBy = tolerations, general
	} else if general != nil {
		withholdStart(general.Fields.Of(config.Tolerations))
	}
}

func (s *search) podWithTolerationsAt(path fieldpath.Pattern) *Pod {
	for _, p := range s.Pods {
		if at := p.Fields.Of(config.Tolerations).At; at != nil && at.String() == path.String() {
			return p
		}
	}
	return nil
}

func (s *search) tolerationsAt(path fieldpath.Pattern) []config.Toleration {
	if path.IsZero() {
		return nil
	}
	var list []config.Toleration
	for _, item := range path.Follow(s.At).Node.Items() {
		list = append(list, config.ReadToleration(item))
	}
	return list
}

// addAbsentPart adds a pod that has only a list of tolerations. It returns nil if the kind's
// schema lacks that list.
func (s *search) addAbsentPart(path fieldpath.Pattern) *Pod {
	at := path.Follow(s.At)
	for i := range s.inferred.Parts {
		part := &s.inferred.Parts[i]
		if wholePath(part.At, part.Tolerations) == path.String() && fits(at, config.Tolerations) {
			p := &Pod{At: at.Parent(), Part: part.Name, Spec: part}
			p.Fields.Of(config.Tolerations).At = at
			note(s, &s.Pods, p)
			return p
		}
	}
	return nil
}

// amend withholds the derived lists that the entry is about, as a description cannot hold the
// tolerations to keep.
func (b builtIn) amend(f *config.Fields, at []fieldpath.Pattern) {
	path := wholePath(at, f.Tolerations)
	if !f.Tolerations.IsZero() && (cmp.Or(b.At.String(), path) == path || b.ReplacedBy.String() == path) {
		why := "a new list would replace the tolerations that the operator gives its pods, so write those into the manifest, and then remove this entry of withhold"
		f.Withhold = append(slices.Clip(f.Withhold), config.Withhold{Setting: config.Tolerations, Caveat: config.Caveat{Why: why}})
	}
}
