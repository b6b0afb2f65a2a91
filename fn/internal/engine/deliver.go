package engine

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file hands the edits of a chart's resources to the Delivery of their release, and reports
// those that it withholds.

// finishRelease finishes a release and the resources of its chart, and returns the images of those.
func (r *run) finishRelease(o *object, extras []Extra, edit editor) []Image {
	rel := o.release
	if o.isOnlyRelease() {
		o.results = append(o.results, rel.plan.Results...)
	}
	if rel.rendering.Failure != nil {
		// The earlier edit stays, since the release would be unpinned without it.
		o.reportFailure()
		return nil
	}
	if rel.rendering.IsReadOnly {
		r.withholdLate(rel, edit.release == nil)
	}
	delivered := r.deliver(rel, r.wanted)
	for _, part := range rel.resources {
		r.admit(part, part.output)
	}
	rel.reportWithheld()
	o.results = append(o.results, rel.rendering.Delivery.Warnings()...)

	rel.pins = rel.chartPins()
	rel.dropOtherBuilds()
	var images []Image
	for _, part := range rel.resources {
		r.describe(part, extras)
		images = append(images, part.inventory...)
		o.decided = append(o.decided, part.decided...)
		o.edits = append(o.edits, part.edits...)
		o.results = append(o.results, aboutRelease(o, part.current, part.results)...)
		part.findings = findings{}
	}
	if delivered != nil {
		delivered[0].Pins = rel.pins
	}
	switch {
	case edit.release == nil || (edit.onlyMovesPins && !rel.hasPinsToMove()):
	case o.isOnlyRelease():
		edit.release(o, rel.plan.Edits(delivered))
	default:
		rel.edits = rel.plan.Edits(delivered)
	}
	return images
}

// dropOtherBuilds forgets the resources that another run reports on.
func (rel *release) dropOtherBuilds() {
	var own []*object
	for i, part := range rel.resources {
		if rel.rendering.Resources[i].IsOfOtherBuild {
			part.findings = findings{}
		} else {
			own = append(own, part)
		}
	}
	rel.resources = own
}

// reportFailure says why a release was not rendered.
func (o *object) reportFailure() {
	severity := report.Warning
	if o.release.failed() {
		severity = report.Error
	}
	failure := o.release.rendering.Failure
	result := o.results.Addf(severity, failure.Cause, report.Place{Resource: o.withSecrets(), Field: failure.Field}, "%v", failure.Problem)
	result.Unrendered = true
}

// chartPins returns the digests that berth gives the images of the chart, sorted.
func (rel *release) chartPins() []record.ChartPin {
	var pins []record.ChartPin
	for _, part := range rel.resources {
		for _, image := range part.plan.Images {
			digest := image.Written().Digest
			if image.Pin.IsSet() && digest != image.Authored.Digest && !part.wishes.isAdmitted(image.Site.At) {
				pins = append(pins, record.NewChartPin(image.Pin, image.Adopted, digest))
			}
		}
	}
	return record.SortChartPins(pins)
}

// hasPinsToMove reports whether the policy has edited the release before, or an adopted digest in
// its chart has moved.
func (rel *release) hasPinsToMove() bool {
	return rel.request.Earlier != nil || slices.ContainsFunc(rel.pins, record.ChartPin.IsAdopted)
}

// wanted returns a chart's resource with the policy's edits, and without a record.
func (r *run) wanted(part *object) *yamledit.Node {
	for _, image := range part.plan.Images {
		// An image that failed stays as it was, which for a chart is in the release's earlier edit.
		if image.Failed && image.Earlier != "" {
			image.Failed = false
			image.SetDigest(image.Earlier)
		}
	}
	node, err := part.withoutRecord(r.protect(part, part.plan.Edits()))
	if err != nil {
		part.results.Errorf(report.InvalidResource, report.Place{Resource: part.current}, "%v", err)
	}
	return node
}

// withholdPins finds out, before any look-up, which pins cannot be delivered. Those images are
// then neither locked nor counted as verified.
func (r *run) withholdPins(rel *release) { r.deliver(rel, withTrialDigests) }

// withholdLate is withholdPins after the look-ups, for the images that have got no digest. A run that only
// locks deploys nothing, so a signed digest that is withheld must not keep it from saving the lock.
func (r *run) withholdLate(rel *release, onlyLocks bool) {
	for _, part := range rel.resources {
		for _, image := range part.plan.Images {
			if onlyLocks {
				image.Verify = nil
			}
			if image.Failed && image.Pin.IsSet() && image.Authored.Digest == "" {
				image.Failed = false
				image.SetDigest("")
			}
		}
	}
	r.withholdPins(rel)
}

// withTrialDigests returns a chart's resource with a made-up digest on each image that needs one.
func withTrialDigests(part *object) *yamledit.Node {
	trial := record.Record{Authored: part.current.Node}
	for _, image := range part.plan.Images {
		if !image.Pin.IsSet() || image.Target.Digest != "" || image.Failed {
			continue
		}
		// Images get the same digest only if they would from a registry.
		madeUp := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(image.Pin.Image+image.Pin.Platform)))
		image.SetDigest(madeUp)
		pinned := yamledit.String(image.Written().String())
		image.SetDigest("") // The image still has to be looked up.
		trial.Edits = append(trial.Edits, record.Edit{Setting: config.Images, At: image.Site.At, Word: image.Site.Word, Value: pinned})
	}
	// If these edits cannot be made, the real ones fail as well, and are reported.
	node, err := trial.Apply()
	if err != nil {
		return part.current.Node
	}
	return node
}

// deliver returns the edits of the release that make each resource as wanted, as far as any can.
// It sets the resources' outputs, and fails the images that the edits leave out.
func (r *run) deliver(rel *release, want func(part *object) *yamledit.Node) []record.Edit {
	rendered := make([]*resource.Resource, len(rel.resources))
	wanted := make([]*yamledit.Node, len(rel.resources))
	for i, part := range rel.resources {
		rendered[i] = part.current
		wanted[i] = want(part)
	}
	delivered := rel.rendering.Delivery.Deliver(rendered, wanted)
	for _, refused := range delivered.Withheld {
		r.withhold(rel, refused)
	}
	for i, part := range rel.resources {
		part.output = delivered.Resources[i]
		asked := fieldpath.NewEditor(wanted[i])
		got := fieldpath.NewEditor(r.asAdmitted(part, part.output, wanted[i]))
		for _, image := range part.plan.Images {
			if !yamledit.Equal(asked.Get(image.Site.At), got.Get(image.Site.At)) {
				part.failUndelivered(image)
			}
		}
	}
	return delivered.Edits
}

// withheldEdit is an edit of a release's resource that does not reach its Pods.
type withheldEdit struct {
	patch.Refusal
	// cause is that of the warning, if the edit is one of an image.
	cause report.Cause
}

// withhold notes an edit that a release's Delivery refuses, unless the Admission takes it.
func (r *run) withhold(rel *release, refused patch.Refusal) {
	withheld := withheldEdit{Refusal: refused, cause: report.PinWithheld}
	if r.input.Admission != nil {
		again := r.refusal(rel.resources[refused.Change], refused.Edit)
		if again == nil {
			return
		}
		withheld.cause = again.Cause
		withheld.Reason = problem.Errorf("%v, and %v", refused.Reason, again.Problem)
	}
	rel.withheld = append(rel.withheld, withheld)
}

// failUndelivered leaves an image as the chart has it. That is an error where the cluster would
// then run a digest that is unverified or wrong.
func (o *object) failUndelivered(image *plan.Image) {
	hasNewDigest := image.Target.Digest != "" && image.Target.Digest != image.Authored.Digest
	if image.Verify != nil && hasNewDigest {
		o.results.Errorf(report.Unverified, image.Place(), "%q must be signed (spec.verify[%d]), but the digest that was checked is withheld", image.Site.Text, image.Verify[0]).
			Fix("give it in the chart's values")
	}
	if image.WasCopy() {
		o.results.Errorf(report.OutOfDate, image.Place(), "%q has the digest of another tag, and the right one is withheld", image.Site.Text).
			Fix("correct it in the chart's values")
	}
	image.Failed = true
	image.Earlier = ""
}

// reportWithheld warns of each image whose edit is withheld. The other edits get one warning for
// each resource and reason.
func (rel *release) reportWithheld() {
	type warning struct{ resource, cause string }
	reported := map[warning]bool{}
	for _, w := range rel.withheld {
		part := rel.resources[w.Change]
		images := part.failedImagesAt(w.Edit.At)
		for _, image := range images {
			part.results.Warnf(w.cause, image.Place(), "%q is left as it is, because %v", image.Site.Text, w.Reason)
		}
		if images != nil {
			continue
		}
		key := warning{resource: part.current.String(), cause: w.Reason.Cause}
		if !reported[key] {
			reported[key] = true
			part.results.Warnf(report.SettingWithheld, report.Place{Resource: part.current}, "the policy's settings are withheld, because %v", w.Reason)
		}
	}
}

// failedImagesAt returns the failed images in a field, or in the text that it holds.
func (o *object) failedImagesAt(field *fieldpath.Path) []*plan.Image {
	var images []*plan.Image
	for _, image := range o.plan.Images {
		if image.Failed && image.Site.At.IsWithin(field) {
			images = append(images, image)
		}
	}
	return images
}
