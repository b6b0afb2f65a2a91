package workspace

// A policy with spec.admission gets one more unit. Its items stand for the images that the policy lists, so
// that those are locked like any others. Its file is the admission policy, which is made of what the runs
// on all other units have decided.

import (
	"context"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/lockfile"
	"berth.fn/berth/fn/internal/deliver/admission"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/flux/helmrelease"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// AdmissionUse says what a command does with the files of admission policies.
type AdmissionUse int

// The uses.
const (
	// ReadsAdmission takes a file as it stands.
	ReadsAdmission AdmissionUse = iota
	// ChecksAdmission fails if a file is stale, and so takes it for up to date.
	ChecksAdmission
	// WritesAdmission goes by the file that `berth compile` writes, and takes a new one for deployed.
	WritesAdmission
)

// server is an API server, as far as a repository tells one from another.
type server struct {
	cluster gitops.Cluster
	name    string
}

func serverOf(to gitops.Destination) server { return server{cluster: to.Cluster, name: to.Server} }

// OpenAdmissions adds the unit of each admission policy that a unit under the paths has. Call it after Read.
func (w *Workspace) OpenAdmissions(use AdmissionUse) {
	if !w.IsRepository() {
		return
	}
	w.admissionUse = use
	w.warnOfOrphanedAdmissions()
	isOpened := map[*policy]bool{}
	for _, u := range w.units {
		p := u.policy
		if u.role == asked && p.engine != nil && !p.results.Failed() && p.engine.Policy().Spec.Admission != nil && !isOpened[p] {
			isOpened[p] = true
			w.openAdmission(p)
		}
	}
}

func (w *Workspace) openAdmission(p *policy) {
	opened, err := admission.Open(p.engine, w.repository.Root)
	hasSamePath := func(u *Unit) bool { return u.isAdmission && u.found.Dir == files.Resolve(opened.Path) }
	if err == nil && slices.ContainsFunc(w.units, hasSamePath) {
		err = problem.Errorf("another policy writes %s too", opened.Path).Fix("give each a file of its own")
	}
	if err != nil {
		w.results.Errorf(report.InvalidConfig, p.engine.Policy().Place("spec.admission"), "%v", err)
		for _, u := range w.units {
			u.isBlocked = u.isBlocked || u.policy == p
		}
		return
	}
	p.admission = opened
	w.listsDecided = true
	path := files.Resolve(opened.Path)
	u := &Unit{found: &repository.Unit{Dir: path, IsApart: true}, name: files.Relative(path), policy: p, engine: p.engine, isAdmission: true}
	u.inputs = []*input{{items: opened.Listed()}}
	if why := w.whyDeployedNowhere(p); why != nil {
		u.unseen.Warnf(report.AdmissionNotApplied, report.InFile(u.name), "%v", why).Incomplete = true
	}
	w.units = append(w.units, u)
}

// warnOfOrphanedAdmissions warns of each file that would go on pinning its old digests for ever.
func (w *Workspace) warnOfOrphanedAdmissions() {
	isNamed := func(path string) bool {
		return slices.ContainsFunc(w.units, func(u *Unit) bool {
			return u.policy.doc != nil && files.Resolve(admission.PathOf(u.policy.doc)) == path
		})
	}
	for _, u := range w.active() {
		for _, r := range u.items() {
			if admission.IsWritten(r) && !isNamed(files.Resolve(r.File)) {
				u.unseen.Warnf(report.OrphanedAdmission, report.InFile(r.File), "no policy writes this admission policy, so its digests never move").
					Fix("delete it, or name it in admission.path")
			}
		}
	}
}

// whyDeployedNowhere says why no cluster of a policy's units has its admission policy, or returns nil.
func (w *Workspace) whyDeployedNowhere(p *policy) (why *problem.Error) {
	var all []gitops.Destination
	for _, u := range w.units {
		if u.policy == p {
			all = append(all, u.found.Destinations(nil)...)
		}
	}
	// Where there are deployers, nobody is likely to apply a folder that none of them leads to.
	deployed := slices.DeleteFunc(slices.Clone(all), func(to gitops.Destination) bool { return to.Deployer == nil })
	if len(deployed) == 0 {
		deployed = all
	}
	for _, to := range deployed {
		if why = w.whyNotAdmitted(p, to); why == nil {
			return nil
		}
	}
	return why
}

// whyNotAdmitted says why a cluster lacks the admission policy once the command is done, or returns nil.
func (w *Workspace) whyNotAdmitted(p *policy, to gitops.Destination) *problem.Error {
	return p.missingIn.Get(serverOf(to), func() *problem.Error {
		// What deploys a new file shows only once that exists. The gate tells then.
		if w.admissionUse == WritesAdmission && (!p.admission.Exists() || w.needsListing(p.admission.Path)) {
			return nil
		}
		return p.admission.WhyNotIn(to)
	})
}

// admissionFor returns what edits the Pods of an input, or nil.
func (w *Workspace) admissionFor(u *Unit, in *input) engine.Admission {
	if u.policy.admission == nil || u.hasOnlyLayers() {
		return nil
	}
	reach := admission.Reach{Policy: u.policy.admission, AsStored: w.admissionUse == ReadsAdmission}
	for _, to := range u.found.Destinations(in.deployment) {
		if reach.Missing == nil {
			reach.Missing = w.whyNotAdmitted(u.policy, to)
		}
	}
	return reach
}

// creditAdmission corrects the outcome for the images that a policy lists, which the run has taken for a build.
func (u *Unit) creditAdmission(out *engine.Outcome) {
	for i, image := range out.Images {
		out.Images[i].Place = u.engine.Policy().Place(image.Resource.Name)
		if image.PinnedBy == engine.ByFunction {
			out.Images[i].PinnedBy = engine.ByAdmission
		}
	}
	for i, result := range out.Results {
		if result.Resource != nil && admission.IsListed(result.Resource) {
			out.Results[i].Place = u.engine.Policy().Place(result.Resource.Name)
		}
	}
}

// deliverAdmissions works out the file of each admission policy, once the other units have theirs.
func (w *Workspace) deliverAdmissions(ctx context.Context, plan Plan) {
	for _, u := range w.active() {
		if !u.isAdmission {
			continue
		}
		run := w.admissionRun(ctx, u, plan)
		file, results := u.policy.admission.Deliver(run)
		kept, ignored := u.judge(results)
		u.results = append(u.results, kept...)
		u.ignored = append(u.ignored, ignored...)
		u.admitted = run.Own
		if file != nil {
			u.generated = []*files.File{file}
		}
		u.isUnlisted = w.admissionUse == WritesAdmission && w.needsListing(u.name)
	}
}

// admissionRun gathers the decisions about all units that share a cluster with those of a policy.
func (w *Workspace) admissionRun(ctx context.Context, of *Unit, plan Plan) admission.Run {
	run := admission.Run{Lock: of.policy.lock.Lock()}
	run.Decide = func(items []*resource.Resource) []engine.Decided {
		return plan.Decide(ctx, w.jobFor(ctx, of, &input{items: items})).Decided
	}
	isShared := map[server]bool{}
	for _, u := range w.units {
		for _, to := range u.found.Destinations(nil) {
			isShared[serverOf(to)] = isShared[serverOf(to)] || u.policy == of.policy
		}
	}
	for _, u := range w.units {
		isOwn := u.policy == of.policy
		isNeighbour := slices.ContainsFunc(u.found.Destinations(nil), func(to gitops.Destination) bool { return isShared[serverOf(to)] })
		if !isOwn && !isNeighbour {
			continue
		}
		run.IsPartial = run.IsPartial || u.role != asked || u.failed() || u.guess != nil
		if u.role != asked || u.failed() {
			continue
		}
		decided := w.decided(ctx, u, plan)
		run.Unrendered = append(run.Unrendered, u.excludedReleases(decided)...)
		if isOwn {
			run.Own = append(run.Own, decided...)
		} else {
			run.Others = append(run.Others, decided...)
		}
	}
	return run
}

// decided returns what the policy has decided for the resources that a unit deploys.
func (w *Workspace) decided(ctx context.Context, u *Unit, plan Plan) []engine.Decided {
	var decided []engine.Decided
	for _, in := range u.inputs {
		switch {
		case in.repeats:
		case plan.OnlyPins && !in.isBuilt() && !u.isAdmission:
			// The run on these files has only moved their pins.
			decided = append(decided, plan.Rerun(ctx, w.jobFor(ctx, u, in)).Decided...)
		default:
			decided = append(decided, in.out.Decided...)
		}
	}
	return decided
}

// excludedReleases returns those of a unit that a marker keeps berth from rendering.
func (u *Unit) excludedReleases(decided []engine.Decided) []*resource.Resource {
	var releases []*resource.Resource
	if release := u.found.Release; release != nil && !u.engine.Policy().Spec.OptIn && u.engine.LeavesOut(release.Origin.Resource) != "" {
		releases = append(releases, release.Origin.Resource)
	}
	for _, d := range decided {
		if d.IsMarkedOff && helmrelease.Is(d.Resource) {
			releases = append(releases, d.Resource)
		}
	}
	return releases
}

// Restarts returns what has to be restarted for some moves to take effect. Call it after Deliver.
func (w *Workspace) Restarts(moves []lockfile.Move) []admission.Restart {
	isMoved := map[string]bool{}
	for _, move := range moves {
		// A new tag changes the workload, which then replaces its Pods by itself.
		if move.Old != "" && move.Old != move.New && move.OldImage == "" {
			isMoved[move.New] = true
		}
	}
	var restarts []admission.Restart
	for _, u := range w.active() {
		restarts = append(restarts, admission.Restarts(u.admitted, isMoved)...)
	}
	return restarts
}
