package postrenderer

// flux-operator makes objects of a ResourceSet or a FluxInstance, which is thus a release too. A
// HelmRelease in spec.resources is one template with an instance for each input, and gets its
// post-renderers as any other. What no patch reaches is listed, and its edits are withheld.

import (
	"cmp"
	"context"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/flux"
	"berth.fn/berth/fn/internal/gitops/flux/helmrelease"
	"berth.fn/berth/fn/internal/gitops/flux/postbuild"
	"berth.fn/berth/fn/internal/gitops/fluxoperator"
	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Kinds returns the kinds of release that Flux has: the HelmRelease, and flux-operator's.
func (h HelmReleases) Kinds() []engine.ReleaseKind {
	return []engine.ReleaseKind{h, operatorKind{releases: h}}
}

// operatorKind is the engine.ReleaseKind of the ResourceSet and the FluxInstance.
type operatorKind struct{ releases HelmReleases }

// Recognises implements engine.ReleaseKind.
func (operatorKind) Recognises(r *resource.Resource) bool { return fluxoperator.Is(r) }

// Setting implements engine.ReleaseKind.
func (operatorKind) Setting() config.Setting { return config.PostRenderers }

// HoldsResources implements engine.ReleaseKind.
func (operatorKind) HoldsResources() bool { return true }

// expanded is what the operator makes of one object in all clusters.
type expanded struct {
	request   engine.RenderRequest
	templates []*fieldpath.Path
	// releases has the HelmReleases to render, at the position of their template.
	releases [][]instance
	// others are the remaining objects of this build. isListed holds the JSON of each.
	others   []fluxoperator.Made
	isListed map[string]bool
	// gaps are those of this build, and firstGap is the first in any that may hide a HelmRelease.
	gaps     []fluxoperator.Gap
	firstGap *fluxoperator.Gap

	rendering engine.Rendering
}

// Render implements engine.ReleaseKind.
func (k operatorKind) Render(ctx context.Context, request engine.RenderRequest) engine.Rendering {
	templates := fluxoperator.Templates(request.Authored)
	e := &expanded{request: request, templates: templates, releases: make([][]instance, len(templates)), isListed: map[string]bool{}}
	for _, in := range k.releases.instances(request) {
		e.add(in)
	}

	d := &operatorDelivery{current: request.Current, gaps: e.gaps}
	for i, template := range templates {
		if template.Node.Kind() != yamledit.Mapping || helmrelease.Is(resource.New(template.Node)) {
			e.replace(i)
		}
		if err := e.renderTemplate(ctx, k.releases.Renderer, i, d); err != nil && e.rendering.Failure == nil {
			e.rendering.Failure = asFailure(err)
		}
	}
	for _, made := range e.others {
		own := *made.Resource
		own.Release = request.Authored
		from := []*fieldpath.Path{templates[made.Template], fieldpath.Root(request.Authored.Node).Key("spec").Key("inputs")}
		e.rendering.Resources = append(e.rendering.Resources, engine.Rendered{Resource: &own, MadeFrom: from})
	}
	d.current = d.current.WithSecrets(e.rendering.Secrets)
	e.rendering.Delivery = d
	return e.rendering
}

var errNothingFills = problem.Errorf("berth knows of no Flux Kustomization that fills it in").
	Fix("write the value out, or run berth with -R on a repository that has that Kustomization")

// add expands the object as one cluster has it.
func (e *expanded) add(in instance) {
	object := *in.release
	object.Unfilled = errNothingFills
	applied := &object
	var finder fluxoperator.Finder = in.items
	destination := in.around.Destination
	if destination != nil {
		finder = destination
	}
	if destination != nil && destination.Deployer != nil {
		applied = postbuild.Of(destination.Deployer, destination).Apply(in.release)
	}
	e.rendering.Secrets = e.rendering.Secrets.Plus(applied.Secrets)

	expansion := fluxoperator.Expand(applied, finder)
	for _, gap := range expansion.Gaps {
		e.firstGap = cmp.Or(e.firstGap, &gap)
		e.report(gap, in)
	}
	if destination == nil {
		in.around.Items = slices.Concat(expansion.Resources(), in.items).Named
	} else {
		// The variables are filled in by now. The cluster has the other items as they are applied.
		in.around.Items = expansion.Resources().Named
		in.around.Destination = &gitops.Destination{Cluster: destination.Cluster, Deployer: applied}
	}
	// A template is known by its position. If a patch gives another build more of them, its run arrives
	// at other edits, and those are withheld.
	if len(fluxoperator.Templates(applied)) == len(e.templates) {
		for _, made := range expansion.Objects {
			e.addObject(made, in)
		}
	} else {
		why := problem.Errorf("a postBuild variable adds or removes a template").Fix("write the templates out")
		e.report(fluxoperator.Gap{Cause: report.BrokenTemplate, Field: "spec", Problem: why}, in)
	}
}

func (e *expanded) addObject(made fluxoperator.Made, in instance) {
	enabled, _ := made.Marker(resource.EnabledMarker)
	isRelease := helmrelease.Is(made.Resource) && enabled != "false"
	field := e.templates[made.Template].String()
	switch {
	case isRelease && !e.request.Policy.Charts.Render:
		e.report(fluxoperator.Gap{Cause: report.ChartNotRendered, Field: field, Problem: errNotAsked}, in)
	case isRelease:
		made.Release = in.release
		in.release = made.Resource
		e.releases[made.Template] = append(e.releases[made.Template], in)
	case fluxoperator.Is(made.Resource):
		e.report(fluxoperator.Gap{Cause: report.NestedDeployer, Field: field, Problem: chart.NotFollowed(made.Resource).Problem}, in)
	case flux.IsKustomization(made.Resource) && in.around.Destination != nil:
		e.replace(made.Template) // The search for units follows it, or reports it.
	case !in.isOfOtherBuild && !e.isListed[made.Node.JSON()]:
		e.isListed[made.Node.JSON()] = true
		e.others = append(e.others, made)
	}
}

var errNotAsked = problem.Errorf("its chart is rendered in the cluster, where berth cannot pin the images").
	Fix("set charts.render: true in the policy")

// report notes a gap of this build, unless another cluster has it too.
func (e *expanded) report(gap fluxoperator.Gap, in instance) {
	isAlike := func(other fluxoperator.Gap) bool {
		return other.Field == gap.Field && other.Problem.Cause == gap.Problem.Cause
	}
	if !in.isOfOtherBuild && !slices.ContainsFunc(e.gaps, isAlike) {
		e.gaps = append(e.gaps, gap)
	}
}

// replace keeps the engine from reporting what it cannot see in a template as that is written.
func (e *expanded) replace(template int) {
	if !slices.Contains(e.rendering.Replaces, e.templates[template]) {
		e.rendering.Replaces = append(e.rendering.Replaces, e.templates[template])
	}
}

// renderTemplate renders the HelmReleases of one template, and gives them a delivery. It returns an
// error if one fails, or if post-renderers are stored for one that berth no longer sees.
func (e *expanded) renderTemplate(ctx context.Context, renderer chart.Renderer, i int, d *operatorDelivery) *chart.Error {
	request, template := e.request, e.templates[i]
	stored := slices.Concat(postRenderersIn(editsWithin(request.Earlier, template)), addedTo(i, request.Current, request.Stored))
	layers := postRenderersIn(editsWithin(request.Before, template))
	rendered, err := render(ctx, renderer, request, e.releases[i], layers, stored)
	e.rendering.Secrets = e.rendering.Secrets.Plus(rendered.secrets)

	if err != nil && (stored != nil || err.Reason != report.ImplicitImage) {
		return err.At(fieldIn(template, err.Field))
	}
	if e.firstGap != nil && request.Policy.Charts.Render && patch.EditsOthers(stored, rendered.resources()) {
		return (*chart.Error)(e.firstGap)
	}
	for _, unseen := range rendered.unseen {
		d.gaps = append(d.gaps, fluxoperator.Gap(*unseen.At(fieldIn(template, unseen.Field))))
	}
	rendered.unseen = nil
	if rendered.releases == nil {
		return nil
	}

	rendered.addTo(&e.rendering)
	d.charts = append(d.charts, templateDelivery{template: i, delivery: &delivery{
		renders:  rendered,
		place:    report.Place{Resource: request.Current.WithSecrets(rendered.secrets), Field: template.String()},
		at:       template,
		options:  rendered.options(request.Policy, stored),
		obstacle: obstacleIn(template),
	}})
	return nil
}

// fieldIn returns the path of a field of the object that a template gives.
func fieldIn(template *fieldpath.Path, field string) string {
	if field == "" || template.Node.IsString() {
		return template.String()
	}
	return template.String() + "." + field
}

func editsWithin(edits []record.Edit, template *fieldpath.Path) []record.Edit {
	return slices.DeleteFunc(slices.Clone(edits), func(e record.Edit) bool { return !e.At.IsWithin(template) })
}

// addedTo returns the post-renderers that one template has in another version of an object, which may be nil.
func addedTo(template int, before *resource.Resource, after *yamledit.Node) []*yamledit.Node {
	return added(templateOf(before, template), templateOf(before.As(after), template))
}

func templateOf(object *resource.Resource, template int) *yamledit.Node {
	if templates := fluxoperator.Templates(object); template < len(templates) {
		return templates[template].Node
	}
	return nil
}
