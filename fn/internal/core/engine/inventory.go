package engine

import (
	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/plan"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// Image is a reference as it stands in the output, with its container's settings.
type Image struct {
	report.Place
	Image string
	// Authored is the reference before the policy's edits.
	Authored string
	// FoundBy is given only with discover, so that a list without it has the fields that it always had.
	FoundBy site.FoundBy
	// InString says that the image is named in a variable, a flag or other text,
	// and has no settings of its own.
	InString    bool
	PullPolicy  string
	Tolerations []string
	Components  []string
	// Source and Mirror are what to copy where, for an image that pullFrom renames.
	Source, Mirror string
}

func (r *run) inventory(o *object) []Image {
	var images []Image
	output := fieldpath.NewEditor(o.output)
	for _, planned := range o.plan.Images {
		image := Image{Place: planned.Place(), Image: planned.Written().String(), Authored: planned.Site.Text, Components: planned.Components()}
		if image.InString = !planned.Site.IsRun(); !image.InString {
			image.PullPolicy = pullPolicyOf(planned.Site.Container, output)
			image.Tolerations = tolerationsOf(planned.Site.Container.Pod, output)
		}
		if r.policy.Spec.Discover {
			image.FoundBy = planned.Site.FoundBy
		}
		image.Source, image.Mirror = r.mirrorPair(planned)
		images = append(images, image)
	}
	return images
}

func pullPolicyOf(c *site.Container, output *fieldpath.Editor) string {
	for _, c := range []*site.Container{c, c.Template} {
		if c != nil && c.PullPolicy.At != nil && fieldpath.Text(output.Get(c.PullPolicy.At)) != "" {
			return output.Get(c.PullPolicy.At).Text()
		}
	}
	return ""
}

func tolerationsOf(p *site.Pod, output *fieldpath.Editor) []string {
	at := p.Fields.Of(config.Tolerations).At
	var list []string
	if at != nil {
		for _, entry := range output.Get(at).Items() {
			list = append(list, config.ReadToleration(entry).String())
		}
	}
	if list == nil && p.Parent != nil && (at == nil || p.Spec.Fallback) {
		return tolerationsOf(p.Parent, output)
	}
	return list
}

// mirrorPair returns the arguments for a tool that copies images. The source
// is the very digest, and the mirror gets a tag so that it keeps the copy.
func (r *run) mirrorPair(image *plan.Image) (source, mirror string) {
	from, to := image.Source(), image.Written()
	if r.policy.Spec.Registries.PullFrom(from).Name == from.Name || to.Repository() == from.Repository() {
		return "", ""
	}
	from.Tag = from.EffectiveTag()
	to = imageref.Ref{Name: to.Repository(), Tag: from.Tag}
	if to.Tag == "" {
		to.Digest = from.Digest
	}
	if cache := r.policy.Spec.Registries.ResolveFrom(from); cache != to.Name {
		from.Name = cache
	}
	if from.Name = from.Repository(); from.Digest != "" {
		from.Tag = ""
	}
	return from.String(), to.String()
}
