package render

import (
	"context"

	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
)

// Manifests are files that have been read already, and are deployed as they stand.
type Manifests struct {
	Files []*files.File
	// Cache reads the kustomizations above the files.
	Cache *kustomize.Cache
}

// Render marks the files that a kustomization uses as patches. Their resources are incomplete, so
// they must not get defaults.
func (m Manifests) Render(context.Context) Output {
	for _, f := range m.Files {
		if f.Path == "" || m.Cache.PatchUser(f.Path) == "" {
			continue
		}
		for _, r := range f.Resources {
			r.Patch = true
		}
	}
	return Output{Files: m.Files}
}
