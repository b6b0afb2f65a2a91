package plan

// This file applies the policy's image rules. It decides what each image is to be called and
// whether it needs a digest. For nginx:1 and the rule {match: nginx, newTag: "2"}, the image's Target
// is nginx:2, and its Pin asks for the digest of docker.io/library/nginx:2. written.go turns those
// decisions into an edit.

import (
	"cmp"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// planImages adds an Image to the plan for each valid reference in the workload, and reports the rest.
func (w *workload) planImages() {
	for _, found := range w.Images {
		// These reasons to leave an image alone depend on other resources or on the file, which package site does not see.
		if found.Withheld == nil {
			found.Withheld = w.plan.pkg.streams().Resolving(found)
		}
		if found.Withheld == nil {
			found.Withheld = w.withheldForEntrypoint(found)
		}
		if found.Withheld == nil {
			found.Withheld = w.withheldForAutomation(found.At)
		}
		if imageref.IsPlaceholder(found.Text) {
			w.reportPlaceholder(found)
			continue
		}
		rule := w.ruleFor(found.Text, found.Container)
		ref, err := w.plan.pkg.parse(found.Text)
		if err != nil {
			w.reportInvalidImage(found, rule, err)
			continue
		}
		w.plan.Images = append(w.plan.Images, w.planImage(found, ref, rule))
	}
}

// reportPlaceholder reports an image such as ${IMAGE}, which something else fills in later.
func (w *workload) reportPlaceholder(found *site.Image) {
	if w.hasPinningRule(found.Container) {
		w.plan.Results.Infof(report.Placeholder, w.place(found.At, found.Container),
			"%s is a placeholder, so it is left as it is", imageref.Quote(found.Text))
	} else {
		w.passOverImage(found, noRule)
	}
	w.failIfSignatureRequired(found.At, found.Container, found.Text)
}

// reportInvalidImage reports an image that does not parse, if the policy would change or verify it.
func (w *workload) reportInvalidImage(found *site.Image, rule *config.ImageRule, err error) {
	if found.Withheld != nil && rule.Pins() {
		w.reportPlaceholder(found) // Whatever keeps berth out of the field may well fill it in.
		return
	}
	ref := imageref.Split(found.Text)
	ref.Digest = "" // The digest may be what is invalid, so it does not count as a pin.
	if found.Withheld == nil && w.wouldChange(ref, rule) {
		w.plan.Results.Errorf(report.InvalidImage, w.place(found.At, found.Container), "%s is not a valid image (%v)", imageref.Quote(found.Text), err).
			Fix("write [host/]name[:tag], with the name in lower case and no spaces")
	} else {
		w.passOverImage(found, w.plan.pkg.cite(rule))
	}
	w.failIfSignatureRequired(found.At, found.Container, found.Text)
}

// ruleFor returns the first rule that matches an image in a container, or nil. c is nil for an
// image outside any container.
func (w *workload) ruleFor(image string, c *site.Container) *config.ImageRule {
	matching := w.plan.pkg.patterns.Matching(imageref.Split(image))
	for _, s := range w.sections {
		if s.Images == nil || !s.selects(c) {
			continue
		}
		if rule := s.firstRule(matching); rule != nil {
			return rule
		}
	}
	return nil
}

// RulesFor returns the image rules for the whole of a resource, in the order in which they are tried.
func (p *Package) RulesFor(r *resource.Resource) []config.ImageRule {
	if p.LeavesOut(r) != "" {
		return nil
	}
	w := &workload{Workload: &site.Workload{Resource: r, At: fieldpath.Root(r.Node)}, plan: p.emptyPlan(r, nil)}
	w.selectSections()
	var rules []config.ImageRule
	for _, s := range w.sections {
		if s.selects(nil) {
			rules = append(rules, s.Images...)
		}
	}
	return rules
}

// hasPinningRule reports whether any rule that pins applies to a container, whatever its pattern. It
// stands in for ruleFor where the image is not known.
func (w *workload) hasPinningRule(c *site.Container) bool {
	return slices.ContainsFunc(w.sections, func(s selection) bool { return s.pins && s.selects(c) })
}

// planImage decides on a valid image. rule matches it as it is authored, and may be nil.
func (w *workload) planImage(found *site.Image, authored imageref.Ref, rule *config.ImageRule) *Image {
	image := &Image{Site: found, Rule: rule, Authored: authored, workload: w}
	recorded, isRecorded := image.recordedEdit()
	// A short form without settings pins everything by default, but does not take over the edits
	// of other policies.
	if isRecorded && w.plan.pkg.policy.ImpliesPin() && !w.plan.owns(recorded) {
		image.followPin(recorded)
		return image
	}
	if isRecorded {
		image.buildOn(recorded) // This may choose another rule.
	}
	image.Target = renamed(image.ruleInput(), image.Rule)
	image.setVerifiers()

	found.WithholdPinOf(image.Target.Tag)
	needsDigest := image.needsDigest()
	if found.Withheld != nil && (needsDigest || image.Written() != image.ruleInput()) {
		image.withhold()
		return image
	}
	if isRecorded && image.Rule.Pins() && !needsDigest {
		image.confirmed = IsConfirmation(recorded) // The record goes on saying that the digest is the author's.
	}
	if w.isPreloaded(found) {
		// If the nodes run a pin of berth's already, the pin stays and is planned like any other.
		onNodes := image.refOnNodes()
		if !image.isPinnedByBerth(onNodes) {
			image.planPreloaded(onNodes)
			return image
		}
	}
	if needsDigest {
		image.planPin()
	} else if image.isAdoptable() {
		image.adopt()
		image.planPin()
	}
	return image
}

// needsDigest reports whether the rule pins, and neither a rule nor the author has given a digest.
func (i *Image) needsDigest() bool { return i.Rule.Pins() && i.Target.Digest == "" }

// setVerifiers sets i.Verify. It matches spec.verify against every name that the image has between
// the authored one and the written one.
func (i *Image) setVerifiers() {
	pkg := i.workload.plan.pkg
	if pkg.policy.Spec.Verify == nil {
		return
	}
	i.Verify = pkg.verifiers(i.Authored, i.ruleInput(), i.Source(), pkg.pullFrom(i.Target), i.Written())
}

// withhold handles an image that the policy would change, in a field that takes no pin. Some of
// those fields still take another name or tag. It warns unless the policy gets all that it asks for.
func (i *Image) withhold() {
	plan := i.workload.plan
	lacksPin := i.needsDigest()
	if !i.Site.MayBecome(plan.pkg.pullFrom(i.Target)) {
		i.Target = i.ruleInput()
		i.isWithheld = true
	}
	if lacksPin || i.isWithheld {
		warning := plan.Results.Warnf(report.PinWithheld, i.Place(), "%q is not pinned: %s", i.Site.Text, i.Site.Withheld)
		warning.Harmful = i.Site.PinHarms
	}
}

// planPin sets what to look up for the image, and when its digest may move.
func (i *Image) planPin() {
	w := i.workload
	i.Pin = record.Pin{Image: i.Target.Tagged(), Platform: i.Rule.Platform}
	i.setUpdatePolicy()
	i.recallDigest()
	immutable := w.immutableAround(i.Site)
	if immutable != nil || w.isPreloaded(i.Site) {
		i.takeOffSchedule()
	}
	// berth withholds a change to an immutable resource where a generated file or a post-renderer
	// delivers its edits. Elsewhere it makes the change, and warns.
	if immutable != nil && w.plan.pkg.Stored != nil {
		i.WithholdsMove = !w.plan.acceptsChangeOf(immutable)
	}
}

// recallDigest sets Earlier to the digest that an earlier run got for the same Pin, along with the
// fields that describe that digest.
func (i *Image) recallDigest() {
	plan := i.workload.plan
	recorded, isRecorded := i.recordedEdit()
	i.Stale = recorded.Stale
	if isRecorded && recorded.Pin == i.Pin {
		isOwned := plan.owns(recorded)
		hasSameUpdate := updatePolicyOf(recorded) == i.Update
		i.Earlier = imageref.Split(recorded.Value.Text()).Digest
		i.Movable = isOwned || hasSameUpdate
		i.UpdateChanged = isOwned && !hasSameUpdate
		return
	}
	if i.Site.Repeats != nil {
		// A flag or variable that repeats an image of its pod must get that image's digest. Without
		// a lock, it could otherwise get another workload's digest for the tag. The repeated image
		// has the same text and comes earlier in the workload, so it has a plan.
		i.Earlier = plan.imageAt(i.Site.Repeats).Earlier
	}
}

// followPin plans an image whose recorded edit stays another policy's. If that policy has pinned
// the image, this one may move the digest and nothing else. If it has only renamed the image, this
// one leaves the image alone.
func (i *Image) followPin(recorded record.Edit) {
	if !recorded.Pin.IsSet() {
		i.Rule = nil
		i.Target = i.Authored
		return
	}
	i.followsPin = true
	i.Movable = true
	i.Pin = recorded.Pin
	i.Update = updatePolicyOf(recorded)
	i.Target = imageref.Split(recorded.Pin.Image)
	i.Earlier = imageref.Split(recorded.Value.Text()).Digest
	if i.Authored.Tag == i.Target.Tag {
		i.Adopted = i.Authored.Digest
	}
	if i.workload.isPreloaded(i.Site) || i.workload.immutableAround(i.Site) != nil {
		i.takeOffSchedule()
	}
}

func updatePolicyOf(e record.Edit) config.UpdatePolicy { return cmp.Or(e.Update, config.Scheduled) }

// renamed returns a reference with a rule's newName, newTag and digest applied. rule may be nil.
func renamed(ref imageref.Ref, rule *config.ImageRule) imageref.Ref {
	if rule == nil {
		return ref
	}
	if rule.NewName != "" {
		ref.Name = rule.NewName
	}
	if rule.NewTag != "" && rule.NewTag != ref.Tag {
		ref.Tag, ref.Digest = rule.NewTag, ""
	}
	if rule.Pins() {
		// nginx becomes nginx:latest. Kubernetes defaults to the pull policy Always for that tag,
		// and would not for a digest without a tag.
		ref.Tag = ref.EffectiveTag()
		if rule.Digest != "" {
			ref.Digest = rule.Digest
		}
	}
	return ref
}

// setUpdatePolicy sets i.Update from the resource's berth.fn/update marker, or else from the rule.
// An invalid marker is an error, and fails the image.
func (i *Image) setUpdatePolicy() {
	w := i.workload
	i.Update = cmp.Or(i.Rule.Update, config.Scheduled)
	value, isMarked := w.Resource.Marker(updateMarker)
	if !isMarked {
		value, isMarked = w.plan.resource.Marker(updateMarker) // The workload may be embedded in this resource.
	}
	if !isMarked {
		return
	}
	marked := config.UpdatePolicy(value)
	switch marked {
	case config.Scheduled, config.Manual, config.EveryRun:
		i.Update = marked
	default:
		w.plan.Results.Errorf(report.InvalidResource, i.Place(), updateMarker+" is %q on this resource", value).
			Fix("write scheduled, manual or everyRun")
		i.Failed = true
	}
}

// wouldChange reports whether the policy would pin, rename or mirror a reference that matches a rule.
// rule may be nil.
func (w *workload) wouldChange(ref imageref.Ref, rule *config.ImageRule) bool {
	if rule.Pins() && ref.Digest == "" {
		return true
	}
	return w.plan.pkg.pullFrom(renamed(ref, rule)) != ref
}
