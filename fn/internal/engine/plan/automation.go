package plan

// Flux's image automation sets a field that has an $imagepolicy marker to the newest image of an
// ImagePolicy. It does so on each of its runs, whenever the field differs. If berth edited that field
// in place, the two would undo each other's commits for ever, and restart the pods each time. So
// berth leaves the field to the automation.

import (
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// withheldForAutomation returns why an image is left to the automation, or nil if it is not.
//
// An image that berth had edited before it got its marker keeps that edit until the automation
// overwrites it. The value here is then one that record.Undo has restored, which has no marker.
func (w *workload) withheldForAutomation(at *fieldpath.Path) *problem.Error {
	// A chart's resource has the file of its release, but gets its edits from a post-renderer.
	isEditedInPlace := w.plan.resource.File != "" && w.plan.resource.Release == nil
	// The automation does not look into strings.
	if !isEditedInPlace || !at.Node.HasImagePolicy() || at.IsEmbedded() {
		return nil
	}
	return problem.Errorf("its line has an $imagepolicy marker, so Flux would undo any edit there").
		Fix("list the file in a kustomization.yaml and run `berth compile`, or have the ImagePolicy give the image and its digest (digestReflectionPolicy)")
}
