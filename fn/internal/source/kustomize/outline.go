package kustomize

import (
	"path/filepath"

	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// outline returns a kustomization with only the fields that include other folders and files, and
// that rename resources and images. That much builds without plugins, Helm or a network. Of the
// files, it drops those that are to be outlined too.
func outline(dir string, k *yamledit.Node, outlined func(path string) bool) *yamledit.Node {
	kept := yamledit.Map().With("resources", yamledit.List())
	for _, field := range []string{"apiVersion", "kind", "namespace", "namePrefix", "nameSuffix", "images", "resources", "bases", "components"} {
		if k.Get(field).Len() > 0 || k.Get(field).IsString() {
			kept = kept.With(field, k.Get(field))
		}
	}
	for _, list := range []string{"resources", "bases", "components"} {
		kept = without(kept, list, func(entry string) bool {
			path := files.Resolve(filepath.Join(dir, entry))
			return outlined(path) && !files.IsKustomization(path)
		})
	}
	return kept
}
