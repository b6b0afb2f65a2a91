package engine

import "berth.fn/berth/fn/internal/api/report"

// MarkIncomplete is an Extra. It gives each image that is left unpinned or unseen, although the
// policy would pin it, a warning that is marked as Incomplete.
func MarkIncomplete(_ *run, o *object) {
	unpinned := map[report.Place]bool{}
	for _, image := range o.images() {
		if lacksPin(image) {
			unpinned[image.Place()] = true
		}
	}
	for i := range o.results {
		result := &o.results[i]
		// The note about a placeholder becomes a warning, so that the policy can ignore it.
		if result.Severity == report.Info && result.IsUnseen() {
			result.Severity = report.Warning
			result.Fix("write the image out, or excuse it with an entry for Skipped in the policy's ignore")
		}
		lacksDigest := result.IsUnseen() || unpinned[result.Place]
		result.Incomplete = result.Severity == report.Warning && lacksDigest
	}
}
