package workspace

import (
	"context"
	"slices"
	"strings"
	"sync"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/deliver/generated"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/argocd"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// A Step is what a command has the engine do with some resources. It is called for many at once.
type Step func(context.Context, Job) engine.Outcome

// Job is what a Step works on.
type Job struct {
	Engine *engine.Engine
	Input  engine.Input
	// Sources has the unit's lock, as one that cannot be added to.
	Sources engine.Sources
	// lockIsNew says that the lock is not on disk yet.
	lockIsNew bool

	// IsBuilt says that the resources come from kustomize. IsPartOfBuild says that they do, or that
	// they are files which a build reads.
	IsBuilt, IsPartOfBuild bool
	// IsCompiled says that their kustomization has a generated file.
	IsCompiled bool
	// RunsBerth says that kustomize runs berth as a function on them.
	RunsBerth bool
	// IsIncluder says that they are outside the command's paths: see [Workspace.AddIncluders].
	IsIncluder bool
	// SharesLock says that other units may have the same lock: see [Workspace.RunAgain].
	SharesLock bool

	// Earlier is the outcome of the previous step on these resources, if there was one.
	Earlier engine.Outcome
}

// WithGrowingLock returns the job with a lock that takes new digests, if it has a file to be saved to.
func (j Job) WithGrowingLock() Job {
	j.Sources.CanSaveLock = j.Sources.Lock.HasFile()
	return j
}

// WithoutNewLock returns the job without its lock, if that is not on disk yet. An empty lock that
// cannot be added to would fail every image.
func (j Job) WithoutNewLock() Job {
	if j.lockIsNew {
		j.Sources.Lock = nil
	}
	return j
}

// Run does a step on every input. The units run all at once, so that their look-ups overlap.
func (w *Workspace) Run(ctx context.Context, step Step) {
	w.run(ctx, "Looking up images for units", step)
}

// RunAgain does a second step on the units of a repository, after UpdateLocks.
//
// Units that share a lock must get the same digests, and one may move a pin that another has. So a
// command first lets all of them change the lock, and only then makes the edits from it.
func (w *Workspace) RunAgain(ctx context.Context, step Step) {
	if w.IsRepository() {
		w.run(ctx, "Editing units", step)
	}
}

func (w *Workspace) run(ctx context.Context, title string, step Step) {
	w.forEachActive(title, unlimited, func(u *Unit) {
		for _, in := range u.inputs {
			in.out = step(ctx, w.jobFor(ctx, u, in))
			if u.hasOnlyLayers() {
				in.out.Items = nil // The observer has taken the layers' edits out, to list the images.
				in.out.Results = append(in.out.Results, u.layerNotes...)
				in.out.Ignored = append(in.out.Ignored, u.layerIgnored...)
			}
			if u.isAdmission {
				u.creditAdmission(&in.out)
			} else if w.IsRepository() && !in.isRelease {
				isSeenElsewhere := func(r report.Result) bool { return w.isSeenElsewhere(u, r) }
				in.out.Results = slices.DeleteFunc(in.out.Results, isSeenElsewhere)
				in.out.Ignored = slices.DeleteFunc(in.out.Ignored, isSeenElsewhere)
				in.out.Images = slices.DeleteFunc(in.out.Images, func(i engine.Image) bool { return i.Image == "" && w.repository.Applies(i.Place) })
				w.offerToLeaveOutStrays(u, in)
			}
		}
	})
}

// isSeenElsewhere reports whether a result is about an image that a deployer sets for its path. To
// the engine that is a stray image, but it is handled where the path is built.
func (w *Workspace) isSeenElsewhere(u *Unit, r report.Result) bool {
	if r.Reason == report.Unverified {
		// A demand for a signature holds in the values of a chart that nothing renders.
		return w.repository.Applies(r.Place) && argocd.Is(r.Resource) && (u.policy.rendersCharts() || strings.Contains(r.Field, ".kustomize."))
	}
	return r.IsUnseen() && w.repository.Applies(r.Place)
}

// newJob returns the job for some resources that belong to no unit.
func (w *Workspace) newJob(e *engine.Engine, items []*resource.Resource, l *lock.Lock) Job {
	job := Job{Engine: e}
	job.Sources.Lock = l
	job.Sources.Offline = w.options.Offline || e.Policy().Spec.Offline && !w.isOnline
	job.Input.Items = items
	if w.IsRepository() {
		job.Input.Remedy = "run `berth compile`"
	}
	return job
}

func (w *Workspace) jobFor(ctx context.Context, u *Unit, in *input) Job {
	job := w.newJob(u.engine, in.items, nil)
	if store := u.policy.lock; store != nil && !u.hasOnlyLayers() {
		job.Sources.Lock = store.Lock()
		job.lockIsNew = store.IsNew
	}
	job.IsBuilt = in.isBuilt()
	job.IsPartOfBuild = in.isBuilt() || u.isPartOfBuild()
	job.IsCompiled = slices.ContainsFunc(in.builds, (*kustomize.Result).IsCompiled)
	job.RunsBerth = u.runsBerth()
	job.IsIncluder = u.role == includer
	job.SharesLock = w.IsRepository()
	job.Earlier = in.out
	job.Input.ListsDecided = w.listsDecided
	if u.isAdmission {
		job.IsBuilt, job.IsPartOfBuild = true, true // Like a build, its items get their pins from the lock alone.
		return job
	}

	job.Input.Admission = w.admissionFor(u, in)
	job.Input.CRDs = w.crdsFor(u)
	deployments := w.deployments(u, in)
	job.Input.Releases = w.charts.releases(u.engine, deployments)
	if in.isRelease {
		kind := w.releaseKind(ctx, u.policy, u.found.Release)
		kind.Followed = u.found.Followed
		job.Input.Releases = []engine.ReleaseKind{kind}
	}
	for _, build := range in.builds {
		job.Input.Charts = append(job.Input.Charts, build.Archives()...)
	}
	job.Input.RepeatsHooks = w.repeatsHooks(u, in)
	if deployments.Clusters != nil {
		job.Input.Applied = func(item *resource.Resource) []*resource.Resource {
			return gitops.AsApplied(item, deployments.Clusters)
		}
	}
	if w.IsRepository() && !u.runsBerth() {
		job.Input.Find = func(group, kind, namespace, name string) []*resource.Resource {
			return u.found.Find(gitops.Reference{Group: group, Kind: kind, Namespace: namespace, Name: name})
		}
	}
	job.Input.Forced = u.isForced()
	// Where kustomize runs berth, no file says what is deployed at present.
	if (w.IsRepository() || job.IsCompiled) && !u.runsBerth() {
		job.Input.Stored = in.storedVersions()
		job.Input.Patched = job.IsBuilt
	}
	return job
}

// storedVersions returns a function that gives a resource of the input's builds the edits which their
// generated files have for it. For any other resource, that function returns nil.
func (in *input) storedVersions() func(*resource.Resource) *yamledit.Node {
	// Most units have no resource for which this is asked, so their files are read only then.
	replays := make([]func() []generated.Replay, len(in.builds))
	for i, build := range in.builds {
		replays[i] = sync.OnceValue(func() []generated.Replay { return generated.Stored(build) })
	}
	return func(item *resource.Resource) *yamledit.Node {
		for i, build := range in.builds {
			index := slices.Index(build.File.Resources, item)
			if index < 0 {
				continue
			}
			sides := replays[i]()
			if in.takesTheirs[item] {
				return sides[len(sides)-1](index)
			}
			return sides[0](index)
		}
		return nil
	}
}

// repeatsHooks reports whether every deployer of an input runs Helm's install hooks each time.
func (w *Workspace) repeatsHooks(u *Unit, in *input) bool {
	if !w.IsRepository() {
		return false
	}
	if slices.ContainsFunc(in.builds, func(b *kustomize.Result) bool { return b.Releases() != nil }) {
		return true // Helm never installs a chart that kustomize renders.
	}
	deployed := slices.DeleteFunc(slices.Clone(u.found.Destinations(in.deployment)), func(to gitops.Destination) bool { return to.Deployer == nil })
	return len(deployed) > 0 && !slices.ContainsFunc(deployed, func(to gitops.Destination) bool { return !to.RepeatsHooks })
}

// isForced reports whether every deployer of a unit recreates what it cannot change.
func (u *Unit) isForced() bool {
	deployments := u.deployedAs().Builds
	keeps := func(d *kustomize.Deployment) bool { return !d.Recreates() }
	return deployments != nil && !slices.ContainsFunc(deployments, keeps)
}
