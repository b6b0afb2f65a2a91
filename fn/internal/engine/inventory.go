package engine

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Image is a reference as it stands in the output, with its container's settings. It also stands for a
// place that berth cannot see into.
type Image struct {
	report.Place
	Verdict
	// Image is empty if berth cannot tell the reference.
	Image string
	// Authored is the reference before the policy's edits.
	Authored string
	FoundBy  site.FoundBy
	// InString says that the image is named in a variable, a flag or other text,
	// and has no settings of its own.
	InString    bool
	PullPolicy  string
	Tolerations []string
	Components  []string
	// Source and Mirror are what to copy where, for an image that pullFrom renames.
	Source, Mirror string
	// Decision is nil unless the run had the Extra called Decisions, and the policy works on the image.
	Decision *Decision

	// exemption is what would excuse the image if it had no digest.
	exemption report.Excuse
	// beforeAdmission is the reference in the deployed resource, if an Admission edits its Pods.
	beforeAdmission string
}

// Shown returns the image without what comes from a Secret, for a list that describes it.
func (i Image) Shown() Image {
	secrets := i.Secrets()
	i.Place = i.Place.Shown()
	i.Image = secrets.Hide(i.Image)
	i.Authored = secrets.Hide(i.Authored)
	i.PullPolicy = secrets.Hide(i.PullPolicy)
	i.Source = secrets.Hide(i.Source)
	i.Mirror = secrets.Hide(i.Mirror)
	return i
}

// listImages sets the inventory of a resource: its planned images in their order, and then what is passed over.
func (r *run) listImages(o *object) {
	if o.plan == nil {
		return
	}
	o.inventory = slices.Grow(o.inventory, len(o.plan.Images)+len(o.plan.PassedOver))
	for _, planned := range o.plan.Images {
		written := planned.Written()
		o.inventory = append(o.inventory, Image{
			Place:     planned.Place(),
			Verdict:   r.verdictOn(o, planned, written),
			Image:     written.String(),
			Authored:  planned.Site.Text,
			FoundBy:   planned.Site.FoundBy,
			InString:  !planned.Site.IsRun(),
			exemption: report.Excuse{Rule: planned.ExcusedBy()},
		})
	}
	for _, passed := range o.plan.PassedOver {
		o.inventory = append(o.inventory, passedOver(passed))
	}
	o.listAdmitted()
	r.explainUnpinned(o)
	o.decided = o.decide()
}

// Inventory is an Extra that gives Outcome.Images their settings, components and mirrors.
func Inventory(r *run, o *object) {
	output := fieldpath.NewEditor(o.output)
	if o.wishes != nil && o.wishes.admitted != o.wishes.deployed {
		output = fieldpath.NewEditor(o.wishes.admitted)
	}
	for i, planned := range o.images() {
		image := &o.inventory[i]
		image.Components = planned.Components()
		if !image.InString {
			image.PullPolicy = pullPolicyOf(planned.Site.Container, output)
			image.Tolerations = o.describeTolerations(planned.Site.Container.Pod, output)
		}
		image.Source, image.Mirror = r.mirrorPair(planned)
	}
}

// pullPolicyOf returns a container's pull policy, or else that of its template, or "".
func pullPolicyOf(container *site.Container, output *fieldpath.Editor) string {
	for _, c := range []*site.Container{container, container.Template} {
		if c == nil || c.PullPolicy.At == nil {
			continue
		}
		policy := fieldpath.Text(output.Get(c.PullPolicy.At))
		if policy != "" {
			return policy
		}
	}
	return ""
}

// describeTolerations returns a pod's tolerations as text. If a chart has values from a Secret, its
// own tolerations are hidden altogether, since a template may have encoded a value in them.
func (o *object) describeTolerations(pod *site.Pod, output *fieldpath.Editor) []string {
	var texts []string
	for _, entry := range tolerationsOf(pod, output) {
		if o.current.Secrets != nil && isAuthoredToleration(entry, pod) {
			texts = append(texts, resource.Hidden)
		} else {
			texts = append(texts, config.ReadToleration(entry).String())
		}
	}
	return texts
}

// tolerationsOf returns a pod's own tolerations or, if it has none, those that it inherits.
func tolerationsOf(pod *site.Pod, output *fieldpath.Editor) []*yamledit.Node {
	at := pod.Fields.Of(config.Tolerations).At
	var own []*yamledit.Node
	if at != nil {
		own = output.Get(at).Items()
	}
	if len(own) > 0 || pod.Parent == nil {
		return own
	}
	if at == nil || pod.Spec.Fallback {
		return tolerationsOf(pod.Parent, output)
	}
	return nil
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
	registries := r.policy.Spec.Registries
	from := image.Source()
	mirrorName := image.Written().Repository()
	isRenamed := registries.PullFrom(from).Name != from.Name && mirrorName != from.Repository()
	if !isRenamed {
		return "", ""
	}
	from.Tag = from.EffectiveTag()
	to := imageref.Ref{Name: mirrorName, Tag: from.Tag}
	if to.Tag == "" {
		to.Digest = from.Digest
	}

	// The copy is taken from where berth looks the image up, unless that is the mirror itself.
	lookedUpAt := registries.ResolveFrom(from)
	if lookedUpAt != mirrorName {
		from.Name = lookedUpAt
	}
	from.Name = from.Repository()
	if from.Digest != "" {
		from.Tag = ""
	}
	return from.String(), to.String()
}
