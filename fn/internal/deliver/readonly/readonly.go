// Package readonly is for a release in which berth can store no edit, such as a chart that Argo CD
// renders. Its images are locked and judged like any others, and its edits are withheld unless an
// admission policy takes them.
package readonly

import (
	"context"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/argocd"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Release is the engine.ReleaseKind for a run whose only item is the object of one release.
type Release struct {
	*gitops.Release
	Renderer chart.Renderer
	// Kustomize says how to build a folder of another repository.
	Kustomize kustomize.Options
	// IsDeployer recognises a deployer's object. Followed are those that the search for units has found
	// in the release.
	IsDeployer func(*resource.Resource) bool
	Followed   []*resource.Resource
}

// Recognises implements engine.ReleaseKind.
func (r Release) Recognises(item *resource.Resource) bool { return item.Node == r.Origin.Resource.Node }

// Setting implements engine.ReleaseKind. No edit is ever listed under it.
func (Release) Setting() config.Setting { return config.PostRenderers }

// HoldsResources implements engine.ReleaseKind.
func (Release) HoldsResources() bool { return false }

// Resources returns all that the release stands for.
func (r Release) Resources(ctx context.Context, request engine.RenderRequest) ([]*resource.Resource, *chart.Error) {
	return r.Release.Render(ctx, r.newTools(request))
}

// Render implements engine.ReleaseKind.
func (r Release) Render(ctx context.Context, request engine.RenderRequest) engine.Rendering {
	tools := r.newTools(request)
	resources, err := r.Release.Render(ctx, tools)
	if err != nil {
		return engine.Rendering{Failure: (*engine.Failure)(err.At(r.Origin.Field))}
	}
	isFollowed := map[string]bool{}
	for _, object := range r.Followed {
		isFollowed[object.Node.JSON()] = argocd.Is(object)
	}
	rendering := engine.Rendering{Archives: tools.archives, IsReadOnly: true}
	for _, rendered := range resources {
		if r.IsDeployer(rendered) && isFollowed[rendered.Node.JSON()] {
			continue // It has units of its own.
		}
		if r.IsDeployer(rendered) {
			tools.NotSeen(chart.NotFollowed(rendered))
		}
		rendered.Release = request.Authored
		rendering.Resources = append(rendering.Resources, engine.Rendered{Resource: rendered})
	}
	rendering.Delivery = delivery{warnings: tools.warnings(report.Place{Resource: request.Current, Field: r.Origin.Field})}
	return rendering
}

// delivery is the engine.Delivery that withholds every edit.
type delivery struct{ warnings report.Results }

var errNoWayIn = problem.Errorf("Argo CD deploys it from a chart or another repository").
	Fix("set admission.path in the policy, and berth has the cluster edit the Pods")

// Deliver implements engine.Delivery.
func (delivery) Deliver(rendered []*resource.Resource, wanted []*yamledit.Node) engine.Delivered {
	var delivered engine.Delivered
	for i, r := range rendered {
		for _, edit := range slices.DeleteFunc(patch.Diff(r.Node, wanted[i]), statesDefault) {
			delivered.Withheld = append(delivered.Withheld, patch.Refusal{Change: i, Edit: edit, Reason: errNoWayIn})
		}
		delivered.Resources = append(delivered.Resources, r.Node)
	}
	return delivered
}

// statesDefault reports whether an edit gives a container the pull policy that Kubernetes gives it anyway.
func statesDefault(edit patch.Edit) bool {
	image := edit.At.Parent().Node.Get("image")
	if edit.At.Field() != "imagePullPolicy" || !gitops.IsZero(edit.At.Node) || !image.IsString() {
		return false
	}
	return edit.Value.Text() == imageref.Split(image.Text()).DefaultPullPolicy()
}

// Warnings implements engine.Delivery.
func (d delivery) Warnings() report.Results { return d.warnings }

// Replay implements engine.Delivery.
func (delivery) Replay(rendered *resource.Resource) *yamledit.Node { return rendered.Node }

// Audit implements engine.Delivery.
func (delivery) Audit(*yamledit.Node, []*resource.Resource) *engine.Loss { return nil }
