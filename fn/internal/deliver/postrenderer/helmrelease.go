// Package postrenderer delivers the edits of a chart's resources as the last post-renderers of its
// Flux HelmRelease. HelmReleases plugs that into the engine.
package postrenderer

import (
	"context"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/flux/helmrelease"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// HelmReleases is the engine.ReleaseKind of Flux's HelmRelease.
type HelmReleases struct {
	// Renderer may be nil. Each release is then reported, and keeps its post-renderers.
	Renderer chart.Renderer
	Deployments
	// Checkout takes the place of a cluster's, if there is none.
	Checkout func() gitops.Checkout
}

// Recognises implements engine.ReleaseKind.
func (HelmReleases) Recognises(r *resource.Resource) bool { return helmrelease.Is(r) }

// Setting implements engine.ReleaseKind.
func (HelmReleases) Setting() config.Setting { return config.PostRenderers }

// HoldsResources implements engine.ReleaseKind.
func (HelmReleases) HoldsResources() bool { return false }

var errNotHere = chart.Errorf(report.NoChartRenderer, "its chart is not rendered here").
	Fix("run `berth compile` or `berth render` on it before it is applied, then excuse it in the policy's ignore")

// Render implements engine.ReleaseKind.
func (h HelmReleases) Render(ctx context.Context, request engine.RenderRequest) engine.Rendering {
	// The stored post-renderers are in the release's own file, or else a generated file adds them.
	stored := append(postRenderersIn(request.Earlier), added(request.Current.Node, request.Stored)...)
	rendered, err := render(ctx, h.Renderer, request, h.instances(request), postRenderersIn(request.Before), stored)
	rendering := engine.Rendering{Secrets: rendered.secrets, Failure: asFailure(err)}
	if err != nil {
		return rendering
	}
	rendered.addTo(&rendering)
	rendering.Delivery = &delivery{
		renders: rendered,
		place:   report.Place{Resource: request.Current.WithSecrets(rendered.secrets)},
		at:      fieldpath.Root(request.Authored.Node),
		options: rendered.options(request.Policy, stored),
	}
	return rendering
}
