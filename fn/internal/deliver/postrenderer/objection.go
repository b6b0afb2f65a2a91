package postrenderer

import (
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// The reasons for which an edit is withheld. Each completes the sentence "The edit
// is withheld, because".
var (
	floating = problem.Errorf("a patch could fail the release or hold an old image when the chart renders something else").
			Fix("see the FloatingChart warning")

	keptFromHooks = problem.Errorf("postRenderStrategy is nohooks, so no post-renderer gets this hook").
			Fix("remove that field, or set the same through the chart's values")
	changesAlways = problem.Errorf("the patch would rest on text that only the cluster knows, such as a random name").
			Fix("set the same through the chart's values")
	endsOpenly = problem.Errorf("this text ends its YAML document, and versions of Helm disagree on its last line break, so a patch could fail the release").
			Fix("set the same through the chart's values")
	dropsLocal = problem.Errorf("a post-renderer would drop the chart's resources that are marked " + resource.LocalConfig).
			Fix("set the same through the chart's values")
	revealsSecret = problem.Errorf("the patch would have to repeat what a Secret holds").
			Fix("set the same through the chart's values")
	revealsValues = problem.Errorf("the patch would have to repeat text that may hold the release's values").
			Fix("set the same through those values")
)

// objection returns why the patch for one edit must not be written, or nil. A patch is committed
// to Git, and it repeats some of what the chart has rendered. A JSON patch repeats the whole string
// that it changes, such as a ConfigMap's file, and a merge patch the whole list that it adds to.
func objection(release *chart.Release, patchText string, target *resource.Resource, edit patch.Edit) *problem.Error {
	holdsUnknown := strings.Contains(patchText, strings.TrimPrefix(chart.Unknown, "$")) // The $ may be escaped.
	if holdsUnknown {
		return changesAlways
	}
	if target.Kind == "Secret" && target.Group == "" {
		return revealsSecret
	}
	repeatsList := release.Floats != nil && edit.Appends
	if repeatsList && release.HoldsSecret(edit.At.Node.JSON()) {
		return revealsValues
	}
	for _, old := range testedTexts(patchText) {
		if slices.Contains(release.Hazards.OpenTexts, old) {
			return endsOpenly
		}
		if old == edit.At.Node.Text() {
			// A pin has to name its image anyway, so only the text around that counts.
			old = withoutChangedWords(old, edit.Value.Text())
			if flagOrVariable.MatchString(old) {
				continue
			}
		}
		if release.MayReveal(old) {
			return revealsValues
		}
	}
	return nil
}

// testedTexts returns the values that a JSON patch tests for. It leaves out names and pull
// policies, which say nothing that has to be kept secret.
func testedTexts(patchText string) []string {
	documents, _ := yamledit.ParseEmbedded(patchText) // berth wrote it.
	var texts []string
	for _, step := range documents[0].Items() {
		path := step.Get("path").Text()
		isHarmless := strings.HasSuffix(path, "/name") || strings.HasSuffix(strings.ToLower(path), "pullpolicy")
		if step.Get("op").Text() == "test" && !isHarmless {
			texts = append(texts, fieldpath.Text(step.Get("value")))
		}
	}
	return texts
}

// flagOrVariable matches a bare prefix such as --image=, which holds no value.
var flagOrVariable = regexp.MustCompile(`^\s*([\w.-]+[= ])?\s*$`)

// withoutChangedWords returns a string without the images that an edit replaces.
func withoutChangedWords(old, edited string) string {
	kept := map[string]bool{}
	for word := range imageref.Words(edited) {
		kept[word.Text] = true
	}
	for _, word := range slices.Backward(slices.Collect(imageref.Words(old))) {
		if !kept[word.Text] {
			old = old[:word.Offset] + old[word.End():]
		}
	}
	return old
}
