package site

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// Some operators give a pod tolerations of their own for as long as the resource lists none.
// Calico's node agent tolerates every taint in this way. If berth started a list there, the pod
// would lose those tolerations. No schema shows them, so the catalog lists them, and this file
// notes them in the fields of an inferred description.

// builtInTolerations is an entry of the list of that name in catalog/discover/exceptions.yaml.
type builtInTolerations struct {
	// Group and Kind may have * as a wildcard.
	Group string `json:"group"`
	Kind  string `json:"kind" jsonschema:"required"`
	// At is the path of the pod's list of tolerations. Without it, the entry is about all lists
	// of the kind, and says that their built-in tolerations are unknown.
	At fieldpath.Pattern `json:"at"`
	// Tolerations are those that the pod has while its list is empty.
	Tolerations []config.Toleration `json:"tolerations"`
	// ReplacedBy is the path of a list that several pods share. If that has entries, the pod gets
	// them in place of Tolerations.
	ReplacedBy fieldpath.Pattern `json:"replacedBy"`
	// AddedTo is the path of a shared list whose entries the pod gets as well as Tolerations.
	AddedTo fieldpath.Pattern `json:"addedTo"`
}

// isForAllLists reports whether the entry is about all lists of tolerations in a kind.
func (b builtInTolerations) isForAllLists() bool { return b.At.IsZero() }

// builtInTolerationsFor returns the catalog's entries for a kind. An entry about all lists counts
// only if no earlier entry is for the kind.
func builtInTolerationsFor(group, kind string) []builtInTolerations {
	var found []builtInTolerations
	for _, entry := range discoverCatalog().BuiltInTolerations {
		if !imageref.Glob(entry.Group, group) || !imageref.Glob(entry.Kind, kind) {
			continue
		}
		if found == nil || !entry.isForAllLists() {
			found = append(found, entry)
		}
	}
	return found
}

// applyBuiltInTolerations notes in each list of tolerations what the pod has while the list is
// empty. Where that is unknown, it keeps berth from starting the list.
func (s *search) applyBuiltInTolerations() {
	for _, entry := range builtInTolerationsFor(s.Resource.Group, s.Resource.Kind) {
		if !entry.isForAllLists() {
			s.setBuiltIn(entry)
			continue
		}
		for _, p := range s.Pods {
			withholdIfEmpty(p.tolerations())
		}
	}
}

func withholdIfEmpty(tolerations *Field) {
	if tolerations.isSupported() && !tolerations.hasEntries() {
		tolerations.Withheld = errReplacesBuiltIn
	}
}

// setBuiltIn sets BuiltIn and ReplacedBy in the list that an entry is about.
//
// Say that the pod at spec.agent has the built-in toleration A, and that the entry's ReplacedBy is
// spec.tolerations. If the resource lists B there, the pod has B, so BuiltIn is B. If it lists
// nothing there, BuiltIn is A, and ReplacedBy is the pod of spec.tolerations.
func (s *search) setBuiltIn(entry builtInTolerations) {
	// current is what the pod has while its own list is empty.
	var replacedBy *Pod
	current := s.tolerationsAt(entry.ReplacedBy)
	if current == nil {
		current = slices.Concat(s.tolerationsAt(entry.AddedTo), entry.Tolerations)
		replacedBy = s.podWithTolerationsAt(entry.ReplacedBy)
	}

	p := s.podWithTolerationsAt(entry.At)
	if p == nil && replacedBy != nil {
		// The pod runs although the resource does not mention it. If berth starts the shared
		// list, the pod needs a list of its own to keep its tolerations.
		p = s.addAbsentPart(entry.At)
		if p == nil {
			withholdIfEmpty(replacedBy.tolerations())
		}
	}
	if p != nil {
		p.tolerations().BuiltIn = current
		p.tolerations().ReplacedBy = replacedBy
	}
}

// podWithTolerationsAt returns the pod whose tolerations go to a path, or nil.
func (s *search) podWithTolerationsAt(path fieldpath.Pattern) *Pod {
	for _, p := range s.Pods {
		at := p.tolerations().At
		if at != nil && at.String() == path.String() {
			return p
		}
	}
	return nil
}

// tolerationsAt returns the tolerations that the resource lists at a path.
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

// addAbsentPart adds a pod that has only a list of tolerations, at a path that the resource
// lacks. It returns nil if the kind's schema has no such list, or if it cannot be written.
// Only findInferred leads here, so there is an inferredKind.
func (s *search) addAbsentPart(path fieldpath.Pattern) *Pod {
	at := path.Follow(s.At)
	for i := range s.inferredKind.Parts {
		part := &s.inferredKind.Parts[i]
		if wholePath(part.At, part.Tolerations) == path.String() && canTake(at, config.Tolerations) {
			p := &Pod{At: at.Parent(), Part: part.Name, Spec: part}
			p.tolerations().At = at
			collect(s, &s.Pods, p)
			return p
		}
	}
	return nil
}
