package workspace

import (
	"cmp"
	"context"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/deliver"
	"berth.fn/berth/fn/internal/deliver/generated"
	"berth.fn/berth/fn/internal/deliver/inplace"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Plan says how Deliver treats the kustomizations of a repository.
type Plan struct {
	// Compile selects those that get a generated file although they have none yet.
	Compile Filter
	// Rerun gives the edits for resources that a build has made anew, from the lock alone.
	Rerun Step
	// Decide gives the edits for resources that nothing deploys, as far as the lock has their digests.
	Decide Step
	// OnlyPins says that files which are edited in place have not got all of the policy's edits.
	OnlyPins bool
}

// deliveries returns the ways in which edits reach a cluster, in the order in which they are asked.
func (w *Workspace) deliveries() []deliver.Delivery {
	if !w.IsRepository() {
		return nil // The user of a plain command has named the files, and they get every edit.
	}
	return []deliver.Delivery{
		inplace.Delivery{ListedBy: w.repository.ListedBy},
		generated.Delivery{Root: w.repository.Root},
	}
}

// Deliver works out the files that take the edits to the cluster, and keeps them in memory.
func (w *Workspace) Deliver(ctx context.Context, plan Plan) {
	units, given := w.deliver(ctx, plan)

	// An includer outside the paths is written only to go on fitting what it includes.
	writesIncluders := changesAskedUnit(units, given)
	for i, u := range units {
		outcome := given[i].Outcome
		if u.role == asked || writesIncluders {
			u.generated = outcome.Files
		}
		u.onlyTidies = outcome.OnlyTidies
		w.review(u, outcome)
	}
	w.deliverAdmissions(ctx, plan)
}

// deliver returns the units that are worked on, and what the deliveries have made of each.
func (w *Workspace) deliver(ctx context.Context, plan Plan) ([]*Unit, []*deliver.Unit) {
	units := slices.DeleteFunc(slices.Clone(w.units), func(u *Unit) bool { return u.role == bystander })
	given := make([]*deliver.Unit, len(units))
	hidden := w.hiddenDeployment()
	for i, u := range units {
		u.guess = cmp.Or(u.found.Guess, hidden)
		for _, in := range u.inputs {
			in.apply()
		}
		u.refuseOmittedFiles(plan)
		u.refuseGuessedPostRenderers()
		given[i] = w.toDeliver(ctx, u, plan)
	}
	addIgnored(units, given)
	partial := partialUnits(units, given, plan)
	for _, u := range units {
		u.isPartial = partial[u.found]
	}

	for _, delivery := range w.deliveries() {
		delivery.Deliver(given)
	}
	return units, given
}

// changesAskedUnit reports whether a build of some unit under the paths is going to change.
func changesAskedUnit(units []*Unit, given []*deliver.Unit) bool {
	for i, u := range units {
		changes := given[i].Outcome.Files != nil || slices.ContainsFunc(given[i].Loose, (*files.File).Changed)
		if u.role == asked && given[i].UsesKustomize && changes {
			return true
		}
	}
	return false
}

// toDeliver describes a unit to the deliveries.
func (w *Workspace) toDeliver(ctx context.Context, u *Unit, plan Plan) *deliver.Unit {
	usesKustomize := u.isPartOfBuild() || u.found.Compiled
	var policy *config.Spec
	if u.engine != nil {
		policy = &u.engine.Policy().Spec
	}
	return &deliver.Unit{
		Dir:            u.name,
		Policy:         policy,
		Builds:         u.builds(),
		Loose:          u.looseFiles(),
		UsesKustomize:  usesKustomize,
		ShowsGenerated: u.found.ShowsGenerated,
		Keep:           usesKustomize && !u.isToCompile(plan.Compile),
		Failed:         u.failed(),
		Guess:          u.guess,
		Run: func(items []*resource.Resource, deployment *kustomize.Deployment) ([]*yamledit.Node, error) {
			job := w.jobFor(ctx, u, &input{items: items, deployment: deployment})
			job.IsBuilt = true
			out := plan.Rerun(ctx, job)
			if out.Results.Failed() {
				return nil, asError(out.Results.Errors()[0])
			}
			return out.Items, nil
		},
	}
}

// asError returns an error that has a result's place in its cause.
func asError(result report.Result) error {
	remedy := result.Remedy
	result.Remedy = ""
	return problem.Errorf("%s", result).Fix("%s", remedy)
}

// looseFiles returns the files of a repository's unit that are edited in place.
func (u *Unit) looseFiles() []*files.File {
	for _, in := range u.inputs {
		if !in.isBuilt() && !in.isRelease {
			return in.files
		}
	}
	return nil
}

// isToCompile reports whether a unit's files are to be brought up to date.
//
// A kustomization that deploys a generated file counts as compiled, even if the file is that of a
// unit which it includes. Otherwise its pins would move with that unit's, whatever its lock says.
func (u *Unit) isToCompile(selected Filter) bool {
	inherits := slices.ContainsFunc(u.builds(), func(b *kustomize.Result) bool { return b.Compiled != nil })
	if u.found.Compiled || inherits && files.IsKustomization(u.found.Dir) {
		return true
	}
	return u.role == asked && (u.looseFiles() != nil || selected(u))
}

// PassesAsItWas returns the Filter for the units on which a step would have succeeded before this
// command changed anything: offline, and with the lock as it was read.
func (w *Workspace) PassesAsItWas(ctx context.Context, step Step) Filter {
	return func(u *Unit) bool {
		fails := func(in *input) bool {
			job := w.jobFor(ctx, u, in)
			job.Sources.Lock = u.policy.lock.Initial()
			job.Sources.Offline = true
			job.Input.Stored = nil
			return step(ctx, job).Results.Failed()
		}
		return !u.failed() && !slices.ContainsFunc(u.inputs, fails)
	}
}

// addIgnored gives the units that are compiled the ignored builds that include them.
func addIgnored(units []*Unit, given []*deliver.Unit) {
	builds := map[*repository.Ignored]*kustomize.Result{}
	for i, u := range units {
		if given[i].Keep || given[i].Failed {
			continue
		}
		for _, ignored := range u.found.Ignored {
			if _, tried := builds[ignored]; !tried {
				builds[ignored] = ignored.Build()
			}
			if builds[ignored] != nil {
				given[i].Ignored = append(given[i].Ignored, builds[ignored])
			}
		}
	}
}

// partialUnits returns the units of which this command does not deliver all edits. An edit that is
// missing there has not been withheld, and so is nothing to warn of.
func partialUnits(units []*Unit, given []*deliver.Unit, plan Plan) map[*repository.Unit]bool {
	partial := map[*repository.Unit]bool{}
	for i, u := range units {
		getsOnlyPins := given[i].UsesKustomize && given[i].Loose != nil && plan.OnlyPins
		if given[i].Keep || getsOnlyPins {
			partial[u.found] = true
		}
		if given[i].Keep && slices.ContainsFunc(u.inputs, (*input).hasEdits) {
			partial[u.found.PartOf] = true
		}
	}
	return partial
}
