package site

import (
	"cmp"
	"fmt"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// described follows the entries of kinds for the resource, unless one of them withholds everything.
func (s *search) described() {
	for _, k := range s.Kinds {
		for _, w := range k.Withhold {
			if w.Setting == "" && coversPod(w) && s.Applies(w.Caveat) {
				s.Withheld = w.Why
				return
			}
		}
	}
	for _, k := range s.Kinds {
		s.kind(k)
	}
}

// kind finds the pods and containers that one entry of kinds describes.
func (s *search) kind(k *config.Kind) {
	for _, pattern := range k.LookAlikes {
		for _, at := range pattern.Find(s.At, nil) {
			s.claim(at)
		}
	}
	if k.Implicit != "" {
		note(s, &s.Uneditable, UneditableImage{At: s.At.Key("spec"), Why: k.Implicit})
	}

	first := len(s.Pods)
	for _, pattern := range k.PodSpecs {
		// Even a null is reported here, because the resource should have a pod spec.
		for _, at := range pattern.Find(s.At, s.wrongKind) {
			if at.Node.Kind() != yamledit.Mapping {
				s.wrongKind(at, yamledit.Mapping)
			} else {
				s.podSpec(at)
			}
		}
	}
	var parent *Pod
	if len(s.Pods) == first+1 {
		parent = s.Pods[first]
	}
	if hasPaths(&k.Fields) {
		parent = &Pod{At: s.At, Defaults: k.Defaults}
		s.fields(parent, &k.Fields, nil)
	}
	s.parts(k, parent)

	for _, p := range s.Pods[first:] {
		s.withhold(p, k.Withhold)
	}
	s.linkTemplates(k.ContainerDefaults)
}

func hasPaths(f *config.Fields) bool {
	return f.Containers != nil || f.Volumes != nil || slices.ContainsFunc(f.Paths(), func(p *fieldpath.Pattern) bool { return !p.IsZero() })
}

// fields adds p, which is a custom resource or a part, with the containers that f describes.
// The paths in f start at p.At.
func (s *search) fields(p *Pod, f *config.Fields, part *config.Part) {
	for _, setting := range config.PodSettings {
		if path := setting.Path(f); !path.IsZero() {
			p.Fields.Of(setting.Name).At = path.Follow(p.At)
		}
	}
	if !f.PullSecretNames.IsZero() {
		*p.Fields.Of(config.ImagePullSecrets) = Field{At: f.PullSecretNames.Follow(p.At), OnlyNames: true}
	}
	p.accountAt = f.ServiceAccountName
	if !f.Image.IsZero() || !f.PullPolicy.IsZero() {
		c := &Container{Name: p.Part, At: p.At, HasDefault: f.DefaultImage != "" || f.Image.IsZero()}
		if !f.PullPolicy.IsZero() {
			c.PullPolicy.At = f.PullPolicy.Follow(p.At)
		}
		if part != nil && part.At != nil {
			c.Name = cmp.Or(fieldpath.NameOf(p.At.Node), c.Name)
		}
		s.add(p, c, s.all(p.At, yamledit.Scalar, f.Image)...)
		if f.DefaultImage != "" && c.Images == nil {
			missed := UneditableImage{At: f.Image.Follow(p.At), Container: c, Image: f.DefaultImage}
			missed.Why = fmt.Sprintf("no image is named, so the operator falls back to %s, unpinned: set this field, and berth pins it", f.DefaultImage)
			if part != nil {
				missed.OverriddenBy = part.OverriddenBy
			}
			note(s, &s.Uneditable, missed)
		}
	}
	for _, at := range s.all(p.At, yamledit.Mapping, f.Containers...) {
		s.container(p, at)
	}
	for _, at := range s.all(p.At, yamledit.Mapping, f.Volumes...) {
		s.volume(p, at)
	}
	note(s, &s.Pods, p)
}

func (s *search) parts(k *config.Kind, parent *Pod) {
	first := len(s.Pods)
	for i := range k.Parts {
		part := &k.Parts[i]
		var places []*fieldpath.Path
		for _, pattern := range part.At {
			places = append(places, pattern.Find(s.At, s.blocked)...)
		}
		// A path such as spec.* also leads to values that are not maps. They are skipped.
		places = slices.DeleteFunc(places, func(at *fieldpath.Path) bool { return at.Node.Kind() != yamledit.Mapping })
		if part.At == nil && s.hasPart(part) {
			places = append(places, s.At)
		}
		for _, at := range places {
			p := &Pod{At: at, Part: cmp.Or(part.Name, fieldpath.NameOf(at.Node)), Spec: part, Parent: parent}
			s.fields(p, &part.Fields, part)
			s.withhold(p, part.Withhold)
		}
	}
	linkCallers(s.Pods[first:])
	tolerateEverything(s.Pods[first:])
}

// hasPart reports whether the resource has a part that is described without at. If the author
// left out spec.thanos, for example, writing spec.thanos.tolerations would switch that part
// on.
func (s *search) hasPart(part *config.Part) bool {
	if part.DefaultImage != "" || s.all(s.At, yamledit.Mapping, part.Containers...) != nil {
		return true
	}
	return slices.ContainsFunc(part.Paths(), func(p *fieldpath.Pattern) bool {
		return !p.IsZero() && (!p.IsKeys() || p.Follow(s.At).Parent().IsSet())
	})
}

func encloses(outer, inner *fieldpath.Path) bool {
	for ; inner != nil; inner = inner.Parent() {
		if inner.Node == outer.Node && inner.Equal(outer) {
			return true
		}
	}
	return false
}

func (s *search) linkTemplates(defaults []config.ContainerDefault) {
	for _, d := range defaults {
		for _, c := range s.Containers {
			if c.At.Field() != d.Key {
				continue
			}
			var from []*fieldpath.Path
			for up := c.At.Parent(); up != nil && from == nil; up = up.Parent() {
				from = d.From.Find(up, nil)
			}
			for _, t := range s.Containers {
				if t != c && from != nil && t.At.Equal(from[0]) {
					c.Template = t
				}
			}
		}
	}
}

// untagged is the value with which an entry of withhold leaves it to the operator to complete an
// image, as discover does.
const untagged = "untagged"

// withhold marks the fields of a pod that must not be written.
func (s *search) withhold(p *Pod, rules []config.Withhold) {
	for _, w := range rules {
		if !s.Applies(w.Caveat) {
			continue
		}
		covers := func(setting config.Setting) bool { return w.Setting == "" || w.Setting == setting }
		for _, setting := range config.PodSettings {
			if covers(setting.Name) && coversPod(w) {
				p.Fields.Of(setting.Name).Withheld = w.Why
			}
		}
		onlyUntagged := w.Setting == config.Images && w.Value == untagged
		for _, c := range s.withheldContainers(p, w) {
			if covers(config.PullPolicy) {
				c.PullPolicy.Withheld, c.PullPolicy.OnlyValue = w.Why, w.Value
			}
			if onlyUntagged {
				c.HasDefault = s.operatorHasImageFor(c)
			}
			for _, image := range c.Images {
				if covers(config.Images) && (!onlyUntagged || s.mayGetTag(image)) {
					image.Withheld = w.Why
				}
			}
		}
	}
}
