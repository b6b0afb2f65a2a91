package workspace

// No run takes an edit away unless the policy or the manifests ask for that. Wherever berth leaves
// out an edit that the policy wants, it warns, and such a warning is called an obstacle here. So an
// edit is lost if the stored files have it, the new ones lack it, and an obstacle is about its place.

import (
	"slices"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/deliver"
	"berth.fn/berth/fn/internal/deliver/generated"
	"berth.fn/berth/fn/internal/deliver/postrenderer"
	"berth.fn/berth/fn/internal/gitops/flux/helmrelease"
	"berth.fn/berth/fn/internal/gitops/fluxoperator"
	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const wouldBeLost = "a stored edit would be lost, so the files stay as they are"

// refuseLostEdits fails a unit whose new files would lose an edit. deployed has the resources of
// each of its builds, and withheld are the warnings from delivering it.
func (u *Unit) refuseLostEdits(deployed [][]*resource.Resource, withheld report.Results) {
	type place struct{ resource, field string }
	reported := map[place]bool{}
	for _, in := range u.inputs {
		obstacles := u.obstaclesAmong(slices.Concat(in.out.Results, in.out.Ignored, withheld))
		var byID map[string][]versions
		if !in.isBuilt() {
			byID = versionsInPlace(in, obstacles)
		} else if u.changesGeneratedFile() && len(deployed) > 0 {
			byID = versionsOfBuild(in, deployed[0], obstacles)
			deployed = deployed[1:]
		}

		for _, obstacle := range obstacles {
			at := place{resource: obstacle.Resource.ID(), field: obstacle.Field}
			losesEdit := func(v versions) bool { return v.losesEditTo(obstacle, in.out.Images) }
			if !reported[at] && slices.ContainsFunc(byID[at.resource], losesEdit) {
				reported[at] = true
				u.reportLostEdit(obstacle)
			}
		}
	}
}

func (u *Unit) reportLostEdit(obstacle report.Result) {
	const giveUp = "run once with a policy that drops that edit (pin: false)"
	// The obstacle's texts have had the values of Secrets hidden already.
	u.results.Errorf(report.LostEdit, obstacle.Place, wouldBeLost+": %s", problem.Words(obstacle.Cause)).
		Fix("%s", problem.Words(joinRemedies(obstacle.Remedy, "; or ", giveUp)))
}

// obstacleReasons are those of the warnings that say why an edit is left out.
var obstacleReasons = []report.Reason{
	report.Unsupported, report.NotFound, report.Unauthorized, report.RateLimited, report.Unreachable, report.InvalidResponse, report.NotLocked,
}

// obstaclesAmong returns the warnings about edits that the policy wants and does not get.
func (u *Unit) obstaclesAmong(results report.Results) report.Results {
	var obstacles report.Results
	for _, r := range results {
		if r.Severity != report.Warning || r.Resource == nil || r.Harmful {
			continue
		}
		// A release is also reported where the policy does not ask for its chart, and nothing is left out then.
		isRelease := helmrelease.Is(r.Resource) || (fluxoperator.Is(r.Resource) && r.Unrendered)
		isUnseenChart := r.Reason == report.ImplicitImage && isRelease && u.engine.Policy().Spec.Charts.Render
		if isUnseenChart || slices.Contains(obstacleReasons, r.Reason) {
			obstacles = append(obstacles, r)
		}
	}
	return obstacles
}

// refuseLostDeployments fails a unit whose generated file pins an image that is set only by a
// deployer which berth does not follow. The new file is made without that deployer, and would lack the pin.
func (w *Workspace) refuseLostDeployments(u *Unit) {
	if !u.changesGeneratedFile() {
		return
	}
	isSeen := map[string]bool{}
	for _, in := range u.inputs {
		for _, image := range in.out.Images {
			isSeen[image.Authored] = true
		}
	}
	for _, deployment := range u.found.Unfollowed {
		options := w.kustomizeOptions()
		options.Deployment = deployment
		build, err := kustomize.Build(u.name, options)
		if err != nil {
			continue // The deployer is probably for another repository.
		}
		for _, stored := range generated.Stored(build) {
			u.refuseUnseenPins(build, stored, isSeen)
		}
	}
}

// refuseUnseenPins fails a unit for each image of a build that its generated file edits, and that
// is not among the images which this run has seen.
func (u *Unit) refuseUnseenPins(build *kustomize.Result, stored generated.Replay, isSeen map[string]bool) {
	for i, r := range build.File.Resources {
		for _, edit := range patch.Diff(r.Node, stored(i)) {
			image := edit.At.Node.Text()
			if edit.At.Field() != "image" || isSeen[image] {
				continue
			}
			at := report.Place{Resource: r, Field: edit.At.String()}
			u.results.Errorf(report.LostEdit, at, wouldBeLost+": only %s sets %q, and berth does not follow it", build.Deployment(), image).
				Fix("check its source and spec.repository.urls; or give all stored edits up with `berth revert -R -w %s`, which also changes Jobs", u.name)
		}
	}
}

// hiddenDeployment says why any unit may be deployed in a way that berth has not built, or returns nil.
// A warning that the policy excuses does not count, since no bump could ever be compiled then.
func (w *Workspace) hiddenDeployment() *problem.Error {
	for _, u := range w.units {
		results := u.allResults(false)
		if i := slices.IndexFunc(results, report.Result.HidesDeployment); i >= 0 {
			return problem.Errorf("berth cannot see all that %s deploys", results[i].Shown().Resource).
				Fix("follow the message about that, or excuse it in the policy and accept the loss")
		}
	}
	return nil
}

// refuseGuessedPostRenderers fails a unit that is a guess, if the post-renderers in its files would change.
// They may be for the values of a cluster that this run has missed. A generated file has its own check.
func (u *Unit) refuseGuessedPostRenderers() {
	if u.guess == nil {
		return
	}
	for _, f := range u.looseFiles() {
		current := f.Current()
		for i, r := range f.Resources {
			if !helmrelease.Is(r) {
				continue
			}
			undone, _ := record.Undo(r.Node) // The run has failed already if the record cannot be read.
			stored := postrenderer.Added(undone.Authored, r.Node)
			next := postrenderer.Added(undone.Authored, current[i].Node)
			if len(stored) > 0 && !slices.EqualFunc(stored, next, yamledit.Equal) {
				u.results.Errorf(report.LostEdit, report.Place{Resource: r}, "%v", deliver.MayBeLost(u.guess))
			}
		}
	}
}
