package plan

import (
	"cmp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/config"
	"berth.fn/berth/fn/internal/fieldpath"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/record"
	"berth.fn/berth/fn/internal/report"
	"berth.fn/berth/fn/internal/site"
	"berth.fn/berth/fn/internal/yamledit"
)

// Image is what is to become of one reference.
type Image struct {
	Site *site.Image
	// Rule is the one that decided, or nil.
	Rule *config.ImageRule
	// Authored is the reference as found, and Target as the rule renames it. The
	// digest of Target is the rule's or the author's, until Resolved is called.
	Authored, Target imageref.Ref
	// Pin is what has to be looked up. It is zero if nothing has to.
	Pin     record.Pin
	Cadence config.Cadence
	// Earlier is the digest that berth wrote for the same Pin before, and Owned
	// says that it was this policy.
	Earlier string
	Owned   bool
	// Verify holds the positions of the policy's verify entries that match.
	Verify []int
	// Failed leaves the reference as it stands, earlier edits included.
	Failed bool

	workload *workload
	withheld bool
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
	setting := slices.Index(config.PodSettings[:], config.ImagePullSecrets)
	var names []string
	for _, p := range []*site.Pod{c.Pod, cmp.Or(c.Pod.Whole, c.Pod)} {
		for _, e := range entriesAt(config.ImagePullSecrets, p.Fields[setting].At) {
			names = append(names, e.id)
		}
	}
	for _, s := range i.workload.sources {
		if i.workload.selectsPod(s, c.Pod) {
			for _, e := range s.entries[setting] {
				names = append(names, e.id)
			}
		}
	}
	return names
}

// Written returns the reference that the resource will hold.
func (i *Image) Written() imageref.Ref {
	if e, ok := i.edit(); ok && e.Value != nil {
		return imageref.Split(e.Value.Text())
	}
	return i.Authored
}

// Source returns where the written image comes from: its name before any
// mirror, with its tag and its digest.
func (i *Image) Source() imageref.Ref {
	source := i.Target
	if e, _ := i.edit(); i.Rule == nil && e.Pin.Image != "" {
		source = imageref.Split(e.Pin.Image) // pinned by another policy
	}
	source.Digest = i.Written().Digest
	return source
}

func (w *workload) planImages() {
	for _, found := range w.Images {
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
		case !placeholder && w.wouldChange(imageref.Ref{Name: ref.Name, Tag: ref.Tag}, rule):
			cause, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "invalid reference format: "), " (")
			w.plan.Results.Errorf(report.InvalidImage, w.place(found.At, found.Container),
				"%s is not a valid image (%s): write [host/]name[:tag], with the name in lower case and no spaces", imageref.Quote(found.Text), cause)
		}
		w.requireNoSignature(found.At, found.Container, found.Text)
	}
}

// ruleFor returns the first rule that matches an image, and whether there is
// any rule in reach that pins.
func (w *workload) ruleFor(image string, c *site.Container) (rule *config.ImageRule, pinning bool) {
	for _, s := range w.sources {
		if s.Images == nil || !s.selects(c) {
			continue
		}
		pinning = pinning || s.pins
		if rule == nil {
			if matching := s.patterns.Matching(imageref.Split(image)); matching != nil {
				rule = &s.Images[matching[0]]
			}
		}
	}
	return rule, pinning
}

func (w *workload) planImage(found *site.Image, ref imageref.Ref, rule *config.ImageRule) *Image {
	planner := w.plan.planner
	image := &Image{Site: found, Rule: rule, Authored: ref, Target: renamed(ref, rule), workload: w}
	pulled := planner.policy.Spec.Registries.PullFrom(image.Target)
	if planner.policy.Spec.Verify != nil {
		for _, name := range []imageref.Ref{ref, image.Source(), pulled, image.Written()} {
			image.Verify = append(image.Verify, planner.verify.Matching(name)...)
		}
		slices.Sort(image.Verify)
		image.Verify = slices.Compact(image.Verify)
	}

	needsDigest := rule.Pins() && image.Target.Digest == ""
	if found.Withheld != "" && (needsDigest || image.Written() != ref) {
		renames := found.OneColon && !strings.Contains(pulled.Name, ":") && pulled.Digest == ""
		if !renames {
			image.Target, image.withheld = ref, true
		}
		if needsDigest || !renames {
			w.plan.Results.Warnf(report.Unsupported, image.Place(), "%q is not pinned: %s", found.Text, found.Withheld)
		}
		return image
	}
	if !needsDigest {
		return image
	}
	image.Pin = record.Pin{Image: image.Target.Tagged(), Platform: rule.Platform}
	image.Cadence = w.cadence(image)
	if e, ok := image.prior(); ok && e.Pin == image.Pin {
		image.Earlier, image.Owned = imageref.Split(e.Value.Text()).Digest, e.Owner == planner.policy.Name()
	}
	return image
}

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

func (w *workload) cadence(image *Image) config.Cadence {
	value, ok := w.Resource.Marker(updateMarker)
	if !ok {
		value, ok = w.plan.resource.Marker(updateMarker)
	}
	switch c := config.Cadence(value); {
	case c == config.Scheduled || c == config.Manual || c == config.EveryRun:
		return c
	case ok:
		w.plan.Results.Errorf(report.InvalidResource, image.Place(), "%s is %q on this resource: write scheduled, manual or everyRun", updateMarker, value)
		image.Failed = true
	}
	return cmp.Or(image.Rule.Update, config.Scheduled)
}

// field returns an edit of the image that writes nothing.
func (i *Image) field() record.Edit {
	return record.Edit{Setting: config.Images, At: i.Site.At, Word: i.Site.Word}
}

func (i *Image) prior() (record.Edit, bool) {
	prior := i.workload.plan.prior
	if j := slices.IndexFunc(prior, i.field().SameField); j >= 0 {
		return prior[j], true
	}
	return record.Edit{}, false
}

// edit returns what stands in the image's place after this run, if that is
// anything but the authored reference or the policy has a say in it.
func (i *Image) edit() (record.Edit, bool) {
	plan := i.workload.plan
	registries := plan.planner.policy.Spec.Registries
	prior, edited := i.prior()
	if i.Failed {
		return prior, edited
	}
	if i.Rule == nil && edited && !plan.owns(prior) {
		// A mirror is for all images, and must not cost another policy its pin.
		if i.Site.Withheld == "" {
			prior.Value = yamledit.String(registries.PullFrom(imageref.Split(prior.Value.Text())).String())
		}
		return prior, true
	}

	e, ref := i.field(), i.Target
	e.Owner, e.Pin = plan.owner(), i.Pin
	switch {
	case i.withheld:
		return e, true
	case i.Pin.Image != "" && ref.Digest == "":
		ref, e.Pin = i.Authored, record.Pin{} // The look-up failed, and the rule allows that.
	case i.dropsTag():
		ref.Tag = ""
	}
	if ref = registries.PullFrom(ref); ref != i.Authored {
		e.Value = yamledit.String(ref.String())
	}
	return e, e.Value != nil || i.Rule != nil
}

func (i *Image) dropsTag() bool {
	return i.Rule.DropsTag() && i.Target.Digest != "" && !i.Failed && !i.withheld
}

// wouldChange reports whether the policy has anything to do to a reference.
func (w *workload) wouldChange(ref imageref.Ref, rule *config.ImageRule) bool {
	return rule.Pins() && ref.Digest == "" || w.plan.planner.policy.Spec.Registries.PullFrom(renamed(ref, rule)) != ref
}

func (w *workload) reportGaps() {
	for _, gap := range w.Gaps {
		if gap.OverriddenBy != "" && w.plan.planner.setsVariable(gap.OverriddenBy) {
			continue
		}
		rule, matters := w.ruleFor(gap.Image, gap.Container)
		if gap.Image != "" {
			matters = w.wouldChange(imageref.Split(gap.Image), rule)
			w.requireNoSignature(gap.At, gap.Container, gap.Image)
		}
		switch place := w.place(gap.At, gap.Container); {
		case matters && gap.Config == "":
			w.plan.Results.Warnf(report.ImplicitImage, place, "%s", gap.Why)
		case matters:
			w.plan.Results.Warnf(report.Uncovered, place,
				"%s looks like an image, and is left as it is: to cover it, add to the policy's spec: %s", imageref.Quote(gap.Image), gap.Config)
		}
	}
}

// requireNoSignature fails an image that berth cannot pin, if it has to be signed.
func (w *workload) requireNoSignature(at *fieldpath.Path, c *site.Container, image string) {
	planner := w.plan.planner
	if matching := planner.verify.Matching(imageref.Split(image)); matching != nil {
		w.plan.Results.Errorf(report.Unverified, w.place(at, c),
			"%s must be signed (spec.verify[%d]), but berth cannot pin it here: make it an image that berth covers, or narrow the entry's match", imageref.Quote(image), matching[0])
	}
}
