package plan

import (
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// indexedEntrypoint returns why an image of an Argo workflow must keep its spelling, or "". The
// controller looks the command of a container that has none up in its index, by the exact
// reference. Failing that it asks the registry, which may refuse it or give another command.
func (w *workload) indexedEntrypoint(image *site.Image) string {
	isWorkflow := w.Resource.Group == "argoproj.io" && strings.Contains(w.Resource.Kind, "Workflow")
	if !isWorkflow || !image.IsRun() || image.Container.IsVolume || image.Container.At.Node.Get("command").Len() > 0 {
		return ""
	}
	if w.plan.prior.Find(record.Edit{Setting: config.Images, At: image.At, Word: image.Word}) != nil {
		return "" // The workflow does without the index already.
	}
	for _, settings := range w.plan.planner.referenced("", "ConfigMap", "", "workflow-controller-configmap") {
		data := fieldpath.Root(settings.Node).Key("data")
		// Text that cannot be read is of no use to the controller either.
		indexes, _ := data.Key("images").Documents()
		configs, _ := data.Key("config").Documents()
		for _, whole := range configs {
			indexes = append(indexes, whole.Key("images"))
		}
		for _, index := range indexes {
			if index.Node.Get(image.Text) != nil {
				return "the controller finds its command under this exact name, in the images of workflow-controller-configmap: give the container that command, and berth pins it"
			}
		}
	}
	return ""
}
