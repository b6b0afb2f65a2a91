// Package function is berth as a KRM function: the policy, the lock and the
// resources all come in one ResourceList.
package function

import (
	"context"
	"slices"
	"sync"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/deliver/postrenderer"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/oci"
	"berth.fn/berth/fn/internal/render/helm"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Run runs a ResourceList's functionConfig, which may be nil, on its items.
func Run(ctx context.Context, functionConfig *yamledit.Node, nodes []*yamledit.Node) ([]*yamledit.Node, report.Results) {
	items := make([]*resource.Resource, len(nodes))
	for i, n := range nodes {
		items[i] = resource.New(n)
	}
	var pool oci.Pool
	defer pool.Close()
	client, results := pool.Load(resource.New(functionConfig), items)
	if results != nil {
		return nodes, results
	}
	e := engine.New(client.Policy, client, client)
	locked, results := lock.Find(items, client.Policy.Name())
	if results != nil {
		return nodes, results
	}
	spec := &client.Policy.Spec
	var releases postrenderer.HelmReleases
	if spec.Charts.Render {
		root := repository.Root(".")
		releases.Renderer = helm.NewClient(&pool).Renderer(spec, root)
		releases.Checkout = sync.OnceValue(func() gitops.Checkout { return repository.CheckoutOf(root, spec.Repository) })
	}
	input := engine.Input{Items: items, Releases: releases.Kinds()}
	// The host writes the lock back only if it came from a file.
	sources := engine.Sources{Lock: locked, CanSaveLock: locked.HasFile(), Offline: spec.Offline}
	out := Transform(ctx, e, input, sources)
	if sources.CanSaveLock {
		out.Items[slices.Index(items, locked.Resource)] = locked.With(out.LockChanges).Node()
	}
	for i, item := range out.Items {
		if item != nodes[i] {
			out.Items[i] = resource.ConfineHostAnnotations(item)
		}
	}
	if !out.Results.Failed() {
		out.Results = append(out.Results, nextSteps(client.Policy, items, out, locked != nil)...)
	}
	return out.Items, e.Conclude(out)
}
