// Package function is berth as a KRM function: the policy, the lock and the
// resources all come in one ResourceList.
package function

import (
	"context"
	"slices"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/engine"
	"berth.fn/berth/fn/internal/oci"
	"berth.fn/berth/fn/internal/source/helm"
	"berth.fn/berth/fn/internal/source/repository"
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
	job := e.NewJob(items)
	if job.Lock, results = lock.Find(items, client.Policy.Name()); results != nil {
		return nodes, results
	}
	job.CanSaveLock = job.Lock.HasFile()
	if spec := &client.Policy.Spec; spec.Charts.Render {
		job.Charts = helm.NewClient().Renderer(spec, repository.Root("."))
	}
	out := e.Run(ctx, job)
	if job.CanSaveLock {
		out.Items[slices.Index(items, job.Lock.Resource)] = job.Lock.With(out.LockChanges).Node()
	}
	for i, item := range out.Items {
		if item != nodes[i] {
			out.Items[i] = resource.ConfineHostAnnotations(item)
		}
	}
	return out.Items, e.Conclude(out)
}
