package site

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/core/crd"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// infer follows the description that was derived for an undescribed kind.
func (s *search) infer() {
	r := s.Resource
	if s.infers = s.finder.discover && isCustom(r.Group) && Excepted(r.Group, r.Kind) == ""; !s.infers {
		return
	}
	by := byCRD
	if version, ok := s.finder.crds.Find(r); ok {
		s.inferred, s.UnreadCRD = version.Describe()
	} else {
		s.inferred, by = crd.FromTable(r), byTable
	}
	if s.inferred == nil {
		return
	}
	s.kind(s.inferred)
	// A value of the wrong type is no error here, since the cluster may have another CRD.
	s.Invalid = nil
	s.releaseUntagged()
	s.credit(by)
	s.nestParts()
	s.guardFields()
	s.noteBuiltIns()
}

// isCustom reports whether a group may be that of a CRD. It knows the built-in groups that most
// installs have, so that these never cause a search for CRDs.
func isCustom(group string) bool {
	name, _ := strings.CutSuffix(group, ".k8s.io")
	return strings.Contains(group, ".") && !slices.Contains([]string{"rbac.authorization", "networking", "storage", "scheduling", "apiregistration"}, name)
}

// hasExplicitTag reports whether a string is a reference with a tag or digest. An operator may
// append a tag to any other, so that :latest must not be assumed.
func hasExplicitTag(text string) bool {
	return isTagged(text) && !imageref.IsPlaceholder(text) && imageref.Rate(text) != imageref.Unlike
}

// releaseUntagged takes back the images to which the operator may add a tag, so that they are
// reported and not pinned.
func (s *search) releaseUntagged() {
	for _, c := range s.Containers {
		c.HasDefault = s.operatorHasImageFor(c)
		for _, image := range c.Images {
			if s.mayGetTag(image) {
				s.done[image.At.Node] = slices.DeleteFunc(s.done[image.At.Node], image.At.Equal)
				s.untagged = append(s.untagged, image.At)
			}
		}
		c.Images = slices.DeleteFunc(c.Images, s.mayGetTag)
	}
	s.Images = slices.DeleteFunc(s.Images, s.mayGetTag)
}

// mayGetTag reports whether the operator may append a tag to an image. It does not in a pod
// template, whose images berth pins without discover too.
func (s *search) mayGetTag(image *Image) bool {
	return !hasExplicitTag(image.Text) && !imageref.IsPlaceholder(image.Text) && !s.inTemplate(image.At)
}

// operatorHasImageFor reports whether a container runs, and wants a pull policy, whatever image
// the resource names. That holds for a part. A Kubernetes container without an image is a patch.
func (s *search) operatorHasImageFor(c *Container) bool {
	return c.Images != nil || c.At == c.Pod.At && !isLeftOut(c) && !s.inheritsPullPolicy(c)
}

// inheritsPullPolicy reports whether the author has stated a pull policy in a map around a
// part. A part that names no image probably runs that map's, and must not override its policy.
func (s *search) inheritsPullPolicy(c *Container) bool {
	own := c.PullPolicy.At
	return own != nil && slices.ContainsFunc(s.Containers, func(outer *Container) bool {
		at := outer.PullPolicy.At
		return at != nil && at.IsSet() && encloses(at.Parent(), own.Parent().Parent())
	})
}

// isLeftOut reports whether the author has left out the part of a pull policy such as
// exporterImagePullPolicy. That is so if no key beside it starts with exporter.
func isLeftOut(c *Container) bool {
	at, stem := c.PullPolicy.At, c.Pod.Part
	if at == nil || stem == "" || at.Field() == stem || !strings.HasPrefix(at.Field(), stem) {
		return false
	}
	for key := range at.Parent().Node.Fields() {
		if strings.HasPrefix(key, stem) {
			return false
		}
	}
	return true
}

func (s *search) inTemplate(at *fieldpath.Path) bool {
	for ; at != s.At; at = at.Parent() {
		if isPodTemplate(at) {
			return true
		}
	}
	return false
}

// hasContainerIn reports whether the inferred description has led into a pod template.
func (s *search) hasContainerIn(template *fieldpath.Path) bool {
	return s.inferred != nil && slices.ContainsFunc(s.Containers, func(c *Container) bool { return encloses(template, c.At) })
}

// nestParts makes the nearest enclosing part with pod settings the parent of each part. The
// part at spec.runner.initContainers[0] then shares the tolerations at spec.runner.
func (s *search) nestParts() {
	holders := map[string]*Pod{}
	for p := range s.podFields {
		if place := p.At.String(); holders[place] == nil {
			holders[place] = p
		}
	}
	for _, p := range s.Pods {
		if p.Spec == nil || p.Spec.Fallback {
			continue
		}
		for at := p.At; at != s.At; at = at.Parent() {
			if holder := holders[at.String()]; holder != nil && holder != p {
				p.Parent = holder
				break
			}
		}
	}
}

// mayInherit is the reason why an inferred part gets no list of its own.
const mayInherit = "the part may inherit what its resource has in this field or around it, and a field of its own would replace that: " +
	"give it a list in the manifest, or correct what `berth kinds` prints and put it into the policy"

// guardFields keeps settings out of the fields where inference is not sure enough.
func (s *search) guardFields() {
	for _, c := range s.Containers {
		if at := c.PullPolicy.At; at != nil && s.isSwitchedOff(at) {
			c.PullPolicy.Withheld = "the part is switched off: enable it, or leave it out of the component"
		} else if at != nil && !fits(at, config.PullPolicy) {
			c.PullPolicy.At = nil
		}
	}
	for _, setting := range config.PodSettings {
		for _, p := range s.Pods {
			switch f := p.Fields.Of(setting.Name); {
			case f.At == nil:
			case s.isSwitchedOff(f.At) || !fits(f.At, setting.Name):
				f.At = nil
			case f.At.Node.Len() == 0 && p.mayInherit(setting.Name):
				f.Withheld = mayInherit
			}
		}
	}
}

// mayInherit reports whether writing a setting to a part could hide what the author gave a part
// around it. That is the setting itself, or a map such as podSpec that berth would create here.
func (p *Pod) mayInherit(setting config.Setting) bool {
	created := p.Fields.Of(setting).At
	for !created.Parent().IsSet() {
		created = created.Parent()
	}
	for up := p.Parent; up != nil && !p.Spec.Fallback; up = up.Parent {
		field := up.Fields.Of(setting).At
		for at := field; at != nil && at != up.At; at = at.Parent() {
			if at.Node.Len() > 0 && (at == field || at.Field() == created.Field()) {
				return true
			}
		}
	}
	return false
}

// switches holds the keys that switch a part off, each with the value that does so.
var switches = map[string]string{"enabled": "false", "enable": "false", "disabled": "true", "disable": "true"}

func (s *search) isSwitchedOff(at *fieldpath.Path) bool {
	for ; at != s.At; at = at.Parent() {
		for key, off := range switches {
			if strings.EqualFold(at.Node.Get(key).Text(), off) {
				return true
			}
		}
	}
	return false
}

// fits reports whether what stands at a place, and on the way to it, can take a setting.
func fits(at *fieldpath.Path, setting config.Setting) bool {
	kind := map[config.Shape]yamledit.Kind{config.Scalar: yamledit.Scalar, config.ListEntry: yamledit.Sequence, config.MapEntry: yamledit.Mapping}
	obstacle, _ := fieldpath.CanCreate(at, kind[setting.Shape()])
	return obstacle == nil
}

// podFields yields each field that a pod setting can go to.
func (w *Workload) podFields(yield func(*Pod, *Field) bool) {
	for _, p := range w.Pods {
		for _, setting := range config.PodSettings {
			if f := p.Fields.Of(setting.Name); f.At != nil && !yield(p, f) {
				return
			}
		}
	}
}
