package postrenderer

import (
	"slices"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/gitops/flux/helmrelease"
	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// delivery is the engine.Delivery of one HelmRelease.
type delivery struct {
	*renders
	// place is the HelmRelease as it came in, for results. at is the same as its author wrote it.
	place   report.Place
	at      *fieldpath.Path
	options patch.Options
	// obstacle, if set, returns why an edit cannot be written at that place.
	obstacle func(patch.Edit) *problem.Error
}

// Deliver implements engine.Delivery.
func (d *delivery) Deliver(rendered []*resource.Resource, wanted []*yamledit.Node) engine.Delivered {
	changes := make([]patch.Change, len(rendered))
	for i, r := range rendered {
		changes[i] = patch.Change{Resource: asPostRendered(r), ID: d.parts[i].id, Edits: patch.Diff(r.Node, wanted[i])}
	}
	var delivered engine.Delivered
	withhold := func(refusals []patch.Refusal) {
		for _, refusal := range refusals {
			c := &changes[refusal.Change]
			c.Edits = slices.DeleteFunc(slices.Clone(c.Edits), func(e patch.Edit) bool { return e == refusal.Edit })
		}
		delivered.Withheld = append(delivered.Withheld, refusals...)
	}
	withhold(d.obstructed(changes))
	// Every cluster runs every patch, so an edit has to be safe in all of them.
	for _, release := range d.releases {
		withhold(screen(release, changes))
	}
	entries, refusals := patch.PostRenderers(d.reached(changes), d.options)
	for i, refusal := range refusals {
		refusals[i].Reason = refusal.Reason.Fix(useValues)
	}
	withhold(refusals)

	for _, entry := range entries {
		delivered.Edits = append(delivered.Edits, record.Edit{At: d.at.Key("spec").Key("postRenderers"), Value: entry})
	}
	for _, c := range changes {
		delivered.Resources = append(delivered.Resources, c.Result())
	}
	return delivered
}

func (d *delivery) obstructed(changes []patch.Change) []patch.Refusal {
	if d.obstacle == nil {
		return nil
	}
	var refusals []patch.Refusal
	for i, c := range changes {
		for _, edit := range c.Edits {
			if reason := d.obstacle(edit); reason != nil {
				refusals = append(refusals, patch.Refusal{Change: i, Edit: edit, Reason: reason})
			}
		}
	}
	return refusals
}

// reached returns the resources that post-renderers get in some cluster. Each keeps its position. The
// idle hooks come last: they never run, but the target of a patch must not match them.
func (d *delivery) reached(changes []patch.Change) []patch.Change {
	reached := slices.Concat(changes, d.idleHooks)
	for i, c := range changes {
		if !slices.ContainsFunc(d.releases, func(release *chart.Release) bool { return release.Reaches(c.Resource) }) {
			reached[i] = patch.Change{Resource: &resource.Resource{}}
		}
	}
	return reached
}

// asPostRendered returns a resource as a post-renderer gets it. Helm has not given it the namespace of
// the release yet, so a target must not ask for that.
func asPostRendered(rendered *resource.Resource) *resource.Resource {
	r := *rendered
	r.Namespace = resource.New(r.Node).Namespace
	r.Former.Namespaces = []string{rendered.Namespace} // The policy's selectors still match that.
	return &r
}

// Warnings implements engine.Delivery.
func (d *delivery) Warnings() report.Results {
	results := d.partlySeen()
	for _, unseen := range d.unseen {
		place := d.place
		place.Field = unseen.Field
		results.Warnf(unseen.Cause, place, "%v", unseen.Problem)
	}
	for _, p := range d.parts {
		if deploysMore(p.Resource) && !p.isOfOtherBuild {
			results.Warnf(report.NestedDeployer, d.place, "%v", chart.NotFollowed(p.Resource).Problem)
		}
	}
	var floats []*problem.Error
	for _, release := range d.releases {
		floats = append(floats, release.Floats...)
	}
	return append(results, chart.WarnOfFloats(d.place, floats)...)
}

// Replay implements engine.Delivery.
func (d *delivery) Replay(rendered *resource.Resource) *yamledit.Node {
	return patch.ReplayPostRenderers(d.options.Stored, patch.Change{Resource: asPostRendered(rendered)})
}

// Audit implements engine.Delivery.
func (d *delivery) Audit(edited *yamledit.Node, deployed []*resource.Resource) *engine.Loss {
	var instead []*yamledit.Node
	for _, r := range deployed {
		if !helmrelease.Is(r) || !rendersAlike(r.Node, edited) {
			continue
		}
		if yamledit.Equal(postRenderersOf(r.Node), postRenderersOf(edited)) {
			return nil
		}
		if r.ID() == d.place.Resource.ID() {
			instead = added(d.at.Node, r.Node)
		}
	}
	replay := func(rendered *resource.Resource) *yamledit.Node {
		return patch.ReplayPostRenderers(instead, patch.Change{Resource: asPostRendered(rendered)})
	}
	return &engine.Loss{Field: "spec.postRenderers", What: "the post-renderer, version and values", Replay: replay}
}

// rendersAlike compares two HelmReleases up to their post-renderers. It leaves their references aside,
// since kustomize gives those their final names last.
func rendersAlike(a, b *yamledit.Node) bool {
	return yamledit.Equal(valuesOf(a), valuesOf(b)) && yamledit.Equal(versionOf(a), versionOf(b))
}

func valuesOf(release *yamledit.Node) *yamledit.Node { return release.Get("spec").Get("values") }

func postRenderersOf(release *yamledit.Node) *yamledit.Node {
	return release.Get("spec").Get("postRenderers")
}

func versionOf(release *yamledit.Node) *yamledit.Node {
	return release.Get("spec").Get("chart").Get("spec").Get("version")
}
