package plan

// This file reports the images that berth knows of but does not edit. There are two warnings:
//
//   - Uncovered is for a string that looks like an image, in a field that berth does not know to
//     hold one. It comes with the config that would make berth edit the string.
//   - ImplicitImage is for an image that no single string holds, such as an operator's default.

import (
	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// reportUneditable warns of each image that the policy would change if berth could edit it.
func (w *workload) reportUneditable() {
	for _, missed := range w.Uneditable {
		if missed.OverriddenBy != "" && w.plan.pkg.setsVariable(missed.OverriddenBy) {
			continue // A variable of the operator replaces this image, so it never runs.
		}
		if missed.Image != "" {
			w.failIfSignatureRequired(missed.At, missed.Container, missed.Image)
		}
		if !w.wouldEdit(missed) {
			w.passOverUneditable(missed, w.plan.pkg.cite(w.ruleForUneditable(missed)))
			continue
		}
		place := w.place(missed.At, missed.Container)
		place.Image = missed.Image
		switch {
		case missed.Config != nil:
			w.reportUncovered(missed, place)
		case missed.Cause == report.ChartNotRendered:
			w.reportUnrendered(missed, place)
		default:
			warning := w.plan.Results.Warnf(missed.Cause, place, "%v", missed.Why)
			if guess := w.planGuess(missed); guess != "" {
				warning.Fix("the admission policy pins %q if that exists: see with `berth audit` that the Pods run it, then excuse it in the policy's ignore", guess)
			}
		}
	}
}

func (w *workload) reportUncovered(missed site.UneditableImage, place report.Place) {
	plan := w.plan
	if why := w.withheldForAutomation(missed.At); why != nil {
		warnUncoverable(&plan.Results, place, missed.Image, why)
		return
	}
	plan.advised = append(plan.advised, advisedImage{UneditableImage: missed, warning: len(plan.Results)})
	plan.Results.Advisef(report.UncoveredImage, place, missed.Config, "%v", describeUncovered(missed))
}

// reportUnrendered warns of a HelmRelease whose chart is not rendered. Setting charts.render helps
// only one that is a manifest by itself.
func (w *workload) reportUnrendered(missed site.UneditableImage, place report.Place) {
	isNested := w.plan.resource.Release != nil || w.isEmbedded() || isWrapped(missed.At.Parent())
	switch {
	case isNested:
		w.plan.Results.Warnf(report.NestedRelease, place, "this HelmRelease is no manifest by itself, so berth does not render its chart").
			Fix("move it to a file of its own, under a policy with charts.render")
	case !w.plan.pkg.policy.Spec.Charts.Render:
		w.plan.Results.Warnf(missed.Cause, place, "%v", missed.Why)
	}
	// Any other is a patch. The release that it patches has its own results.
}

// wouldEdit reports whether the policy would change an image if berth could edit it. If not even
// the image's name is known, it reports whether the policy pins any image there.
func (w *workload) wouldEdit(missed site.UneditableImage) bool {
	if missed.Image == "" {
		return w.hasPinningRule(missed.Container)
	}
	return w.wouldChange(imageref.Split(missed.Image), w.ruleFor(missed.Image, missed.Container))
}

// ruleForUneditable returns the rule that matches an image, or nil if there is none or the name is not known.
func (w *workload) ruleForUneditable(missed site.UneditableImage) *config.ImageRule {
	if missed.Image == "" {
		return nil
	}
	return w.ruleFor(missed.Image, missed.Container)
}

// describeUncovered returns the text of an Uncovered warning, up to the config that it advises.
func describeUncovered(missed site.UneditableImage) *problem.Error {
	left := problem.Errorf("%s looks like an image, and is left as it is", imageref.Quote(missed.Image))
	if missed.Why != nil {
		left = problem.Errorf("%v, because %v", left, missed.Why)
	}
	var condition, alternative problem.Words
	ref := imageref.Split(missed.Image)
	if ref.Tag == "" && ref.Digest == "" {
		condition = "if nothing appends a tag to it, then "
	}
	if missed.Discoverable {
		alternative = "set discover: true, or "
	}
	return left.FixAlso("%sto cover it, %sadd to the policy's spec", condition, alternative)
}

// failIfSignatureRequired is for an image that berth cannot pin. It adds an error if spec.verify
// matches the image, since a signature is checked for a digest.
func (w *workload) failIfSignatureRequired(at *fieldpath.Path, c *site.Container, image string) {
	pkg := w.plan.pkg
	if matching := pkg.verifiers(imageref.Split(image)); matching != nil {
		w.plan.Results.Errorf(report.Unverified, w.place(at, c),
			"%s must be signed (spec.verify[%d]), but berth cannot pin it here", imageref.Quote(image), matching[0]).
			Fix("make it an image that berth covers, or narrow the entry's match")
	}
}
