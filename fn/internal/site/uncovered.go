package site

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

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

// isInert reports whether nothing below a key is run: it labels, describes or
// names a disk.
func isInert(key string) bool {
	switch key {
	case "labels", "matchLabels", "selector", "managedFields", "description", "rbd", "openAPIV3Schema":
		return true
	}
	return false
}

func (s *search) scanField(parent *fieldpath.Path, key string, node *yamledit.Node) {
	name := key
	if key == "value" || key == "default" {
		name = cmp.Or(fieldpath.NameOf(parent.Node), key)
	}
	switch {
	case isInert(key), parent.Field() == "annotations" && hintOf(key) != anImage:
	case node.Kind() != yamledit.Scalar:
		s.scan(parent.Child(key, node), name)
	case hintOf(name) != noHint || strings.ContainsAny(node.Text(), ":@"):
		// The keys of images: {api: ...} say less than the key of their map.
		if hintOf(name) == noHint && hintOf(parent.Field()) == anImage {
			name = "image_" + name
		}
		s.scan(parent.Child(key, node), name)
	}
}

func (s *search) scan(at *fieldpath.Path, name string) {
	if s.claimed(at) {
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
	text := strings.TrimSpace(at.Node.Text())
	if isOneWord(text) {
		if convinces(text, name, imageref.Certain) || isPlainImage(at, name) {
			s.gap(at, text, s.cover(at))
		}
		return
	}
	if !strings.ContainsAny(text, ":@/") {
		return
	}
	if workloads := s.resourcesIn(at); workloads != nil {
		for _, w := range workloads {
			for _, image := range w.Images {
				s.gap(image.At, image.Text, s.coverText(at))
			}
			s.Gaps = append(s.Gaps, slices.DeleteFunc(w.Gaps, func(g Gap) bool { return g.Config == "" })...)
		}
		return
	}
	least := imageref.Certain
	if hintOf(name) == anImage {
		least = imageref.Likely
	}
	for _, word := range imagesInText(text, least) {
		s.gap(at, word.Text, s.cover(at))
	}
}

// isPlainImage reports whether a word like nginx or bitnami/redis is an image.
// Machines and disks have images too, so a bare word needs the company that a
// container keeps.
func isPlainImage(at *fieldpath.Path, name string) bool {
	word := at.Node.Text()
	if hintOf(name) != anImage || imageref.Rate(word) == imageref.Unlike {
		return false
	}
	return strings.Count(word, "/") == 1 || name == "image" && slices.ContainsFunc(
		[]string{"imagePullPolicy", "pullPolicy", "command", "args", "env", "ports", "resources", "replicas"},
		func(key string) bool { return at.Parent().Node.Get(key) != nil })
}

func (s *search) gap(at *fieldpath.Path, image, config string) {
	if !imageref.IsPlaceholder(image) {
		s.Gaps = append(s.Gaps, Gap{At: at, Container: s.containerOf(at), Image: image, Config: config})
	}
}

// split notes an image that is given as a repository and a tag.
func (s *search) split(at *fieldpath.Path) {
	text := func(key string) string { return fieldpath.Text(at.Node.Get(key)) }
	tag := cmp.Or(text("tag"), text("imageTag"))
	if tag == "" && at.Node.Get("repository") != nil {
		tag = text("version")
	}
	if tag == "" {
		return
	}
	var pieces []*fieldpath.Path
	var names []string
	for _, key := range []string{"registry", "repository", "image"} {
		if text(key) != "" {
			pieces, names = append(pieces, at.Key(key)), append(names, text(key))
		}
	}
	image := strings.Join(names, "/") + ":" + tag
	named := text("image") != "" || hintOf(at.Field()) == anImage
	if likeness := imageref.Rate(image); likeness == imageref.Unlike || !named && likeness < imageref.Certain ||
		slices.ContainsFunc(pieces, s.claimed) {
		return
	}
	for _, piece := range pieces {
		s.claim(piece)
	}
	s.Gaps = append(s.Gaps, Gap{At: at, Container: s.containerOf(at), Image: image, Why: fmt.Sprintf(
		"%s is split into repository and tag, so no field can take its pin: add the digest by hand, if whatever joins them allows it", imageref.Quote(image))})
}

// parameter matches an image that is one parameter, in Tekton's or Argo's syntax.
var parameter = regexp.MustCompile(`^(?:\$\(|\{\{) *(?:\w+\.)?(?:params|parameters)\.([\w-]+) *(?:\)|\}\})$`)

// parameters notes the values of the parameters that are used as images. Other
// parameters name what is built, and look just the same.
func (s *search) parameters() {
	for _, image := range s.Images {
		if !imageref.IsPlaceholder(image.Text) {
			continue
		}
		match := parameter.FindStringSubmatch(image.Text)
		if match == nil {
			continue
		}
		values, _ := fieldpath.Parse("**.{params,parameters}[name=" + match[1] + "].{value,default}")
		for _, at := range values.Find(s.At, nil) {
			if text := fieldpath.Text(at.Node); imageref.Rate(text) != imageref.Unlike && s.claim(at) {
				s.gap(at, text, s.coverPath(at))
			}
		}
	}
}
