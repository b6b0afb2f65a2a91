package audit

import (
	"maps"
	"regexp"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/deliver/admission"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Repository is what the Pods are held against.
type Repository struct {
	Decided []engine.Decided
	// Unrendered are the releases that a marker excludes.
	Unrendered []*resource.Resource
	Locks      []*lock.Lock
	Registries config.Registries
	// Decide runs the policy on further resources.
	Decide func([]*resource.Resource) []engine.Decided
}

// index finds what a Repository says of a workload or an image.
type index struct {
	Repository
	// workloads has the decisions for each slot, by the key of a workload. patterns are the keys that are regular expressions.
	workloads map[string]map[string][]engine.DecidedImage
	patterns  []*regexp.Regexp
	// isMarkedOff holds the keys of the workloads that a marker excludes, and isUnrendered the namespaces of such releases.
	isMarkedOff, isUnrendered map[string]bool
	// digests has those of each repository:tag, and of each repository. It has "" where one is named without any.
	digests map[string]map[string]bool
	// isExcused holds each repository:tag that the policy accepts without a digest where an operator runs it.
	isExcused map[string]bool
}

func newIndex(repository Repository) *index {
	x := &index{
		Repository: repository, workloads: map[string]map[string][]engine.DecidedImage{}, digests: map[string]map[string]bool{},
		isMarkedOff: map[string]bool{}, isUnrendered: map[string]bool{}, isExcused: map[string]bool{},
	}
	for _, l := range x.Locks {
		for _, key := range l.Keys() {
			x.addImage(key.Image + "@" + l.Digest(key))
		}
	}
	for _, release := range x.Unrendered {
		x.isUnrendered[admission.NamespaceOf(release)] = true
	}
	for _, decided := range x.Decided {
		x.add(decided)
	}
	for _, key := range slices.Sorted(maps.Keys(x.workloads)) {
		if admission.IsPattern(key) {
			x.patterns = append(x.patterns, regexp.MustCompile(key))
		}
	}
	return x
}

func (x *index) add(decided engine.Decided) {
	slots := map[string]string{}
	for _, slot := range admission.SlotsOf(decided.Resource) {
		slots[slot.Image.ID()] = slot.Name
	}
	keys := admission.KeysOf(decided.Resource)
	for _, image := range decided.Images {
		// An image that stays without a digest here would stay so in any other Pod.
		if image.Wanted == "" || imageref.Split(image.Wanted).Digest != "" {
			x.addImage(image.Authored)
			x.addImage(image.Wanted)
		}
		slot, isInSlot := slots[image.At.ID()]
		if !isInSlot {
			tagged := x.source(image.Deployed).Tagged()
			x.isExcused[tagged] = x.isExcused[tagged] || image.IsExcused
			continue
		}
		for _, key := range keys {
			if x.workloads[key] == nil {
				x.workloads[key] = map[string][]engine.DecidedImage{}
			}
			x.workloads[key][slot] = append(x.workloads[key][slot], image)
			x.isMarkedOff[key] = decided.IsMarkedOff
		}
	}
}

func (x *index) addImage(image string) {
	ref := x.source(image)
	for _, name := range []string{ref.Tagged(), ref.Repository()} {
		if x.digests[name] == nil {
			x.digests[name] = map[string]bool{}
		}
		x.digests[name][ref.Digest] = true
	}
}

// source returns an image under its name outside any mirror.
func (x *index) source(image string) imageref.Ref {
	ref := imageref.Split(image)
	return append(x.Registries.Mirrored(ref), ref)[0]
}

// Judge gives the workloads and their images their statuses.
func Judge(workloads []Workload, repository Repository) {
	x := newIndex(repository)
	// The policy may excuse what the repository does not deploy. One run says that for all of it.
	var standIns []*resource.Resource
	standsFor := map[*yamledit.Node]*Image{}
	for i := range workloads {
		w := &workloads[i]
		key := x.keyOf(w)
		for _, image := range w.Images {
			var isFinal bool
			if image.Status, isFinal = x.statusOf(w, key, image); !isFinal && !image.Status.Passes() {
				standIn := x.standIn(w, image)
				standIns = append(standIns, standIn)
				standsFor[standIn.Document] = image
			}
		}
	}
	for _, decided := range x.Decide(standIns) {
		if len(decided.Images) > 0 && decided.Images[0].IsExcused {
			standsFor[decided.Resource.Document].Status = Excused
		}
	}

	for i := range workloads {
		worst := 0
		for _, image := range workloads[i].Images {
			worst = max(worst, slices.Index(Statuses, image.Status))
			if image.Status == Unknown {
				image.Entry = x.source(image.Image).String()
			}
		}
		workloads[i].Status = Statuses[worst]
	}
}

// statusOf takes the key that keyOf gives. It also reports whether the repository has this very container, so
// that nothing else matters.
func (x *index) statusOf(w *Workload, key string, image *Image) (status Status, isFinal bool) {
	running := x.source(image.Image)
	if decisions := x.workloads[key][image.Container]; decisions != nil {
		return statusAgainst(running, decisions), true
	}
	digests := x.digests[running.Tagged()]
	switch {
	case running.Digest != "" && digests[running.Digest]:
		return Current, true
	case w.isMirror() || image.isPreloaded || x.isMarkedOff[key] || key == "" && x.isUnrendered[w.Namespace] || x.isExcused[running.Tagged()]:
		return Excused, true
	case digests == nil:
		return Unknown, false
	case running.Digest != "":
		return Behind, false
	default:
		return Unpinned, false
	}
}

// keyOf returns the key under which the repository knows a workload, or "".
func (x *index) keyOf(w *Workload) string {
	if i := slices.IndexFunc(w.keys, func(key string) bool { return x.workloads[key] != nil }); i >= 0 {
		return w.keys[i]
	}
	for _, pattern := range x.patterns {
		if slices.ContainsFunc(w.keys, pattern.MatchString) {
			return pattern.String()
		}
	}
	return ""
}

// statusAgainst takes what some units have decided for one container.
func statusAgainst(running imageref.Ref, decisions []engine.DecidedImage) Status {
	isRunning := func(d engine.DecidedImage) bool {
		return running.Digest != "" && running.Digest == imageref.Split(d.Wanted).Digest
	}
	switch {
	case slices.ContainsFunc(decisions, isRunning):
		return Current
	case slices.ContainsFunc(decisions, func(d engine.DecidedImage) bool { return d.IsExcused }):
		return Excused
	case running.Digest != "":
		return Behind
	default:
		return Unpinned
	}
}

// standIn returns a workload with one of its images, as far as a Pod shows what the policy could select it by.
func (x *index) standIn(w *Workload, image *Image) *resource.Resource {
	metadata := yamledit.Map().With("name", yamledit.String(w.Name)).With("namespace", yamledit.String(w.Namespace))
	metadata = metadata.With("labels", mapOf(w.labels)).With("annotations", mapOf(w.annotations).With(record.Annotation, nil))
	container := yamledit.Map().With("name", yamledit.String(image.Container)).With("image", yamledit.String(x.source(image.Image).String()))
	r := admission.NewWorkload(w.Kind, metadata, yamledit.Map().With("containers", yamledit.List(container)))
	r.Document = r.Node
	return r
}

func mapOf(texts map[string]string) *yamledit.Node {
	var fields []yamledit.Field
	for key, text := range texts {
		fields = append(fields, yamledit.Field{Key: key, Value: yamledit.String(text)})
	}
	return yamledit.Map(fields...)
}
