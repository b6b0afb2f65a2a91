package plan

import (
	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/imageref"
)

// Image is the plan for one image reference. The reference goes through these stages:
//
//	Authored      nginx:1                         as the author wrote it
//	ruleInput()   nginx:2                         after the newName, newTag or digest of earlier policies
//	Target        nginx:2@sha256:…                after this policy's rule, and the look-up
//	Written()     m.io/library/nginx:2@sha256:…   after pullFrom
type Image struct {
	Site *site.Image
	// Rule is the first image rule that matched, or nil.
	Rule *config.ImageRule
	// Authored is the reference as the author wrote it.
	Authored imageref.Ref
	// Target is the reference as earlier policies and the rule rename it. Until SetDigest is
	// called, it has a digest only if a rule or the author gives one.
	Target imageref.Ref
	// Pin is what has to be looked up. It is not set if the image needs no look-up.
	Pin record.Pin
	// Update says when the pin moves to a new digest.
	Update config.UpdatePolicy
	// Earlier is the digest that berth wrote for the same Pin in an earlier run.
	Earlier string
	// Adopted is the digest beside the author's tag, if the rule makes it berth's pin.
	Adopted string
	// Stale is berth's digest of the previous image, if somebody has changed the name or tag
	// and kept the digest.
	Stale string
	// Verify holds the indexes of the elements of spec.verify that match the image.
	Verify []int

	// OffSchedule says that Update is scheduled, but that the pin moves only as a manual one does.
	// A new digest would break an immutable resource such as a Job, or a preloaded image.
	OffSchedule bool
	// WithholdsMove says that berth would not write a new digest, because a cluster would refuse the change.
	WithholdsMove bool
	// Movable says that this policy may replace Earlier: either it wrote the digest, or the
	// policy that did has the same update policy.
	Movable bool
	// UpdateChanged says that this policy wrote Earlier under another update policy than Update.
	UpdateChanged bool
	// Reinstated says that Adopted is to stay even if the lock has a newer digest. Either somebody
	// wrote it over a digest of berth's, or the record confirms it.
	Reinstated bool
	// Failed says that planning, resolving or verifying the image has failed. The reference then
	// stays as it was in the input, with any recorded edit.
	Failed bool

	// isWithheld says that Site.Withheld forbids every change that the policy asks for.
	isWithheld bool
	// skipsMirror says that pullFrom does not apply, because the nodes know the image by its name.
	skipsMirror bool
	// followsPin says that another policy owns the pin, and only its digest may change.
	followsPin bool
	// confirmed says that the image gets a line in the record even if it stays as authored.
	confirmed bool
	// held says that Hold has been called.
	held bool
	// wasCopy says that the plan comes from WithoutDigest.
	wasCopy bool

	workload *workload
	// under holds the renamings of earlier policies, which this policy builds on.
	under []record.Layer
	// deployedEdit takes the place of the planned edit if a cluster would refuse that. KeepImmutable
	// sets it to the edit that the cluster has, or to an edit without a value if the cluster has none.
	deployedEdit *record.Edit
}

// SetDigest gives the image the digest of its Pin.
func (i *Image) SetDigest(digest string) { i.Target.Digest = digest }

// Place locates a result about the image.
func (i *Image) Place() report.Place { return i.workload.place(i.Site.At, i.Site.Container) }

// Components returns the names of the components that select the image.
func (i *Image) Components() []string {
	var names []string
	for _, s := range i.workload.sections {
		if s.isComponent() && s.selects(i.Site.Container) {
			names = append(names, s.component.Name)
		}
	}
	return names
}

// PullSecrets returns the names of the Secrets that the image is pulled with: those that the author
// lists for its pod or the pod's parent, and those that the policy adds.
func (i *Image) PullSecrets() []string {
	if i.Site.Container == nil {
		return nil
	}
	const setting = config.ImagePullSecrets
	pod := i.Site.Container.Pod
	names := entriesAt(setting, pod.Fields.Of(setting).At).ids()
	if pod.Parent != nil {
		names = append(names, entriesAt(setting, pod.Parent.Fields.Of(setting).At).ids()...)
	}
	for _, s := range i.workload.sections {
		if i.workload.selectsPod(s, pod) {
			names = append(names, s.entries.Of(setting).ids()...)
		}
	}
	return names
}
