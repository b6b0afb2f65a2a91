package workspace

import (
	"cmp"
	"slices"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Unit is what gets deployed by itself, under one policy.
type Unit struct {
	// found is what the repository knows of the unit, and name is its folder. For the paths of a
	// plain command, both are empty.
	found *repository.Unit
	name  string
	role  role

	// policy is nil for a command that needs none. engine runs the policy. If the unit has only
	// layers, then engine edits nothing, and just lists the images.
	policy *policy
	engine *engine.Engine
	// listsPolicy says that the kustomization runs the policy as a transformer. hasLayers says that
	// it runs some other policy: see layer.go.
	listsPolicy, hasLayers bool
	// needsOwnPolicy says that it is an error if kustomize runs only other policies.
	needsOwnPolicy bool

	inputs []*input
	// editedConfigs are the documents for other tools that have berth's edits in them.
	editedConfigs []document
	// isFinished says that the inputs' outcomes describe what kustomize prints in the end.
	isFinished bool

	// unseen are the warnings about files that berth has passed over, although they may be deployed.
	unseen report.Results
	// results are the unit's other errors and warnings. Those of the engine are in the inputs.
	results report.Results
	// ignored are the warnings that the policy has kept out of results.
	ignored report.Results
	// withheld is what the deliveries say of the unit, for a command that only inspects it.
	withheld report.Results
	// layerNotes are the layers' notes about places that they cannot see into, and layerIgnored what
	// their policies accept. They count only where the unit has no policy to judge those places anew.
	layerNotes, layerIgnored report.Results
	// guess says why the unit may be deployed in a way that this run has not built, if it may.
	guess *problem.Error
	// isPartial says that the command does not deliver all of the unit's edits.
	isPartial bool
	// isBlocked says that an error outside the unit, such as one in its policy, stops it.
	isBlocked bool
	// hasConflict says that a generated file of its builds has a merge conflict, which is to be resolved.
	hasConflict bool

	// uses are the entries of the lock that the unit needs. UpdateLocks sets them.
	uses lock.Changes

	// isAdmission says that the unit is that of its policy's admission policy. admitted are the decisions that
	// its table is made of. isUnlisted says that the kustomization beside its file is to get an entry for that.
	isAdmission, isUnlisted bool
	admitted                []engine.Decided

	// generated are the changes to the unit's generated file and kustomization.
	generated []*files.File
	// onlyTidies says that the unit deploys the same without those changes.
	onlyTidies bool
}

// role is why a unit is in the workspace.
type role int

const (
	// asked is a unit under the command's paths.
	asked role = iota
	// includer is outside the paths, but includes an asked unit, and so has to fit its edits.
	includer
	// bystander is not read. It counts only as a further user of a policy and a lock.
	bystander
)

// A Filter selects the units for which a stage does something.
type Filter func(*Unit) bool

// All is the Filter that selects every unit.
func All(*Unit) bool { return true }

// None is the Filter that selects no unit.
func None(*Unit) bool { return false }

// HasBuilds is the Filter for the units in which some manifests come from kustomize.
func HasBuilds(u *Unit) bool { return slices.ContainsFunc(u.inputs, (*input).isBuilt) }

// HasLockedImages is the Filter for the units whose lock is not empty.
func HasLockedImages(u *Unit) bool { return u.policy.lock.Lock().Len() > 0 }

func (u *Unit) fail(reason report.Reason, err error) {
	u.results = append(u.results, render.Failure(reason, err)...)
}

func (u *Unit) failed() bool {
	return u.failedOutsideEngine() || slices.ContainsFunc(u.inputs, func(in *input) bool { return in.out.Results.Failed() })
}

func (u *Unit) failedOutsideEngine() bool {
	unseen, _ := u.judge(u.unseen)
	return u.isBlocked || u.results.Failed() || unseen.Failed()
}

// judge applies the ignore list and the strict field of the unit's policy, if it has one. A result may
// also come with an excuse, as that about a path in .krmignore does.
func (u *Unit) judge(results report.Results) (kept, ignored report.Results) {
	for _, result := range results {
		if result.Excuse.Rule == "" {
			kept = append(kept, result)
		} else {
			ignored = append(ignored, result)
		}
	}
	if u.policy == nil || u.policy.engine == nil {
		return kept, ignored
	}
	kept, byPolicy := u.policy.engine.Judge(kept)
	return kept, append(ignored, byPolicy...)
}

// allIgnored returns every result that the policy has accepted for the unit.
func (u *Unit) allIgnored() report.Results {
	_, ignored := u.judge(u.unseen)
	for _, in := range u.inputs {
		if !in.repeats {
			ignored = append(ignored, in.out.Ignored...)
		}
	}
	return append(ignored, u.ignored...)
}

// runsBerth reports whether kustomize runs berth as a function when it builds the unit.
func (u *Unit) runsBerth() bool { return u.listsPolicy || u.hasLayers }

// hasOnlyLayers reports whether a kustomization has no policy of its own, but includes one that runs
// berth. The default policy must not be added on top, so the command only looks at the result.
func (u *Unit) hasOnlyLayers() bool { return u.hasLayers && u.policy.isDefault() }

// deployedAs returns the unit of the repository that a deployer takes. That is another one if this
// unit is deployed only as a part of it.
func (u *Unit) deployedAs() *repository.Unit { return cmp.Or(u.found.PartOf, u.found) }

// isBuilt reports whether kustomize builds a unit of a repository.
func (u *Unit) isBuilt() bool { return u.found.Builds != nil }

// compiledDirs returns, sorted, the resolved paths of the folders whose generated files the unit deploys.
func (u *Unit) compiledDirs() []string {
	var dirs []string
	if u.found.Compiled {
		dirs = append(dirs, files.Resolve(u.found.Dir))
	}
	for _, build := range u.builds() {
		dirs = append(dirs, build.Compiled...)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// changesGeneratedFile reports whether the unit's generated file is to be written or removed.
func (u *Unit) changesGeneratedFile() bool { return u.generated != nil }

// changesFiles reports whether any file of the unit is to be written or removed.
func (u *Unit) changesFiles() bool {
	return u.changesGeneratedFile() || slices.ContainsFunc(u.looseFiles(), (*files.File).Changed)
}

// isPartOfBuild reports whether kustomize builds a unit of a repository, or some of its files.
func (u *Unit) isPartOfBuild() bool { return u.isBuilt() || len(u.found.Ignored) > 0 }

// builds returns those of all inputs.
func (u *Unit) builds() []*kustomize.Result {
	var builds []*kustomize.Result
	for _, in := range u.inputs {
		builds = append(builds, in.builds...)
	}
	return builds
}

// items returns those of all inputs.
func (u *Unit) items() []*resource.Resource {
	var items []*resource.Resource
	for _, in := range u.inputs {
		items = append(items, in.items...)
	}
	return items
}

// files returns those of all inputs.
func (u *Unit) files() []*files.File {
	var manifests []*files.File
	for _, in := range u.inputs {
		manifests = append(manifests, in.files...)
	}
	return manifests
}

// input is the resources that one run of the engine works on. A unit has one for each way in which
// it is built, and one for the files that are edited in place.
type input struct {
	files []*files.File
	items []*resource.Resource
	// builds are those of the files that come from kustomize.
	builds []*kustomize.Result
	// deployment is the way in which a unit of a repository is built here. It may be nil.
	deployment *kustomize.Deployment
	// repeats says that another input has these resources too, in the form in which they are
	// deployed. They are listed and counted only there.
	repeats bool
	// isRelease says that the only item is the object of the unit's release, which another unit has or makes.
	isRelease bool
	// takesTheirs has the items whose stored edits are those on their side of a merge conflict, and not on ours.
	takesTheirs map[*resource.Resource]bool

	// out is the outcome of the latest run.
	out engine.Outcome
	// isApplied says that the files have the edits of that run.
	isApplied bool
}

// document is a resource with the file that holds it.
type document struct {
	file     *files.File
	resource *resource.Resource
}

func (in *input) setFiles(manifests []*files.File) {
	in.files = manifests
	in.items = nil
	for _, f := range manifests {
		in.items = append(in.items, f.Resources...)
	}
}

func (in *input) isBuilt() bool { return in.builds != nil }

// hasEdits reports whether the latest run has changed any item.
func (in *input) hasEdits() bool {
	for i, node := range in.out.Items {
		if !yamledit.Equal(node, in.items[i].Node) {
			return true
		}
	}
	return false
}

// apply gives the files the edits of the latest run, in memory.
func (in *input) apply() {
	if in.isApplied || in.out.Items == nil {
		return
	}
	in.isApplied = true
	nodes := in.out.Items
	for _, f := range in.files {
		nodes = f.Update(nodes)
	}
}

// current returns the resources as they stand in the files now.
func (in *input) current() []*resource.Resource {
	var resources []*resource.Resource
	for _, f := range in.files {
		resources = append(resources, f.Current()...)
	}
	return resources
}
