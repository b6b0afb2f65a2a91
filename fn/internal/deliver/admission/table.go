package admission

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/memo"
)

// table is all that the CEL looks up.
type table struct {
	// mirrors maps a host to its pullFrom.
	mirrors map[string]string
	// rules say of an image that the table lacks whether it should have had a digest. The first that matches decides.
	rules []rule
	// images maps the key of an image to its target, in any Pod.
	images map[string]string
	// exemptions come before images. They are for what the policy excludes, and berth may not have seen.
	exemptions []exemption
	// workloads maps the key of a workload to what its own Pods get. That comes before all else.
	workloads map[string]edits
	// patterns are those of its keys that are regular expressions. They are tried if no other key fits.
	patterns []string
}

func newTable() *table {
	return &table{mirrors: map[string]string{}, images: map[string]string{}, workloads: map[string]edits{}}
}

// exemption gives a target without a digest to the images that three regular expressions match.
type exemption struct {
	Namespace string `json:"namespace"`
	Container string `json:"container"`
	Image     string `json:"image"`
	To        string `json:"to"`
}

// mayApply takes the namespace from the key of a workload. If that is a pattern, the workload may be in any.
func (e exemption) mayApply(workload, container, source string) bool {
	namespace, _, _ := strings.Cut(workload, "/")
	return (IsPattern(workload) || matches(e.Namespace, namespace)) && matches(e.Container, container) && matches(e.Image, source)
}

// compiled holds the regular expressions of the tables. It has nil for one that is not valid.
var compiled memo.Map[string, *regexp.Regexp]

func matches(pattern, text string) bool {
	re := compiled.Get(pattern, func() *regexp.Regexp {
		re, _ := regexp.Compile(pattern) // Only a file that somebody has edited has such a one.
		return re
	})
	return re != nil && re.MatchString(text)
}

type rule struct {
	match string
	pins  bool
}

// A target says what becomes of an image. It is one of these two, or a whole reference, whose name may be keepName.
const (
	// asItIs leaves the image as it is.
	asItIs = ""
	// keepName stands for the name in the Pod's own spelling, or else for that in its mirror. By itself, it
	// keeps the tag and the digest too.
	keepName = "*"
)

// edits holds lists of entries under the names below, and under those of the fields for pod settings.
type edits map[string][]entry

// entry is a toleration, a pull secret, a node label, or a change with the fields below.
type entry map[string]string

const (
	imageEdits      = "images"
	pullPolicyEdits = "pullPolicies"

	// A change holds for any container and any old value, unless it names one.
	inContainer = "container"
	from        = "from"
	to          = "to"
)

// appliesTo reports whether a change is for a value in a container.
func (e entry) appliesTo(container, old string) bool {
	hasOther := func(field, value string) bool { return e[field] != "" && e[field] != value }
	return !hasOther(inContainer, container) && !hasOther(from, old)
}

// spelled is a reference in a Pod, as the CEL takes it apart.
type spelled struct {
	text string
	// name is the one to pull by, and rest has the tag and the digest as they are written.
	name, rest string
	// key is the same for all spellings, that in the mirror included.
	key string
}

func (t *table) spell(image string) spelled {
	ref := imageref.Split(image)
	s := spelled{text: image, name: ref.Name, rest: imageref.Ref{Tag: ref.Tag, Digest: ref.Digest}.String()}
	repository := ref.Repository()
	host, path := ref.Location()
	if mirror := t.mirrors[host]; mirror != "" && t.source(repository) == repository {
		repository = mirror + "/" + path
		s.name = repository
	}
	s.key = imageref.Ref{Name: repository, Tag: ref.EffectiveTag(), Digest: ref.Digest}.String()
	return s
}

// source returns a key under its name outside the mirror. Of two hosts with one mirror it takes the first.
func (t *table) source(key string) string {
	source := key
	for host, mirror := range t.mirrors {
		if path, ok := strings.CutPrefix(key, mirror+"/"); ok && (source == key || host+"/"+path < source) {
			source = host + "/" + path
		}
	}
	return source
}

// targetFor returns the target that makes another reference of this one.
func (s spelled) targetFor(wanted string) string {
	switch {
	case wanted == s.name+s.rest:
		return keepName
	case wanted == s.text:
		return asItIs
	case imageref.Split(wanted).Name == s.name:
		return keepName + strings.TrimPrefix(wanted, s.name)
	default:
		return wanted
	}
}

// become returns what a target makes of the reference.
func (s spelled) become(target string) string {
	switch target {
	case asItIs:
		return s.text
	case keepName:
		return s.name + s.rest
	default:
		return strings.Replace(target, keepName, s.name, 1)
	}
}

// lookUp returns what becomes of an image in a slot of a workload, whose changes are own.
func (t *table) lookUp(workload string, own []entry, slot Slot) string {
	image := t.spell(slot.Image.Node.Text())
	if i := slices.IndexFunc(own, func(e entry) bool { return e.appliesTo(slot.Name, image.key) }); i >= 0 {
		return image.become(own[i][to])
	}
	if slot.effectivePullPolicy() == "Never" {
		return image.text // The node has the image under this name.
	}
	for _, e := range t.exemptions {
		if e.mayApply(workload, slot.Name, t.source(image.key)) {
			return image.become(e.To)
		}
	}
	if target, ok := t.images[image.key]; ok {
		return image.become(target)
	}
	return image.become(keepName)
}

// wantsPin reports whether a reference without a digest would be warned of, unless the table excuses it.
func (t *table) wantsPin(image string) bool {
	source := t.source(t.spell(image).key)
	i := slices.IndexFunc(t.rules, func(r rule) bool { return matches(r.match, source) })
	return i >= 0 && t.rules[i].pins
}

func hasDigest(reference string) bool { return strings.Contains(reference, "@") }

// excuses returns the part of the table that lets an image stay without a digest, under the keys that the
// images have once they are edited.
func (t *table) excuses() *table {
	excuses := &table{mirrors: t.mirrors, rules: t.rules, exemptions: t.exemptions, images: map[string]string{}, workloads: map[string]edits{}}
	for key, target := range t.images {
		if !hasDigest(target) {
			excuses.images[t.spell(t.spell(key).become(target)).key] = asItIs
		}
	}
	for key, own := range t.workloads {
		isNoExcuse := func(e entry) bool { return e[from] != "" || hasDigest(e[to]) }
		// A workload without an entry would get that of a pattern.
		if excused := slices.DeleteFunc(slices.Clone(own[imageEdits]), isNoExcuse); len(excused) > 0 || t.patternFor(key) != "" {
			excuses.workloads[key] = edits{imageEdits: excused}
		}
	}
	excuses.patterns = patternsAmong(excuses.workloads)
	return excuses
}

// patternsAmong returns the keys of workloads that are regular expressions, in the order in which they are tried.
func patternsAmong(workloads map[string]edits) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(workloads)), func(key string) bool { return !IsPattern(key) })
}

// patternFor returns the first pattern that matches the key of a workload, or "".
func (t *table) patternFor(key string) string {
	if i := slices.IndexFunc(t.patterns, func(pattern string) bool { return matches(pattern, key) }); i >= 0 {
		return t.patterns[i]
	}
	return ""
}
