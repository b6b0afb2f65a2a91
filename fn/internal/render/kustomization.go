package render

import (
	"context"

	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
)

// Kustomization renders a folder with kustomize.
type Kustomization struct {
	Dir     string
	Options kustomize.Options
	// TraceOrigins gives each resource the file that it comes from, for results to name.
	TraceOrigins bool
}

// Render builds the folder up to the place where the policy of the options runs.
func (k Kustomization) Render(context.Context) Output {
	build, err := kustomize.Build(k.Dir, k.Options)
	if err != nil {
		return Output{Errors: []error{err}}
	}
	if k.TraceOrigins {
		for i, origin := range build.Origins() {
			build.File.Resources[i].Origin = origin
		}
	}
	return Output{Files: []*files.File{build.File}, Builds: []*kustomize.Result{build}}
}
