package admission

import (
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/imageref"
)

// table is all that the CEL looks up.
type table struct {
	// mirrors maps a host to its pullFrom.
	mirrors map[string]string
	// rules say of an image that the table lacks whether it should have had a digest. The first that matches decides.
	rules []rule
	// images maps the key of an image to its target, in any Pod.
	images map[string]string
	// workloads maps the key of a workload to what its own Pods get. That comes before images.
	workloads map[string]edits
}

type rule struct {
	match *regexp.Regexp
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

// lookUp returns what becomes of an image in a slot. own are the changes of its workload.
func (t *table) lookUp(own []entry, slot Slot) string {
	image := t.spell(slot.Image.Node.Text())
	if i := slices.IndexFunc(own, func(e entry) bool { return e.appliesTo(slot.Name, image.key) }); i >= 0 {
		return image.become(own[i][to])
	}
	if slot.effectivePullPolicy() == "Never" {
		return image.text // The node has the image under this name.
	}
	if target, ok := t.images[image.key]; ok {
		return image.become(target)
	}
	return image.become(keepName)
}

// wantsPin reports whether a reference without a digest would be warned of, unless the table excuses it.
func (t *table) wantsPin(image string) bool {
	source := t.source(t.spell(image).key)
	i := slices.IndexFunc(t.rules, func(r rule) bool { return r.match.MatchString(source) })
	return i >= 0 && t.rules[i].pins
}

func hasDigest(reference string) bool { return strings.Contains(reference, "@") }

// excuses returns the part of the table that lets an image stay without a digest, under the keys that the
// images have once they are edited.
func (t *table) excuses() *table {
	excuses := &table{mirrors: t.mirrors, rules: t.rules, images: map[string]string{}, workloads: map[string]edits{}}
	for key, target := range t.images {
		if !hasDigest(target) {
			excuses.images[t.spell(t.spell(key).become(target)).key] = asItIs
		}
	}
	for key, own := range t.workloads {
		isNoExcuse := func(e entry) bool { return e[from] != "" || hasDigest(e[to]) }
		if excused := slices.DeleteFunc(slices.Clone(own[imageEdits]), isNoExcuse); len(excused) > 0 {
			excuses.workloads[key] = edits{imageEdits: excused}
		}
	}
	return excuses
}
