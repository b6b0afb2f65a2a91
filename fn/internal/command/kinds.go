package command

import (
	"context"

	"berth.fn/berth/fn/internal/command/workspace"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// CRDs returns the CRDs among the manifests, for `berth kinds`.
func CRDs(ctx context.Context, options Options) (*Report, []*resource.Resource) {
	w := workspace.New(options)
	defer w.Close()

	crds := w.ReadCRDs(ctx)
	return &Report{Results: w.Results().All(), workspace: w}, crds
}
