package plan

import (
	"berth.fn/berth/fn/internal/fieldpath"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/report"
	"berth.fn/berth/fn/internal/site"
)

// reportGaps warns of the images that berth cannot edit and the policy would.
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
	if matching := planner.verifiers(imageref.Split(image)); matching != nil {
		w.plan.Results.Errorf(report.Unverified, w.place(at, c),
			"%s must be signed (spec.verify[%d]), but berth cannot pin it here: make it an image that berth covers, or narrow the entry's match", imageref.Quote(image), matching[0])
	}
}
