package plan

import (
	"cmp"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/oci/imageref"
)

// Image is the plan for one image reference.
type Image struct {
	Site *site.Image
	// Rule is the first image rule that matched, or nil.
	Rule *config.ImageRule
	// Authored is the reference as found, and Target as earlier policies and the rule rename
	// it. The digest of Target is a rule's or the author's, until Resolved is called.
	Authored, Target imageref.Ref
	// Pin is what has to be looked up. It is zero if nothing has to.
	Pin    record.Pin
	Update config.UpdatePolicy
	// Fixed says that the pin is scheduled, but moves only as a manual one does, because a new
	// digest would break a running install.
	Fixed bool
	// Kept says that a new digest would be withheld, because a cluster would refuse it.
	Kept bool
	// Earlier is the digest that berth wrote for the same Pin in an earlier run. Movable says
	// that this policy may replace it: either it wrote the digest, or the policy that did has
	// the same update policy.
	Earlier string
	Movable bool
	// Switched says that Earlier was written under another update policy.
	Switched bool
	// Adopted is the digest beside the author's tag, if the rule makes it berth's pin.
	// Reinstated says that somebody wrote it over a digest of berth's, or that it was confirmed.
	Adopted    string
	Reinstated bool
	// Stale is berth's digest of the previous image, if somebody has changed the name or tag
	// and kept the digest.
	Stale string
	// Verify holds the positions of the policy's verify entries that match.
	Verify []int
	// Failed leaves the reference as it was in the input, earlier edits included.
	Failed bool

	workload *workload
	// under holds the renamings of earlier policies, which this one builds on.
	under    []record.Layer
	withheld bool
	// keepsName says that the image gets no mirror.
	keepsName bool
	// kept is the edit that stays in place of one that a cluster would refuse. It may have no value.
	kept *record.Edit
	// followsPin says that another policy owns the pin, and only its digest may change.
	followsPin bool
	// confirmed is set by Confirm, held by Hold, and reauthored by WithoutDigest.
	confirmed, held, reauthored bool
}

// Resolved gives the image the digest of its Pin.
func (i *Image) Resolved(digest string) { i.Target.Digest = digest }

// Place locates a result about the image.
func (i *Image) Place() report.Place { return i.workload.place(i.Site.At, i.Site.Container) }

// Components returns the names of the components that select the image.
func (i *Image) Components() []string {
	var names []string
	for _, s := range i.workload.sources {
		if s.component != nil && s.selects(i.Site.Container) {
			names = append(names, s.component.Name)
		}
	}
	return names
}

// PullSecrets returns the names of the Secrets that the image is pulled with.
func (i *Image) PullSecrets() []string {
	c := i.Site.Container
	if c == nil {
		return nil
	}
	const setting = config.ImagePullSecrets
	var names []string
	for _, p := range []*site.Pod{c.Pod, cmp.Or(c.Pod.Parent, c.Pod)} {
		for _, e := range entriesAt(setting, p.Fields.Of(setting).At) {
			names = append(names, e.id)
		}
	}
	for _, s := range i.workload.sources {
		if i.workload.selectsPod(s, c.Pod) {
			for _, e := range *s.entries.Of(setting) {
				names = append(names, e.id)
			}
		}
	}
	return names
}

func (w *workload) planImages() {
	for _, found := range w.Images {
		if found.Withheld == "" {
			found.Withheld = cmp.Or(w.plan.planner.streams().Resolving(found), w.indexedEntrypoint(found))
		}
		rule, pinning := w.ruleFor(found.Text, found.Container)
		ref, err := w.plan.planner.parse(found.Text)
		switch placeholder := imageref.IsPlaceholder(found.Text); {
		case err == nil && !placeholder:
			image := w.planImage(found, ref, rule)
			w.plan.Images = append(w.plan.Images, image)
			continue
		case placeholder && pinning:
			w.plan.Results.Infof(report.Skipped, w.place(found.At, found.Container),
				"%s is a placeholder, so it is left as it is", imageref.Quote(found.Text))
		case !placeholder && found.Withheld == "" && w.wouldChange(imageref.Ref{Name: ref.Name, Tag: ref.Tag}, rule):
			cause, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "invalid reference format: "), " (")
			w.plan.Results.Errorf(report.InvalidImage, w.place(found.At, found.Container),
				"%s is not a valid image (%s): write [host/]name[:tag], with the name in lower case and no spaces", imageref.Quote(found.Text), cause)
		}
		w.requireNoSignature(found.At, found.Container, found.Text)
	}
}

// ruleFor returns the first rule that matches an image. pinning says whether any source that
// selects the container has a rule that pins, matching or not.
func (w *workload) ruleFor(image string, c *site.Container) (rule *config.ImageRule, pinning bool) {
	matching := w.plan.planner.patterns.Matching(imageref.Split(image))
	for _, s := range w.sources {
		if s.Images == nil || !s.selects(c) {
			continue
		}
		pinning = pinning || s.pins
		if rule == nil {
			rule = s.firstRule(matching)
		}
	}
	return rule, pinning
}

func (w *workload) planImage(found *site.Image, ref imageref.Ref, rule *config.ImageRule) *Image {
	planner := w.plan.planner
	image := &Image{Site: found, Rule: rule, Authored: ref, workload: w}
	prior, edited := image.prior()
	if edited && planner.policy.ImpliesPin() && !w.plan.owns(prior) {
		image.followPin(prior)
		if image.followsPin && (w.isPreloaded(found) || w.immutableAround(found) != nil) {
			image.fix()
		}
		return image
	}
	if edited {
		image.buildOn(prior)
	}
	ref, rule = image.start(), image.Rule
	image.Target = renamed(ref, rule)
	pulled := planner.policy.Spec.Registries.PullFrom(image.Target)
	if planner.policy.Spec.Verify != nil {
		image.Verify = planner.verifiers(image.Authored, ref, image.Source(), pulled, image.Written())
	}

	found.WithholdPinOf(image.Target.Tag)
	needsDigest := rule.Pins() && image.Target.Digest == ""
	if found.Withheld != "" && (needsDigest || image.Written() != ref) {
		renames := found.MayBecome(pulled)
		if !renames {
			image.Target, image.withheld = ref, true
		}
		if needsDigest || !renames {
			w.plan.Results.Warnf(report.Unsupported, image.Place(), "%q is not pinned: %s", found.Text, found.Withheld)
			w.plan.Results[len(w.plan.Results)-1].Harmful = found.PinHarms
		}
		return image
	}
	image.confirmed = !needsDigest && edited && IsConfirmation(prior) && rule.Pins()
	preloaded := w.isPreloaded(found)
	if preloaded && image.planPreloaded() {
		return image
	}
	// A digest that an earlier policy's rule gives is meant to stay, and is not the author's.
	keepsAuthors := ref.Tag != "" && image.Target.Digest != "" && image.Target.Digest == image.Authored.Digest
	adopts := rule.Pins() && rule.Adopt && keepsAuthors && found.Withheld == ""
	if !needsDigest {
		if !adopts {
			return image
		}
		image.adopt(prior, edited)
	}
	image.Pin = record.Pin{Image: image.Target.Tagged(), Platform: rule.Platform}
	image.Update, image.Stale = w.updatePolicy(image), prior.Stale
	if edited && prior.Pin == image.Pin {
		image.Earlier = imageref.Split(prior.Value.Text()).Digest
		image.Movable = w.plan.owns(prior) || updatePolicyOf(prior) == image.Update
		image.Switched = w.plan.owns(prior) && updatePolicyOf(prior) != image.Update
	} else if found.Repeats != nil {
		// Without a lock, another workload's digest for the tag could differ from this pod's.
		image.Earlier = w.plan.imageAt(found.Repeats).Earlier
	}
	immutable := w.immutableAround(found)
	if preloaded || immutable != nil {
		image.fix()
	}
	image.Kept = immutable != nil && planner.Stored != nil && !w.plan.accepts(immutable)
	return image
}

// followPin makes the image use the tag that another policy has pinned. If that policy only
// renamed the image, it is left alone.
func (i *Image) followPin(prior record.Edit) {
	if prior.Pin.Image == "" {
		i.Rule, i.Target = nil, i.Authored
		return
	}
	if i.followsPin, i.Movable = true, true; i.Authored.Tag == imageref.Split(prior.Pin.Image).Tag {
		i.Adopted = i.Authored.Digest
	}
	i.Pin, i.Update, i.Target = prior.Pin, updatePolicyOf(prior), imageref.Split(prior.Pin.Image)
	i.Earlier = imageref.Split(prior.Value.Text()).Digest
}

func updatePolicyOf(e record.Edit) config.UpdatePolicy { return cmp.Or(e.Update, config.Scheduled) }

// renamed applies a rule's newName, newTag and digest.
func renamed(ref imageref.Ref, rule *config.ImageRule) imageref.Ref {
	if rule == nil {
		return ref
	}
	ref.Name = cmp.Or(rule.NewName, ref.Name)
	if rule.NewTag != "" && rule.NewTag != ref.Tag {
		ref.Tag, ref.Digest = rule.NewTag, ""
	}
	if rule.Pins() {
		// Without the tag, Kubernetes would default to another pull policy.
		ref.Tag, ref.Digest = ref.EffectiveTag(), cmp.Or(rule.Digest, ref.Digest)
	}
	return ref
}

func (w *workload) updatePolicy(image *Image) config.UpdatePolicy {
	value, ok := w.Resource.Marker(updateMarker)
	if !ok {
		value, ok = w.plan.resource.Marker(updateMarker)
	}
	switch c := config.UpdatePolicy(value); {
	case c == config.Scheduled || c == config.Manual || c == config.EveryRun:
		return c
	case ok:
		w.plan.Results.Errorf(report.InvalidResource, image.Place(), "%s is %q on this resource: write scheduled, manual or everyRun", updateMarker, value)
		image.Failed = true
	}
	return cmp.Or(image.Rule.Update, config.Scheduled)
}

// wouldChange reports whether the policy has anything to do to a reference.
func (w *workload) wouldChange(ref imageref.Ref, rule *config.ImageRule) bool {
	return rule.Pins() && ref.Digest == "" || w.plan.planner.policy.Spec.Registries.PullFrom(renamed(ref, rule)) != ref
}
