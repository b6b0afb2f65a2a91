package cli

import (
	"fmt"
	"slices"

	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/files"
	"berth.fn/berth/fn/internal/kustomize"
	"berth.fn/berth/fn/internal/lock"
	"berth.fn/berth/fn/internal/report"
	"berth.fn/berth/fn/internal/resource"
	"berth.fn/berth/fn/internal/yamledit"
)

// build returns what the kustomization in a folder would pass to the policy.
func (c *command) build(dir string) (*files.File, error) {
	options := c.kustomize
	options.Policy, options.Lock = c.policy, c.lockPath
	result, err := kustomize.Build(dir, options)
	if err != nil {
		return nil, err
	}
	c.builds = append(c.builds, result)
	return result.File, nil
}

// runLayer stands in for a berth transformer other than the command's policy,
// such as that of a base.
func (c *command) runLayer(t kustomize.Transformer, items, local []*resource.Resource) ([]*yamledit.Node, error) {
	if c.layered = true; c.onlyLayers() && !c.readOnly {
		// Pinning everything by default is not what this user means.
		return nil, fmt.Errorf("it has no policy of its own, but %s has: run the command on that folder", t.Dir)
	}
	layer := &command{Command: c.Command, offline: c.offline, items: items}
	job := engine.Job{Policy: layer.loadPolicy(t.Config, local)}
	if layer.ok() {
		job.Lock, layer.results = lock.Find(local, job.Policy.Name())
	}
	var out engine.Outcome
	if layer.ok() {
		out = layer.run(job)
	}
	c.results = append(c.results, slices.DeleteFunc(slices.Clone(layer.results), func(r report.Result) bool { return r.Severity == report.Info })...)
	if !layer.ok() {
		return nil, fmt.Errorf("it builds on %s, where %s fails: mend that first", t.Dir, t.Config)
	}
	return out.Items, nil
}

// onlyLayers reports whether the transformers of a kustomization have done all
// there is to do, and the command only looks at the outcome.
func (c *command) onlyLayers() bool { return c.layered && c.policy == nil }

// finishBuilds puts each kustomization's output in place of the policy's.
func (c *command) finishBuilds() {
	for _, build := range c.builds {
		if f, err := build.Finish(); !c.fail(report.InvalidResource, err) {
			c.inputs[slices.Index(c.inputs, build.File)] = f
		}
	}
}

// warnUnlisted says so if kustomize will not hand the lock to berth.
func (c *command) warnUnlisted() {
	if c.ok() && slices.ContainsFunc(c.builds, func(b *kustomize.Result) bool { return b.OmitsLock }) {
		c.results.Warnf(report.NotLocked, inFile(c.lockPath), "the kustomization does not list the lock, so `kustomize build` will not use it: add it to resources")
	}
}
