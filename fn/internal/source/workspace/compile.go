package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/engine"
	"berth.fn/berth/fn/internal/source/compile"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/source/repository"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

func isCompiled(dir string) bool {
	return files.IsKustomization(dir) && files.Exists(filepath.Join(dir, kustomize.GeneratedFile))
}

// compile works out the generated files from the policies' edits. A check fails on each
// that differs from what is on disk, and any other task keeps them for Save.
func (w *Workspace) compile(ctx context.Context) {
	var units []*unit
	var given []compile.Unit
	for _, u := range w.units {
		switch {
		case u.role == bystander:
		case u.isBuilt() || u.found.Compiled:
			units, given = append(units, u), append(given, w.toCompile(ctx, u))
		case !u.failed():
			w.refuseLostEdits(u, nil, nil)
		}
	}
	addIgnored(units, given)
	// What a Flux path lacks is not withheld if it is only that some of it is not compiled.
	partial := map[*repository.Unit]bool{}
	for i, u := range units {
		partial[u.found] = partial[u.found] || given[i].Keep || given[i].Loose != nil && w.task.Mode == config.Update
		partial[u.found.PartOf] = partial[u.found.PartOf] || given[i].Keep && slices.ContainsFunc(u.inputs, (*input).changed)
	}
	outcomes := compile.Repository(w.repository.Root, given)
	// An includer outside the paths is written only to go on fitting what it includes.
	askedChange := false
	for i, u := range units {
		askedChange = askedChange || u.role == asked && (outcomes[i].Files != nil || slices.ContainsFunc(given[i].Loose, (*files.File).Changed))
	}
	for i, out := range outcomes {
		u := units[i]
		if u.role == includer && !askedChange {
			out.Files = nil
		}
		u.generated = out.Files
		withheld := out.Results
		out.Results = slices.Concat(out.Results, out.ForIgnored)
		// Without a deployer, the ignored build is all that an edit is known to reach, so one that harms it may go.
		if u.found.HasDeployer {
			withheld = out.Results
		}
		if !u.failed() && !out.Results.Failed() {
			w.refuseLostEdits(u, out.Deployed, withheld)
			w.refuseLostDeployments(u)
		}
		if partial[u.found] {
			out.Results = out.Results.Errors()
		}
		u.results = append(u.results, u.judge(out.Results)...)
		if u.failed() {
			continue
		}
		// A check has already finished the builds that run berth, and audited them.
		if (out.Deployed != nil || given[i].Loose != nil) && (!u.runsBerth() || w.task.CanSaveLock) {
			w.audit(u, out.Deployed, !partial[u.found] && !u.runsBerth())
		}
		if w.task.Mode == config.Check && u.role == asked && !out.OnlyTidies {
			reportStale(u, given[i].Loose)
		}
	}
	for again := w.task.CanSaveLock; again; {
		again = failTogether(units)
	}
}

// isBuilt reports whether kustomize builds the unit, or some of its files.
func (u *unit) isBuilt() bool { return u.found.Builds != nil || len(u.found.Ignored) > 0 }

// addIgnored gives the units that are compiled the ignored builds that include them.
func addIgnored(units []*unit, given []compile.Unit) {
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

// failTogether keeps a unit from being written without one that it includes, or that
// includes it, and reports whether it has. Their files were made to fit each other, and
// one can still fail after that, as under strict for a withheld edit.
func failTogether(units []*unit) (found bool) {
	changing := map[string]*unit{}
	for _, u := range units {
		if u.generated != nil {
			changing[u.found.Dir] = u
		}
	}
	follow := func(u, other *unit) {
		if other != nil && u != nil && u.generated != nil && other.failed() && !u.failed() {
			u.results.Errorf(report.InvalidResource, report.InFile(u.name), "it cannot be compiled while %s fails, since one includes the other: mend that first", other.name)
			found = true
		}
	}
	for _, outer := range units {
		for _, in := range outer.inputs {
			for _, build := range in.builds {
				for _, dir := range build.Included {
					follow(changing[dir], outer)
					follow(outer, changing[dir])
				}
			}
		}
	}
	return found
}

func (w *Workspace) toCompile(ctx context.Context, u *unit) compile.Unit {
	given := compile.Unit{Dir: u.name, Failed: u.failed()}
	for _, in := range u.inputs {
		if given.Builds = append(given.Builds, in.builds...); in.builds == nil {
			given.Loose = in.files
		}
	}
	given.Keep = !w.isToCompile(ctx, u, given)
	given.Run = func(items []*resource.Resource) ([]*yamledit.Node, error) {
		job := engine.Job{Mode: config.Check, Scope: engine.LockOnly, CRDs: w.crdsFor(u), Repository: w.surroundings(u, nil)}
		// The items have the edits that they are going to be deployed with, as files have.
		job.Stored, job.Forced = w.stored(u, &input{}), u.isForced()
		out := u.engine.Run(ctx, w.complete(job, u.engine, items, u.policy.lock.current()))
		if i := slices.IndexFunc(out.Results, func(r report.Result) bool { return r.Severity == report.Error }); i >= 0 {
			return nil, errors.New(out.Results[i].String())
		}
		return out.Items, nil
	}
	return given
}

// isToCompile reports whether a unit's files are to be brought up to date.
//
// A kustomization that deploys a generated file counts as compiled, even if the file is that of a
// unit which it includes. Otherwise its pins would move with that unit's, whatever its lock says.
func (w *Workspace) isToCompile(ctx context.Context, u *unit, given compile.Unit) bool {
	inherits := slices.ContainsFunc(given.Builds, func(b *kustomize.Result) bool { return b.Compiled != nil })
	if u.found.Compiled || inherits && files.IsKustomization(u.found.Dir) {
		return true
	}
	return u.role == asked && (w.task.Compile || given.Loose != nil || w.neededNoFile(ctx, u))
}

// neededNoFile reports whether a kustomization had nothing to edit before an update, as when
// all its digests are adopted. It counts as compiled, or a pin that moves would go nowhere.
func (w *Workspace) neededNoFile(ctx context.Context, u *unit) bool {
	return w.task.Mode == config.Update && !u.failed() && !slices.ContainsFunc(u.inputs, func(in *input) bool {
		job := engine.Job{Items: in.items, Mode: config.Check, Offline: true, Lock: u.policy.lock.before, CRDs: w.crdsFor(u)}
		job.Charts, job.Repository = w.charts.renderer(u.engine), w.surroundings(u, in.deployment)
		return u.engine.Run(ctx, job).Results.Failed()
	})
}

// audit makes a unit's outcomes describe what stock kustomize deploys.
func (w *Workspace) audit(u *unit, deployed [][]*resource.Resource, compiled bool) {
	builds := slices.DeleteFunc(slices.Clone(u.inputs), func(in *input) bool { return in.builds == nil })
	if len(builds) == 0 {
		// The unit's files are deployed as they are.
		var current []*resource.Resource
		for _, f := range u.inputs[0].files {
			current = append(current, f.Current()...)
		}
		builds, deployed = u.inputs, [][]*resource.Resource{current}
	}
	for i, in := range builds {
		var lost report.Results
		in.out, lost = u.engine.Audit(in.out, deployed[i], engine.Cause{
			Reason: report.Unsupported, Why: "`berth compile` has withheld its pin, and says why", Static: true,
		})
		if !compiled {
			continue // The user may well deploy the output of `berth render`.
		}
		// The warning about the withheld edit has said it already.
		in.out.Results = append(in.out.Results, slices.DeleteFunc(lost, func(r report.Result) bool {
			return r.Severity == report.Warning && !w.task.Complete && slices.ContainsFunc(u.results, func(withheld report.Result) bool { return withheld.Field == r.Field })
		})...)
	}
}

// reportStale fails a unit whose files are not what `berth compile` would write.
func reportStale(u *unit, loose []*files.File) {
	switch {
	case u.generated == nil:
	case u.found.Compiled:
		u.results.Errorf(report.OutOfDate, report.InFile(filepath.Join(u.name, kustomize.GeneratedFile)),
			"it is not what the manifests, the policy and the lock give now: run `berth compile`")
	default:
		u.results.Errorf(report.OutOfDate, report.InFile(u.name), "the kustomization neither runs berth nor is compiled: run `berth compile`")
	}
	for _, f := range loose {
		if f.Changed() {
			u.results.Errorf(report.OutOfDate, report.InFile(f.Path), "it is not what the policy and the lock make of it: run `berth compile`")
		}
	}
}
