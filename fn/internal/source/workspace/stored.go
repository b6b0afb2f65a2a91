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
// from files that the command writes or checks.
func (w *Workspace) stored(u *unit, in *input) func(*resource.Resource) *yamledit.Node {
	if !w.IsRepository() || w.task.readOnly() || u.runsBerth() {
		return nil
	}
	if in.builds == nil {
		return func(*resource.Resource) *yamledit.Node { return nil }
	}
	// Most units have no resource for which this is asked.
	replay := sync.OnceValue(func() func(int) *resource.Resource { return compile.Stored(u.name, in.builds[0]) })
	return func(item *resource.Resource) *yamledit.Node {
		i := slices.Index(in.items, item)
		if i < 0 {
			return nil
		}
		return replay()(i).Node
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
