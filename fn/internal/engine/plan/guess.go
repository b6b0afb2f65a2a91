package plan

// An operator may join a repository and a tag, or fall back to a default. No field can take the pin of
// such an image, but a delivery that edits Pods can. This file plans berth's guess at the image. A wrong
// guess matches no Pod, and so does no harm.

import (
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// planGuess adds an image that berth cannot edit to the plan's Guesses. It returns the reference, or ""
// if there is too little to go by.
func (w *workload) planGuess(missed site.UneditableImage) string {
	isGuessable := missed.Cause == report.SplitImage || missed.Cause == report.OperatorDefault
	if !w.plan.pkg.Guesses || !isGuessable || w.Withheld != nil || w.plan.resource.Secrets != nil {
		return ""
	}
	ref := imageref.Split(missed.Image)
	if ref.Tag == "" && missed.Cause == report.OperatorDefault {
		ref.Tag = fieldpath.Text(missed.At.Parent().Node.Get("version"))
	}
	rule := w.ruleFor(ref.String(), missed.Container)
	if _, err := w.plan.pkg.parse(ref.String()); err != nil || ref.Tag == "" || ref.Digest != "" || !rule.Pins() {
		return ""
	}
	// Otherwise each check would ask the registry for a guess that the lock lacks.
	strict := *rule
	strict.OnError = ""

	image := &Image{Site: &site.Image{At: missed.At, Word: imageref.Word{Text: ref.String()}}, Rule: &strict, Authored: ref, workload: w}
	image.Target = renamed(ref, rule)
	if image.needsDigest() {
		image.Pin = record.Pin{Image: image.Target.Tagged(), Platform: rule.Platform}
		image.setUpdatePolicy()
	}
	w.plan.Guesses = append(w.plan.Guesses, image)
	return ref.String()
}
