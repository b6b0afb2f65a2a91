package postrenderer

// Several clusters may deploy one release, each with its own values, variables or version of the chart.
// They all run the same post-renderers. So this file renders the release for each of them, and the
// engine gets the resources of all.

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/deliver"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/gitops/flux/helmrelease"
	"berth.fn/berth/fn/internal/gitops/fluxoperator"
	"berth.fn/berth/fn/internal/parallel"
	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// instance is a release as one cluster has it.
type instance struct {
	release *resource.Resource
	// items are the resources of its build.
	items  fluxoperator.Items
	around helmrelease.Surroundings
	// isOfOtherBuild says that another run reports on it.
	isOfOtherBuild bool
}

// renders is what came of rendering the instances of one HelmRelease.
type renders struct {
	// releases are the instances that were rendered, and parts their resources.
	releases []*chart.Release
	parts    []part
	// idleHooks are those of all releases.
	idleHooks []patch.Change
	// unseen says why the others were not rendered.
	unseen []*chart.Error

	secrets    *resource.Secrets
	valuesFrom []string
	archives   []lock.Chart
}

// part is a resource of a chart. It stands for all instances of a build that render it alike.
type part struct {
	*resource.Resource
	// id is the same for the versions of one resource in different instances.
	id                  string
	isOfOtherBuild      bool
	mayHaveMoreSettings bool
}

// render renders each instance. layers are the post-renderers of other policies, and stored those of
// this one. An instance that berth cannot see keeps no other from its edits.
func render(ctx context.Context, renderer chart.Renderer, request engine.RenderRequest, instances []instance, layers, stored []*yamledit.Node) (*renders, *chart.Error) {
	template := deliver.ChartRequest(request)
	attempts := make([]attempt, len(instances))
	parallel.Times(len(instances), func(i int) { attempts[i] = instances[i].render(ctx, renderer, template, layers) })

	r := &renders{}
	for i, a := range attempts {
		if a.release != nil {
			r.secrets = r.secrets.Plus(a.release.Secrets)
		}
		if a.err == nil {
			r.add(instances[i], a.release, a.rendered)
		}
	}
	var firstUnseen *chart.Error
	for i, a := range attempts {
		err := a.err
		if err == nil {
			continue
		}
		if r.releases != nil {
			err = &chart.Error{Cause: err.Cause, Field: err.Field, Problem: problem.Errorf("%v, %v", instances[i].describe(), err.Problem)}
		}
		if err.Reason != report.ImplicitImage {
			return r, err
		}
		firstUnseen = cmp.Or(firstUnseen, err)
		isRepeat := slices.ContainsFunc(r.unseen, func(other *chart.Error) bool { return other.Problem.Cause == err.Problem.Cause })
		if !instances[i].isOfOtherBuild && !isRepeat {
			r.unseen = append(r.unseen, err)
		}
	}
	// New post-renderers would lack what the stored ones do for an instance that berth saw earlier.
	if firstUnseen != nil && (r.releases == nil || patch.EditsOthers(stored, r.resources())) {
		return r, firstUnseen
	}
	return r, r.refuseLoss(stored)
}

// attempt is what came of rendering one instance. release is nil if it could not even be read.
type attempt struct {
	release  *chart.Release
	rendered *chart.Rendered
	err      *chart.Error
}

// render renders the instance. The renderer runs Helm only once for those that are alike.
func (in instance) render(ctx context.Context, renderer chart.Renderer, request chart.Request, layers []*yamledit.Node) attempt {
	if renderer == nil {
		return attempt{err: errNotHere}
	}
	release, err := helmrelease.Read(in.release, layers, in.around)
	if err != nil {
		return attempt{err: err}
	}
	request.Release = release
	rendered, err := renderer.Render(ctx, request)
	return attempt{release: release, rendered: rendered, err: err}
}

// describe tells the instance from the others of its release.
func (in instance) describe() *problem.Error {
	destination := in.around.Destination
	switch {
	case in.release.Release != nil:
		return problem.Errorf("for %s", in.release)
	case destination != nil && destination.Deployer != nil:
		return problem.Errorf("where the %s in %s deploys it", destination.Deployer, destination.Deployer.File)
	default:
		return problem.Errorf("in one of the clusters that deploy it")
	}
}

// add takes in an instance that was rendered.
func (r *renders) add(in instance, release *chart.Release, rendered *chart.Rendered) {
	release.Floats = append(release.Floats, rendered.Floats...)
	release.Unseen = append(release.Unseen, rendered.Unseen...)
	r.releases = append(r.releases, release)
	r.valuesFrom = append(r.valuesFrom, release.ValuesFrom...)
	for _, archive := range rendered.Archives {
		if !slices.Contains(r.archives, archive) {
			r.archives = append(r.archives, archive)
		}
	}

	ids := identifier{}
	for _, shared := range rendered.Resources {
		own := *shared // The renderer may hand the same resources to other releases.
		own.Release = in.release
		if own.Namespace == "" {
			own.Namespace = release.Namespace
		}
		next := part{Resource: &own, id: ids.next(shared), isOfOtherBuild: in.isOfOtherBuild, mayHaveMoreSettings: release.MayHaveMoreSettings(shared)}
		if !slices.ContainsFunc(r.parts, next.isAlike) {
			r.parts = append(r.parts, next)
		}
	}
	for _, hook := range release.Hazards.IdleHooks {
		if release.Reaches(hook) {
			r.idleHooks = append(r.idleHooks, patch.Change{Resource: hook, ID: ids.next(hook), Unprinted: true})
		}
	}
}

// isAlike reports whether the policy must treat two parts in the same way. It may select by their release.
func (p part) isAlike(other part) bool {
	return p.id == other.id && p.Namespace == other.Namespace && p.isOfOtherBuild == other.isOfOtherBuild &&
		p.mayHaveMoreSettings == other.mayHaveMoreSettings &&
		yamledit.Equal(p.Node, other.Node) && yamledit.Equal(p.Release.Node.Get("metadata"), other.Release.Node.Get("metadata"))
}

// identifier gives the resources of one instance their IDs. An ID leaves the namespace out, since that
// of the release may differ between clusters. It has a number instead, which tells namesakes apart.
type identifier map[string]int

func (namesakes identifier) next(r *resource.Resource) string {
	name := fmt.Sprintln(r.Group, r.Kind, r.Name)
	namesakes[name]++
	return fmt.Sprint(name, namesakes[name])
}

func (r *renders) resources() []*resource.Resource {
	resources := make([]*resource.Resource, len(r.parts))
	for i, p := range r.parts {
		resources[i] = p.Resource
	}
	return resources
}

// options returns those for the post-renderers that take the place of the stored ones.
func (r *renders) options(policy *config.Spec, stored []*yamledit.Node) patch.Options {
	return patch.Options{Policy: policy, Stored: stored, KeepsPins: r.hidesStored() != nil}
}

// addTo adds the resources, and all else that the engine needs to know of them, to a rendering.
func (r *renders) addTo(rendering *engine.Rendering) {
	for _, p := range r.parts {
		rendering.Resources = append(rendering.Resources, engine.Rendered{Resource: p.Resource, IsOfOtherBuild: p.isOfOtherBuild, MayHaveMoreSettings: p.mayHaveMoreSettings})
	}
	rendering.ValuesFrom = append(rendering.ValuesFrom, r.valuesFrom...)
	rendering.Archives = append(rendering.Archives, r.archives...)
}

// asFailure converts between two types that have the same fields. nil stays nil.
func asFailure(err *chart.Error) *engine.Failure { return (*engine.Failure)(err) }
