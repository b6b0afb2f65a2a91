package plan

// Argo Workflows has to know the command of every container. If a container states none, the
// controller looks its image up in an index in workflow-controller-configmap:
//
//	images: |
//	  argoproj/argosay:v2: {cmd: [/argosay]}
//
// The index goes by the exact reference, so a pinned image would no longer be found. The controller
// would then ask the registry, which may refuse it or give another command. So berth leaves such an
// image as it is.

import (
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// withheldForEntrypoint returns why an image must keep its spelling for that index. It returns nil
// if the image does not depend on the index.
func (w *workload) withheldForEntrypoint(image *site.Image) *problem.Error {
	isWorkflow := w.Resource.Group == "argoproj.io" && strings.Contains(w.Resource.Kind, "Workflow")
	if !isWorkflow || !image.IsRun() || image.Container.IsVolume {
		return nil
	}
	if image.Container.At.Node.Get("command").Len() > 0 {
		return nil
	}
	if w.plan.recorded.Find(record.Edit{Setting: config.Images, At: image.At, Word: image.Word}) != nil {
		return nil // An earlier run has changed the image, so the workflow runs without the index already.
	}
	if !w.plan.pkg.isInEntrypointIndex(image.Text) {
		return nil
	}
	return problem.Errorf("the controller finds its command under this exact name, in the images of workflow-controller-configmap").
		Fix("give the container that command, and berth pins it")
}

// isInEntrypointIndex reports whether the controller's ConfigMap lists an image. The index is YAML
// text under the key images, or the field images of the YAML text under the key config.
func (p *Package) isInEntrypointIndex(image string) bool {
	for _, configMap := range p.referenced("", "ConfigMap", "", "workflow-controller-configmap") {
		data := fieldpath.Root(configMap.Node).Key("data")
		// The errors are ignored, since the controller cannot use text that does not parse either.
		indexes, _ := data.Key("images").Documents()
		configs, _ := data.Key("config").Documents()
		for _, whole := range configs {
			indexes = append(indexes, whole.Key("images"))
		}
		for _, index := range indexes {
			if index.Node.Get(image) != nil {
				return true
			}
		}
	}
	return false
}
