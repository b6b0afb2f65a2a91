package function

import (
	"context"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/engine"
)

// Transform does to some resources what the mode of the engine's policy says. It is the one place
// where that field is read.
func Transform(ctx context.Context, e *engine.Engine, input engine.Input, sources engine.Sources) engine.Outcome {
	switch e.Policy().Spec.Mode {
	case config.Check:
		return check(ctx, e, input, sources)
	case config.Update:
		return update(ctx, e, input, sources)
	default:
		return apply(ctx, e, input, sources)
	}
}

// apply edits the resources for a new deployment.
func apply(ctx context.Context, e *engine.Engine, input engine.Input, sources engine.Sources) engine.Outcome {
	planned := e.Plan(ctx, input, sources)
	planned.SuspectRetagging()
	return planned.Resolve(ctx, engine.RefreshEveryRun, engine.Known, engine.Registry).Verify(ctx).Apply(ctx)
}

// check fails where apply would change a resource or the lock.
func check(ctx context.Context, e *engine.Engine, input engine.Input, sources engine.Sources) engine.Outcome {
	sources.CanSaveLock = false
	planned := e.Plan(ctx, input, sources)
	return planned.Resolve(ctx, engine.Known, engine.RefuseUnpinned, engine.Registry).Verify(ctx).Compare(ctx)
}

// update edits the resources, and has the scheduled pins follow their tags.
func update(ctx context.Context, e *engine.Engine, input engine.Input, sources engine.Sources) engine.Outcome {
	sources.Move = &engine.Selection{}
	planned := e.Plan(ctx, input, sources)
	planned.SuspectRetagging()
	return planned.Resolve(ctx, engine.Known, engine.Registry).Verify(ctx).Apply(ctx)
}
