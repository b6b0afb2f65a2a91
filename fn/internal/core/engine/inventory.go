package engine

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/chart"
	"berth.fn/berth/fn/internal/core/plan"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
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

	// release is set for an image of a chart that has values from a Secret.
	release *chart.Release
}

// Shown returns the image without what comes from a Secret, for a list that describes it.
func (i Image) Shown() Image {
	if i.release == nil {
		return i
	}
	hide := i.release.Hide
	hideName := func(r *resource.Resource) *resource.Resource {
		hidden := *r
		hidden.APIVersion, hidden.Kind, hidden.Namespace, hidden.Name = hide(r.APIVersion), hide(r.Kind), hide(r.Namespace), hide(r.Name)
		return &hidden
	}
	i.Resource, i.Embedded = hideName(i.Resource), hideName(i.Embedded)
	for _, text := range []*string{&i.Field, &i.Container, &i.Part, &i.Image, &i.Authored, &i.PullPolicy, &i.Source, &i.Mirror} {
		*text = hide(*text)
	}
	return i
}

func (r *run) inventory(o *object) []Image {
	var images []Image
	var release *chart.Release
	if o.renderedBy != nil && o.renderedBy.chart.HasSecrets() {
		release = o.renderedBy.chart
	}
	output := fieldpath.NewEditor(o.output)
	for _, planned := range o.plan.Images {
		image := Image{Place: planned.Place(), Image: planned.Written().String(), Authored: planned.Site.Text, Components: planned.Components(), release: release}
		if image.InString = !planned.Site.IsRun(); !image.InString {
			image.PullPolicy = pullPolicyOf(planned.Site.Container, output)
			for _, entry := range tolerationsOf(planned.Site.Container.Pod, output) {
				text := config.ReadToleration(entry).String()
				if release != nil && isAuthoredToleration(entry, planned.Site.Container.Pod) {
					text = chart.Hidden // A template may have encoded the value.
				}
				image.Tolerations = append(image.Tolerations, text)
			}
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

func tolerationsOf(p *site.Pod, output *fieldpath.Editor) []*yamledit.Node {
	at := p.Fields.Of(config.Tolerations).At
	var list []*yamledit.Node
	if at != nil {
		list = output.Get(at).Items()
	}
	if len(list) == 0 && p.Parent != nil && (at == nil || p.Spec.Fallback) {
		return tolerationsOf(p.Parent, output)
	}
	return list
}

// isAuthoredToleration reports whether a pod, or one that it inherits from, had an entry before berth's edits.
func isAuthoredToleration(entry *yamledit.Node, p *site.Pod) bool {
	for ; p != nil; p = p.Parent {
		at := p.Fields.Of(config.Tolerations).At
		if at != nil && slices.ContainsFunc(at.Node.Items(), func(own *yamledit.Node) bool { return yamledit.Equal(own, entry) }) {
			return true
		}
	}
	return false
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
