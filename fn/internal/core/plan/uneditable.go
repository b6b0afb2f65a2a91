package plan

import (
	"fmt"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// reportUneditable warns of each image that the policy would change if berth could edit it.
func (w *workload) reportUneditable() {
	for _, missed := range w.Uneditable {
		if missed.OverriddenBy != "" && w.plan.planner.setsVariable(missed.OverriddenBy) {
			continue
		}
		rule, matters := w.ruleFor(missed.Image, missed.Container)
		if missed.Image != "" {
			matters = w.wouldChange(imageref.Split(missed.Image), rule)
			w.requireNoSignature(missed.At, missed.Container, missed.Image)
		}
		switch place := w.place(missed.At, missed.Container); {
		case matters && missed.Config == "":
			w.plan.Results.Warnf(report.ImplicitImage, place, "%s", missed.Why)
		case matters:
			w.plan.Results.Advisef(report.Uncovered, place, missed.Config, "%s", uncoveredMessage(missed))
		}
	}
}

// uncoveredMessage returns what an Uncovered warning says before its config.
func uncoveredMessage(missed site.UneditableImage) string {
	var because, condition, alternative string
	if missed.Why != "" {
		because = ", because " + missed.Why
	}
	if ref := imageref.Split(missed.Image); ref.Tag+ref.Digest == "" {
		condition = "if nothing appends a tag to it, then "
	}
	if missed.Discoverable {
		alternative = "set discover: true, or "
	}
	return fmt.Sprintf("%s looks like an image, and is left as it is%s: %sto cover it, %sadd to the policy's spec",
		imageref.Quote(missed.Image), because, condition, alternative)
}

// requireNoSignature fails an image that berth cannot pin, if it has to be signed.
func (w *workload) requireNoSignature(at *fieldpath.Path, c *site.Container, image string) {
	planner := w.plan.planner
	if matching := planner.verifiers(imageref.Split(image)); matching != nil {
		w.plan.Results.Errorf(report.Unverified, w.place(at, c),
			"%s must be signed (spec.verify[%d]), but berth cannot pin it here: make it an image that berth covers, or narrow the entry's match", imageref.Quote(image), matching[0])
	}
}

// Functions notes each image in a Kptfile's pipeline that has no digest. Other resources have none.
func Functions(r *resource.Resource) (results report.Results) {
	if !isKptfile(r) {
		return nil
	}
	pipeline := fieldpath.Root(r.Node).Key("pipeline")
	for _, function := range append(pipeline.Key("mutators").Items(), pipeline.Key("validators").Items()...) {
		at := function.Key("image")
		if image := fieldpath.Text(at.Node); image != "" && imageref.Split(image).Digest == "" {
			results.Infof(report.Skipped, report.Place{Resource: r, Field: at.String()},
				"%s is a function that kpt runs, so berth does not pin it: add its digest by hand for a repeatable render", imageref.Quote(image))
		}
	}
	return results
}
