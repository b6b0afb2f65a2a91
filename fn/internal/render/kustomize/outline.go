package kustomize

import (
	"path/filepath"

	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// outline returns a kustomization with only the fields that include other folders and files, and that
// rename resources and images. Such an outline builds without plugins, Helm or a network.
//
// outlined is Options.ReducesToOutline. A kustomization that it selects stays listed, and is reduced when
// kustomize reads it. Any other path that it selects is dropped.
func outline(dir string, k *yamledit.Node, outlined func(path string) bool) *yamledit.Node {
	kept := yamledit.Map().With("resources", yamledit.List())
	for _, field := range []string{"apiVersion", "kind", "namespace", "namePrefix", "nameSuffix", "images", "resources", "bases", "components"} {
		if k.Get(field).Len() > 0 || k.Get(field).IsString() {
			kept = kept.With(field, k.Get(field))
		}
	}
	for _, list := range []string{"resources", "bases", "components"} {
		kept = withoutEntries(kept, list, func(entry string) bool {
			path := files.Resolve(filepath.Join(dir, entry))
			return outlined(path) && !files.IsKustomization(path)
		})
	}
	return kept
}
