package engine

// This file gives each image, and each place that berth cannot see into, its one status. The lists
// and the counts are both made of those entries.

import (
	"fmt"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/imageref"
)

// Status says whether an image is deployed with a digest.
type Status string

// The statuses.
const (
	// Pinned is deployed with a digest.
	Pinned Status = "pinned"
	// Unpinned is deployed without the digest that the policy wants.
	Unpinned Status = "unpinned"
	// Unseen is a place where berth cannot tell what is deployed.
	Unseen Status = "unseen"
	// Excused would be one of the last two, but the policy or a marker accepts it.
	Excused Status = "excused"
)

// PinnedBy says how an image comes by its digest.
type PinnedBy string

// The ways to a digest.
const (
	ByAuthor       PinnedBy = "author"
	ByFile         PinnedBy = "file"
	ByFunction     PinnedBy = "function"
	ByGenerated    PinnedBy = "generated"
	ByPostRenderer PinnedBy = "postRenderer"
	ByAdmission    PinnedBy = "admission"
)

// Verdict is what decides the status of an image.
type Verdict struct {
	// PinnedBy is empty for an image without a digest.
	PinnedBy PinnedBy
	// Unlocked says that berth has made the pin, and no lock holds it.
	Unlocked bool
	// Why is the cause of the warning that says why there is no digest, if there is one.
	Why    report.Cause
	Excuse report.Excuse
}

// Status returns the image's status.
func (i Image) Status() Status {
	switch {
	case i.PinnedBy != "":
		return Pinned
	case i.Excuse.Rule != "":
		return Excused
	case i.Image == "":
		return Unseen
	default:
		return Unpinned
	}
}

// isUnexplained reports whether an image lacks its pin, and nothing says why.
func (i Image) isUnexplained() bool { return i.Status() == Unpinned && i.Why.Reason == "" }

// verdictOn returns the verdict on a planned image, as far as it follows from the plan alone.
func (r *run) verdictOn(o *object, image *plan.Image, written imageref.Ref) Verdict {
	if written.Digest == "" {
		return Verdict{Excuse: report.Excuse{Rule: image.ExcusedBy()}}
	}
	isInLock := r.sources.Lock != nil && image.Update != config.EveryRun
	verdict := Verdict{Unlocked: image.Pin.IsSet() && !isInLock}
	switch {
	case written.Digest == image.Authored.Digest:
		verdict.PinnedBy = ByAuthor
	case o.current.Release != nil:
		verdict.PinnedBy = ByPostRenderer
	case image.IsPinnedInInput():
		verdict.PinnedBy = ByFile
	default:
		verdict.PinnedBy = ByFunction
	}
	return verdict
}

// passedOver returns the entry for something of which the policy asks nothing.
func passedOver(passed plan.PassedOver) Image {
	image := Image{Place: passed.Place, Image: passed.Image, Authored: passed.Authored, FoundBy: passed.FoundBy}
	image.exemption.Rule = passed.Rule
	switch imageref.Split(passed.Image).Digest {
	case "":
		image.Excuse = image.exemption
	case imageref.Split(passed.Authored).Digest:
		image.PinnedBy = ByAuthor
	default:
		image.PinnedBy = ByFile
	}
	if passed.Image == "" {
		image.Why = passed.Reason.AsCause()
	}
	return image
}

// explainUnpinned gives each unpinned image of a resource the warnings at its place, and marks those
// as Incomplete.
func (e *Engine) explainUnpinned(o *object) {
	if o.results == nil {
		return
	}
	unpinned := map[report.Place][]*Image{}
	for i := range o.inventory {
		if image := &o.inventory[i]; image.Status() == Unpinned {
			unpinned[image.Place] = append(unpinned[image.Place], image)
		}
	}
	for i, result := range o.results {
		if result.Severity != report.Warning || result.IsUnseen() {
			continue
		}
		for _, image := range unpinned[result.Place] {
			o.results[i].Incomplete = true
			e.explain(image, result)
		}
	}
}

// explain notes a warning that says why an image lacks its pin. The image is excused if the policy
// ignores all such warnings.
func (e *Engine) explain(image *Image, warning report.Result) {
	hasOpenWarning := image.Why.Reason != "" && image.Excuse.Rule == ""
	if hasOpenWarning {
		return
	}
	// A warning about a chart's resource is judged at its release: see aboutRelease.
	warning.Resource = warning.Resource.Outermost()
	image.Why = causeOf(warning)
	image.Excuse = e.policy.Excuse(warning)
}

func causeOf(result report.Result) report.Cause {
	return report.Cause{Reason: result.Reason, Name: result.CauseTag}
}

// UnseenPlaces returns an entry for each place that some results say berth cannot see into. The results
// have to be judged, and to include those that are ignored.
func UnseenPlaces(results report.Results) []Image {
	var places []Image
	for _, result := range results.Unseen().Distinct() {
		places = append(places, Image{Place: result.Place, Verdict: Verdict{Why: causeOf(result), Excuse: result.Excuse}})
	}
	return places
}

// Counts returns those of the outcome's images, and of the places that the run could not see into.
func (out Outcome) Counts() Counts {
	return Count(out.Images, UnseenPlaces(slices.Concat(out.Results, out.Ignored)))
}

// Counts describes the state that a run reached, and not what it did, so that a
// second run gives the same numbers.
type Counts struct {
	Pinned, Unpinned, Unseen, Excused int
	// Unlocked are those of the pinned images that no lock holds.
	Unlocked int
}

// Count counts the entries of some lists by their status.
func Count(lists ...[]Image) Counts {
	var c Counts
	counters := map[Status]*int{Pinned: &c.Pinned, Unpinned: &c.Unpinned, Unseen: &c.Unseen, Excused: &c.Excused}
	for _, images := range lists {
		for _, image := range images {
			*counters[image.Status()]++
			if image.Unlocked {
				c.Unlocked++
			}
		}
	}
	return c
}

func (c Counts) String() string {
	s := fmt.Sprintf("%s pinned, %d unpinned, %d unlocked", report.Count(c.Pinned, "image"), c.Unpinned, c.Unlocked)
	if c.Unseen > 0 {
		s += fmt.Sprintf(", %d not seen", c.Unseen)
	}
	if c.Excused > 0 {
		s += fmt.Sprintf(", %d excused", c.Excused)
	}
	return s
}
