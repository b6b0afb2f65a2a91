package command

import (
	"context"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/workspace"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// This file has the steps that commands hand to a workspace. Each composes the engine's stages: it
// plans, asks a chain of sources for the digests, verifies them, and says what becomes of the edits.

// apply makes every edit, as for a new deployment.
func apply(ctx context.Context, job workspace.Job, extras ...engine.Extra) engine.Outcome {
	planned := job.Engine.Plan(ctx, job.Input, job.Sources)
	planned.SuspectRetagging()
	resolved := planned.Resolve(ctx, engine.RefreshEveryRun, engine.SettleDispute, engine.Known, engine.Registry)
	return resolved.Verify(ctx).Apply(ctx, extras...)
}

// applyToPrint makes every edit, for output that the user deploys.
func applyToPrint(ctx context.Context, job workspace.Job) engine.Outcome {
	return apply(ctx, forPrinting(job))
}

// applyAndList is applyToPrint for a list, which has an answer even if the lock is out of date.
func applyAndList(extras ...engine.Extra) workspace.Step {
	return func(ctx context.Context, job workspace.Job) engine.Outcome {
		job.Sources.AnyChart = true
		return toleratingOldLock(apply(ctx, forPrinting(job), extras...))
	}
}

// inspect is the step of `berth list` and `berth explain`. In a repository, only the function looks
// anything up on deployment. So any other unit needs no digest that its lock lacks.
func inspect(extras ...engine.Extra) workspace.Step {
	return func(ctx context.Context, job workspace.Job) engine.Outcome {
		if !job.SharesLock || job.RunsBerth {
			return applyAndList(extras...)(ctx, job)
		}
		job = job.WithoutNewLock()
		job.Sources.AnyChart = true
		planned := job.Engine.Plan(ctx, job.Input, job.Sources)
		resolved := planned.Resolve(ctx, engine.SkipEveryRun, engine.Known, engine.Skip)
		return toleratingOldLock(resolved.VerifyFromLock().Preview(ctx, extras...))
	}
}

// toleratingOldLock turns the errors about what the lock lacks into warnings.
func toleratingOldLock(out engine.Outcome) engine.Outcome {
	for i := range out.Results {
		if out.Results[i].Reason == report.NotLocked {
			out.Results[i].Severity = report.Warning
		}
	}
	return out
}

// forPrinting adapts a job whose result is printed, and not saved. The user deploys that output, so
// the files do not tell which edits are live in the cluster. Only a generated file does.
func forPrinting(job workspace.Job) workspace.Job {
	if !job.IsCompiled {
		job.Input.Stored = nil
	}
	job.Input.Charts = nil // The build has had its charts, whether or not they are locked.
	return job.WithoutNewLock()
}

// applyAndLock makes every edit, and adds what is missing to the lock.
func applyAndLock(ctx context.Context, job workspace.Job) engine.Outcome {
	return apply(ctx, job.WithGrowingLock())
}

// lockOnly adds what is missing to the lock, and makes no edit.
func lockOnly(ctx context.Context, job workspace.Job) engine.Outcome {
	job = job.WithGrowingLock()
	planned := job.Engine.Plan(ctx, job.Input, job.Sources)
	resolved := planned.Resolve(ctx, engine.SkipEveryRun, engine.SettleDispute, engine.Known, engine.OtherLock, engine.Registry)
	return resolved.Verify(ctx).LockOnly(ctx)
}

// lockOrApply is the first step of `berth render -w`. A unit that shares its lock only adds to the
// lock here, and gets its edits from editFromLock. Any other unit gets them at once.
func lockOrApply(ctx context.Context, job workspace.Job) engine.Outcome {
	if job.SharesLock {
		return lockOnly(ctx, job)
	}
	return applyAndLock(ctx, job)
}

// editFromLock makes every edit, once the lock has what all of its units need.
func editFromLock(ctx context.Context, job workspace.Job) engine.Outcome {
	if job.IsBuilt {
		return buildFromLock(ctx, job)
	}
	return applyAndLock(ctx, job)
}

// buildFromLock gives the edits that a build would get from the lock alone, and fails on what that lacks.
func buildFromLock(ctx context.Context, job workspace.Job) engine.Outcome {
	return resolveFromLock(ctx, job).Preview(ctx)
}

// decideFromLock is buildFromLock for resources that nothing deploys. It passes over what the lock lacks.
func decideFromLock(ctx context.Context, job workspace.Job) engine.Outcome {
	planned := job.Engine.Plan(ctx, job.Input, job.WithGrowingLock().Sources)
	return planned.Resolve(ctx, engine.SkipEveryRun, engine.Known, engine.Skip).VerifyFromLock().Preview(ctx)
}

func resolveFromLock(ctx context.Context, job workspace.Job) *engine.Verified {
	chain := []engine.PinSource{engine.SkipEveryRun, engine.Known, engine.RefuseUnpinned, engine.Registry}
	if job.Engine.Policy().Spec.Offline {
		chain = slices.Insert(chain, 0, engine.RefuseEveryRun) // An offline build cannot look such a pin up.
	}
	planned := job.Engine.Plan(ctx, job.Input, job.Sources)
	return planned.Resolve(ctx, chain...).VerifyFromLock()
}

// compare fails where a resource lacks an edit, or has one that the policy no longer asks for.
func compare(ctx context.Context, job workspace.Job) engine.Outcome {
	return resolveKnown(ctx, job).Compare(ctx)
}

func resolveKnown(ctx context.Context, job workspace.Job) *engine.Verified {
	planned := job.Engine.Plan(ctx, job.Input, job.Sources)
	return planned.Resolve(ctx, engine.Known, engine.RefuseUnpinned, engine.Registry).Verify(ctx)
}

// check is the step of `berth check`. What kustomize builds has to get all its edits from the lock, as
// in buildFromLock. Files that are deployed as they stand have to hold their edits already, as in compare.
func (d Demands) check(ctx context.Context, job workspace.Job) engine.Outcome {
	if !job.IsBuilt {
		// Files that are edited in place hold their own pins, and so can do without a lock.
		job = job.WithoutNewLock()
	}
	if !job.SharesLock {
		job.Input.Charts = nil // The user's own kustomize pulls those, and reads no lock.
	}
	if job.IsPartOfBuild {
		verified := d.checkRemote(ctx, resolveFromLock(ctx, job))
		return verified.Preview(ctx)
	}
	verified := d.checkRemote(ctx, resolveKnown(ctx, job))
	return verified.Compare(ctx)
}

func (d Demands) checkRemote(ctx context.Context, verified *engine.Verified) *engine.Verified {
	if d.Remote {
		verified.CheckRemote(ctx)
	}
	return verified
}

// movePins moves the selected pins, and makes no other edit. An includer's own pins stay.
func (u *updater) movePins(ctx context.Context, job workspace.Job) engine.Outcome {
	if job.IsIncluder {
		return lockOnly(ctx, job)
	}
	resolved := u.plan(ctx, job).Resolve(ctx, engine.SkipEveryRun, engine.SkipUnmovable, engine.Known, engine.OtherLock, engine.Registry)
	out := resolved.Verify(ctx).MovePins(ctx)
	u.noteMatches(out.Named)
	return out
}

// moveAndApply moves the selected pins and makes every edit. It is the step for a layer, since the
// rest of the build needs the layer's whole output.
func (u *updater) moveAndApply(ctx context.Context, job workspace.Job) engine.Outcome {
	planned := u.plan(ctx, job)
	planned.SuspectRetagging()
	out := planned.Resolve(ctx, engine.Known, engine.OtherLock, engine.Registry).Verify(ctx).Apply(ctx)
	u.noteMatches(out.Named)
	return out
}

func (u *updater) plan(ctx context.Context, job workspace.Job) *engine.Planned {
	sources := job.WithGrowingLock().Sources
	sources.Move = &engine.Selection{Only: u.images}
	sources.OtherLock = u.from
	return job.Engine.Plan(ctx, job.Input, sources)
}

// lockOnly is the step of that name, with the update's source of new digests.
func (u *updater) lockOnly(ctx context.Context, job workspace.Job) engine.Outcome {
	job.Sources.OtherLock = u.from
	return lockOnly(ctx, job)
}

// rebuildAfterMoves gives a build the edits from the updated lock. Files have got theirs from movePins.
func rebuildAfterMoves(ctx context.Context, job workspace.Job) engine.Outcome {
	if !job.IsBuilt {
		return job.Earlier
	}
	out := buildFromLock(ctx, job)
	out.Results = slices.Concat(job.Earlier.Results, out.Results) // Only movePins tells what has moved.
	return out
}

// discoverImages lists the images of some resources as the starter policy would find them.
func discoverImages(ctx context.Context, items []*resource.Resource) []engine.Image {
	observer := engine.New(&config.WorkloadPolicy{Spec: config.Spec{Discover: true}}, nil, nil)
	planned := observer.Plan(ctx, engine.Input{Items: items}, engine.Sources{})
	images := planned.Resolve(ctx).Verify(ctx).LockOnly(ctx).Images
	return slices.DeleteFunc(images, func(i engine.Image) bool { return i.Image == "" })
}
