package workspace

import (
	"context"
	"runtime"
	"slices"

	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/parallel"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// InspectFiles makes the outcomes describe what the files deploy as they stand, however out of date
// they are. rerun is as in [Plan].
//
// For a plain command on files that are not compiled, only the statuses change. Their images and
// settings stay those that `berth render` would print.
func (w *Workspace) InspectFiles(ctx context.Context, rerun Step) {
	w.forEachActive("Finishing units", runtime.GOMAXPROCS(0), func(u *Unit) {
		if !w.IsRepository() || u.runsBerth() {
			u.finishBuilds()
		}
	})

	// Only a delivery tells which pins it withholds, and so which of them the policy excuses. Its
	// errors are about writing files, which this stage does not do.
	units, given := w.deliver(ctx, Plan{Compile: All, Rerun: rerun})
	for i, u := range units {
		if !u.failed() {
			u.withheld = slices.Concat(given[i].Outcome.Results, given[i].Outcome.ForIgnored)
			u.auditDelivered(given[i].Outcome)
		}
	}

	// A unit that has failed is listed too, as far as the engine has got.
	parallel.Each(units, func(u *Unit) {
		for _, in := range u.inputs {
			hasNoOutcome := u.failed() && in.out.Images == nil
			if hasNoOutcome || in.repeats || u.isAdmission || in.isBuilt() && u.buildsWithPolicy() {
				continue
			}
			rendered := in.out
			u.auditFiles(in)
			if !w.IsRepository() && !slices.ContainsFunc(in.builds, (*kustomize.Result).IsCompiled) {
				in.out = rendered.WithStatusOf(in.out)
			}
		}
	})
}

// auditFiles revises an input's outcome for what its files deploy without any edit of this command.
func (u *Unit) auditFiles(in *input) {
	isReplaced := map[*resource.Resource]bool{}
	var compiled []*resource.Resource
	for _, build := range in.builds {
		if build.Compiled == nil {
			continue
		}
		// A stale generated file may fail the build, and none of its pins is deployed then.
		rebuilt, err := build.Rebuild(nil)
		if err != nil {
			continue
		}
		for _, r := range build.File.Resources {
			isReplaced[r] = true
		}
		keepOrigins(build.File.Resources, rebuilt.File.Resources)
		compiled = append(compiled, rebuilt.File.Resources...)
	}
	others := slices.DeleteFunc(slices.Clone(in.items), func(r *resource.Resource) bool { return isReplaced[r] })
	u.audit(in, engine.Deployed{Resources: append(others, compiled...), By: u.pinsBy(in)})
}
