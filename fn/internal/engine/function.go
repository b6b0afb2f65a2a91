package engine

import (
	"context"
	"slices"

	"berth.fn/berth/fn/internal/lock"
	"berth.fn/berth/fn/internal/report"
	"berth.fn/berth/fn/internal/resource"
	"berth.fn/berth/fn/internal/yamledit"
)

// Function is berth as a KRM function: it runs a ResourceList's functionConfig
// on its items, with the lock among them. functionConfig may be nil.
func Function(ctx context.Context, functionConfig *yamledit.Node, nodes []*yamledit.Node) ([]*yamledit.Node, report.Results) {
	items := make([]*resource.Resource, len(nodes))
	eachIndex(len(nodes), func(i int) { items[i] = resource.New(nodes[i]) })
	policy, results := Load(resource.New(functionConfig), items)
	if results != nil {
		return nodes, results
	}
	found, results := lock.Find(items, policy.Name())
	if results != nil {
		return nodes, results
	}
	job := Job{Policy: policy, Items: items, Lock: found, CanSaveLock: found.HasFile()}
	out := Run(ctx, job)
	if job.CanSaveLock {
		out.Items[slices.Index(items, found.Resource)] = found.Node()
	}
	return out.Items, out.Results
}
