package engine

// An Admission edits Pods as they are created. It takes the edits that no other delivery can make, such
// as those of a chart that Argo CD renders, or of a Job that exists already. This file finds out which
// those are, and lists what has been decided for each resource, so that a table can be made of that.

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Admission is asked from several goroutines at once.
type Admission interface {
	// Refuses says why the Pods of a resource are not sure to get an edit, or returns nil if they are.
	Refuses(r *resource.Resource, edit patch.Edit, isImage bool) *Failure
}

// Decided is what the policy means for the Pods of one resource.
type Decided struct {
	// Resource is as it is deployed, and Wanted as the policy would have it.
	Resource *resource.Resource
	Wanted   *yamledit.Node
	// IsMarkedOff says that a marker excludes the resource.
	IsMarkedOff bool
	Images      []DecidedImage
}

// DecidedImage is one reference in a resource, or a guess at one that an operator makes of it.
type DecidedImage struct {
	At *fieldpath.Path
	// Authored is without any edit. Wanted is empty if the run has got no digest for it.
	Authored, Deployed, Wanted string
	// IsExcused says that the policy accepts the image without a digest.
	IsExcused bool
}

// wishes are the policy's edits of a resource before any is withheld.
type wishes struct {
	// wanted has all of them, and deployed those that reach the resource. admitted also has those that
	// reach only its Pods.
	wanted, deployed, admitted *yamledit.Node
	// images has the wanted reference for each planned image, or "" if that has failed.
	images []string
}

// RulesFor returns the image rules for the whole of a resource, in the order in which they are tried.
func (e *Engine) RulesFor(r *resource.Resource) []config.ImageRule {
	return e.planner.Package(nil, nil).RulesFor(r)
}

// noteWishes keeps the edits of a resource, if the run lists what it has decided.
func (r *run) noteWishes(o *object, edits []record.Edit) {
	if !r.input.ListsDecided {
		return
	}
	wanted, _ := o.withoutRecord(edits) // The caller makes the same edits, and reports the error.
	o.wishes = &wishes{wanted: wanted, deployed: wanted, admitted: wanted}
	for _, image := range o.plan.Images {
		o.wishes.images = append(o.wishes.images, wantedOf(image))
	}
}

func wantedOf(image *plan.Image) string {
	if image.Failed {
		return ""
	}
	return image.Written().String()
}

// withoutRecord returns a resource as its author wrote it, with some edits that are not recorded. If those
// cannot be made, it has none.
func (o *object) withoutRecord(edits []record.Edit) (*yamledit.Node, error) {
	edited := record.Record{Authored: o.record.Authored, Edits: slices.Clone(edits)}
	for i := range edited.Edits {
		edited.Edits[i].Owner = "" // An edit without an owner is not recorded.
	}
	node, err := edited.Apply()
	if err != nil {
		return o.record.Authored, err
	}
	return node, nil
}

// admit notes how a resource is deployed, and gives its Pods those of the other edits that they can get.
// It reports whether that is all of them.
func (r *run) admit(o *object, deployed *yamledit.Node) bool {
	if o.wishes == nil {
		return false
	}
	o.wishes.deployed = deployed
	o.wishes.admitted = r.asAdmitted(o, deployed, o.wishes.wanted)
	return yamledit.Equal(o.wishes.admitted, o.wishes.wanted)
}

// asAdmitted returns a deployed resource with the edits that the Admission makes in its Pods.
func (r *run) asAdmitted(o *object, deployed, wanted *yamledit.Node) *yamledit.Node {
	if r.input.Admission == nil {
		return deployed
	}
	isRefused := func(edit patch.Edit) bool { return r.refusal(o, edit) != nil }
	return patch.Change{Resource: o.current.As(deployed), Edits: slices.DeleteFunc(patch.Diff(deployed, wanted), isRefused)}.Result()
}

// refusal asks the Admission about one edit.
func (r *run) refusal(o *object, edit patch.Edit) *Failure {
	i := slices.IndexFunc(o.plan.Images, func(image *plan.Image) bool { return image.Site.At.IsWithin(edit.At) })
	if i >= 0 && o.plan.Images[i].Update == config.EveryRun {
		return &Failure{Cause: report.PinWithheld, Problem: errStaticEveryRun}
	}
	return r.input.Admission.Refuses(o.plan.Resource(), edit, i >= 0)
}

// isAdmitted reports whether a field gets its value only in the Pods. w may be nil.
func (w *wishes) isAdmitted(at *fieldpath.Path) bool {
	return w != nil && w.admitted != w.deployed && !yamledit.Equal(valueAt(w.admitted, at), valueAt(w.deployed, at))
}

func valueAt(root *yamledit.Node, at *fieldpath.Path) *yamledit.Node {
	return fieldpath.NewEditor(root).Get(at)
}

// deployedAs returns the reference with which a resource's i-th image is deployed.
func (o *object) deployedAs(i int) string {
	image := o.plan.Images[i]
	deployed := valueAt(o.wishes.deployed, image.Site.At)
	switch {
	case image.Site.At.Node.Text() == image.Site.Text:
		return fieldpath.Text(deployed)
	case o.wishes.images[i] != "" && yamledit.Equal(deployed, valueAt(o.wishes.wanted, image.Site.At)):
		return o.wishes.images[i]
	default:
		return image.Site.Text
	}
}

// listAdmitted revises the inventory of a resource whose Pods get edits that it lacks itself.
func (o *object) listAdmitted() {
	if o.wishes == nil || yamledit.Equal(o.wishes.admitted, o.wishes.deployed) {
		return
	}
	for i, planned := range o.plan.Images {
		image := &o.inventory[i]
		image.beforeAdmission = o.deployedAs(i)
		if !o.wishes.isAdmitted(planned.Site.At) {
			continue
		}
		image.Image = o.wishes.images[i]
		digest := imageref.Split(image.Image).Digest
		if digest != "" && digest != imageref.Split(image.beforeAdmission).Digest {
			image.Verdict = Verdict{PinnedBy: ByAdmission}
		}
	}
}

// decide returns what has been decided for a resource whose images are listed, or nil if there is nothing.
func (o *object) decide() []Decided {
	if o.wishes == nil {
		return nil
	}
	decided := Decided{Resource: o.plan.Resource().As(o.wishes.deployed), Wanted: o.wishes.wanted, IsMarkedOff: o.plan.IsMarkedOff}
	for i, image := range o.plan.Images {
		listed := o.inventory[i]
		// A user who excuses that cause expects the Pods to be pinned.
		isExcused := image.ExcusedBy() != "" || listed.Status() == Excused && listed.Why.Name != report.OperatorsPod.Name
		decided.Images = append(decided.Images,
			DecidedImage{At: image.Site.At, Authored: image.Site.Text, Deployed: o.deployedAs(i), Wanted: o.wishes.images[i], IsExcused: isExcused})
	}
	for _, passed := range o.plan.PassedOver {
		if passed.Image != "" {
			decided.Images = append(decided.Images, DecidedImage{At: passed.At, Authored: passed.Authored, Deployed: passed.Image, Wanted: passed.Image, IsExcused: true})
		}
	}
	for _, guess := range o.plan.Guesses {
		decided.Images = append(decided.Images, DecidedImage{At: guess.Site.At, Authored: guess.Site.Text, Deployed: guess.Site.Text, Wanted: wantedOf(guess)})
	}
	if decided.Images == nil && !decided.IsMarkedOff && yamledit.Equal(decided.Wanted, o.wishes.deployed) {
		return nil
	}
	return []Decided{decided}
}
