package plan

// Whatever the policy accepts without a pin stays in berth's lists and counts, so that a reader sees
// how much is left out. This file notes those images and places, and the rule behind each.

import (
	"fmt"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// The excuses that are no entry of the policy.
const (
	noRule     = "no image rule matches"
	notOptedIn = "spec.optIn, without " + resource.EnabledMarker + `: "true"`
)

// PassedOver is an image or a place that gets neither a plan nor a result, since the policy asks
// nothing of it.
type PassedOver struct {
	report.Place
	// Image is the reference as it stands in the resource. If berth cannot tell that, it is empty, and
	// Reason is that of the result which the place would otherwise get.
	Image  string
	Reason report.Reason
	// Authored is the reference without the edits of other policies.
	Authored string
	FoundBy  site.FoundBy
	// At is the field of an image, and nil for another place.
	At *fieldpath.Path
	// Rule is what excuses it.
	Rule string
}

// ExcusedBy names the rule by which the image needs no digest. It returns "" if the image needs one.
func (i *Image) ExcusedBy() string {
	if i.Rule.Pins() {
		return ""
	}
	return i.workload.plan.pkg.cite(i.Rule)
}

// IsPinnedInInput reports whether berth had given the image a digest before this run, as its record shows.
func (i *Image) IsPinnedInInput() bool {
	recorded, isRecorded := i.recordedEdit()
	return isRecorded && recorded.Pin.IsSet()
}

// PlaceOf returns where one of the policy's image rules is declared.
func (p *Planner) PlaceOf(rule *config.ImageRule) report.Place {
	return p.policy.Place(p.ruleFields[rule])
}

// cite names a rule that does not pin. rule may be nil.
func (p *Planner) cite(rule *config.ImageRule) string {
	if rule == nil {
		return noRule
	}
	return fmt.Sprintf("pin: false at %s", p.policy.Cite(p.ruleFields[rule]))
}

// passOverWorkload notes all images of a workload that the policy leaves out.
func (p *Plan) passOverWorkload(found *site.Workload, rule string) {
	w := &workload{Workload: found, plan: p}
	for _, image := range found.Images {
		w.passOverImage(image, rule)
	}
	for _, missed := range found.Uneditable {
		w.passOverUneditable(missed, rule)
	}
}

func (w *workload) passOverImage(found *site.Image, rule string) {
	passed := PassedOver{Place: w.place(found.At, found.Container), Image: found.Text, Authored: found.Text, FoundBy: found.FoundBy, At: found.At, Rule: rule}
	recorded := w.plan.recorded.Find(record.Edit{Setting: config.Images, At: found.At, Word: found.Word})
	if recorded != nil {
		if remainder, stays := w.plan.remainderOf(*recorded); stays && remainder.HasValue() {
			passed.Image = remainder.Value.Text() // Another policy has edited it.
		}
	}
	if _, err := w.plan.pkg.parse(passed.Image); err != nil || imageref.IsPlaceholder(passed.Image) {
		passed.Image, passed.Authored, passed.Reason = "", "", report.Skipped
	}
	w.plan.PassedOver = append(w.plan.PassedOver, passed)
}

func (w *workload) passOverUneditable(missed site.UneditableImage, rule string) {
	if imageref.Split(missed.Image).Digest != "" {
		return // It needs no excuse, and berth does not know it to be an image.
	}
	passed := PassedOver{Place: w.place(missed.At, missed.Container), Reason: report.ImplicitImage, Rule: rule}
	if missed.Config != nil {
		passed.Reason = report.Uncovered
	}
	w.plan.PassedOver = append(w.plan.PassedOver, passed)
}
