package workspace

import (
	"slices"
	"sync"

	"berth.fn/berth/fn/internal/source/compile"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// stored returns the function for engine.Job.Stored. It is nil unless a deployer gets the input
// from files that the command writes or checks, or from a generated file.
func (w *Workspace) stored(u *unit, in *input) func(*resource.Resource) *yamledit.Node {
	isForDeployer := w.IsRepository() && !w.task.readOnly() || slices.ContainsFunc(in.builds, (*kustomize.Result).IsCompiled)
	if !isForDeployer || u.runsBerth() {
		return nil
	}
	// Most units have no resource for which this is asked, so their files are not read.
	replays := make([]func() func(int) *resource.Resource, len(in.builds))
	for i, build := range in.builds {
		replays[i] = sync.OnceValue(func() func(int) *resource.Resource { return compile.Stored(build) })
	}
	return func(item *resource.Resource) *yamledit.Node {
		for i, build := range in.builds {
			if index := slices.Index(build.File.Resources, item); index >= 0 {
				return replays[i]()(index).Node
			}
		}
		return nil
	}
}

// isForced reports whether every deployer of a unit recreates what it cannot change.
func (u *unit) isForced() bool {
	found := u.found
	if found != nil && found.PartOf != nil {
		found = found.PartOf
	}
	if found == nil || found.Builds == nil {
		return false
	}
	return !slices.ContainsFunc(found.Builds, func(d *kustomize.Deployment) bool {
		flux := d.FluxKustomization()
		return flux == nil || flux.Node.Get("spec").Get("force").Text() != "true"
	})
}
