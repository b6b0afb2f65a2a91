package site

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"berth.fn/berth/fn/internal/fieldpath"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yamledit"
)

// uncovered notes what looks like an image and was not found as one. It only
// ever leads to warnings, so it may go by looks, but it has to be right nearly
// always for those to be read.
func (s *search) uncovered() {
	s.parameters()
	for key, node := range s.At.Node.Fields() {
		if key != "status" && key != "apiVersion" {
			s.scanField(s.At, key, node)
		}
	}
}

// isInert reports whether nothing below a key is run: it labels, describes, names
// a disk or says what is built.
func isInert(key string) bool {
	switch key {
	case "labels", "matchLabels", "selector", "nodeSelector", "managedFields", "description", "rbd", "output", "openAPIV3Schema":
		return true
	}
	return false
}

func (s *search) scanField(parent *fieldpath.Path, key string, node *yamledit.Node) {
	name := key
	if key == "value" || key == "default" {
		name = cmp.Or(fieldpath.NameOf(parent.Node), key)
	} else if parent.Field() == "image" && slices.Contains(synonyms, key) {
		name = "image"
	}
	switch {
	case isInert(key), parent.Field() == "annotations" && hintOf(key) != anImage:
	case node.Kind() != yamledit.Scalar:
		s.scan(parent.Child(key, node), name)
	case hintOf(name) == anImage:
		s.scan(parent.Child(key, node), name)
	case strings.ContainsAny(node.Text(), ":@"):
		// The keys of images: {api: ...} say less than the key of their map.
		if hintOf(parent.Field()) == anImage {
			name = parent.Field()
		}
		s.scan(parent.Child(key, node), name)
	}
}

func (s *search) scan(at *fieldpath.Path, name string) {
	if s.overflows() || s.claimed(at) {
		return
	}
	switch at.Node.Kind() {
	case yamledit.Mapping:
		s.split(at)
		for key, node := range at.Node.Fields() {
			s.scanField(at, key, node)
		}
	case yamledit.Sequence:
		before := ""
		for _, item := range at.Items() {
			if strings.HasPrefix(before, "-") {
				s.scan(item, before)
			} else {
				s.scan(item, name)
			}
			before = fieldpath.Text(item.Node)
		}
	default:
		if at.Node.IsString() {
			s.scanString(at, name)
		}
	}
}

func (s *search) scanString(at *fieldpath.Path, name string) {
	text, mayBePlain := strings.TrimSpace(at.Node.Text()), true
	if flag, operand, ok := strings.Cut(text, "="); ok && strings.HasPrefix(flag, "-") && isOneWord(flag) && isOneWord(operand) {
		// Outside a container only an entry for text can cover it, and that
		// takes no plain words.
		name, text, mayBePlain = flag, operand, s.containerOf(at) != nil
	}
	switch {
	case isOneWord(text):
		if (convinces(text, name, imageref.Certain) || mayBePlain && s.isPlainImage(at, text, name)) && !s.splitByName(at, text, name) {
			s.gap(at, text, s.cover(at))
		}
	case strings.ContainsAny(text, ":@/") && !s.scanResources(at):
		words := imagesInText(text, name, imageref.Certain)
		for _, word := range words[:min(len(words), MaxSites+1)] {
			s.gap(at, word.Text, s.cover(at))
		}
	}
}

// scanResources notes the images of the resources in a string, and reports
// whether it has resources.
func (s *search) scanResources(at *fieldpath.Path) bool {
	if !mayHoldResources(at) {
		return false
	}
	entry := s.wholeEntry(at)
	workloads := s.resourcesIn(at, s.needing(entry))
	for _, w := range workloads {
		for _, image := range w.Images {
			s.gap(image.At, image.Text, s.embeddedConfig(entry))
		}
		for _, gap := range w.Gaps {
			if gap.Config != "" {
				s.gap(gap.At, gap.Image, gap.Config)
			}
		}
	}
	return workloads != nil
}

// isPlainImage reports whether a word like nginx or bitnami/redis is an image.
// Machines and disks have images too, so a bare word needs the company that a
// container keeps.
func (s *search) isPlainImage(at *fieldpath.Path, word, name string) bool {
	switch {
	case hintOf(name) != anImage || s.isMachine() || imageref.Rate(word) == imageref.Unlike:
		return false
	case strings.Count(word, "/") == 1 || isTagged(word):
		return true
	case s.containerOf(at) != nil:
		return strings.HasSuffix(strings.ToLower(name), "image")
	case slices.Contains(terms(at.Parent().Field()), "container"):
		return name == "image"
	}
	return name == "image" && slices.ContainsFunc(
		[]string{"imagePullPolicy", "pullPolicy", "command", "args", "env", "ports", "resources", "replicas"},
		func(key string) bool { return at.Parent().Node.Get(key) != nil })
}

// isMachine reports whether the resource describes a computer or its disk.
func (s *search) isMachine() bool {
	return slices.ContainsFunc(terms(s.Resource.Kind), func(term string) bool {
		return term == "machine" || term == "node" || term == "disk"
	}) || strings.HasPrefix(s.Resource.Group, "compute.")
}

func (s *search) gap(at *fieldpath.Path, image, config string) {
	if !imageref.IsPlaceholder(image) && !at.IsShadowed() {
		s.Gaps = append(s.Gaps, Gap{At: at, Container: s.containerOf(at), Image: image, Config: config})
	}
}

// parameter matches an image that is one parameter, in Tekton's or Argo's syntax.
var parameter = regexp.MustCompile(`^(?:\$\(|\{\{) *(?:\w+\.)?(?:params|parameters)\.([\w-]+) *(?:\)|\}\})$`)

// parameters notes the values of the parameters that are used as images. Other
// parameters name what is built, and look just the same.
func (s *search) parameters() {
	declared := sync.OnceValue(func() []*fieldpath.Path {
		values, _ := fieldpath.Parse("**.{params,parameters}[].{value,default}")
		return values.Find(s.At, nil)
	})
	for _, image := range s.Images {
		if !imageref.IsPlaceholder(image.Text) {
			continue
		}
		match := parameter.FindStringSubmatch(image.Text)
		if match == nil || s.overflows() {
			continue
		}
		for _, at := range declared() {
			if text := fieldpath.Text(at.Node); fieldpath.NameOf(at.Parent().Node) == match[1] && imageref.Rate(text) != imageref.Unlike && s.claim(at) {
				s.gap(at, text, s.embeddedConfig(s.pathEntry(at)))
			}
		}
	}
}
