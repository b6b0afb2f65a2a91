package cli

import (
	"slices"

	"berth.fn/berth/fn/internal/config"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/files"
	"berth.fn/berth/fn/internal/lock"
	"berth.fn/berth/fn/internal/report"
	"berth.fn/berth/fn/internal/resource"
)

// prepare reads the manifests, the policy and the lock, and returns a job for
// them in the given mode. With create, a lock that does not exist is empty.
// The job is of no use unless c.ok().
func (c *command) prepare(mode config.Mode, create bool) (job engine.Job) {
	if c.locate(); !c.ok() {
		return job
	}
	c.kustomize.Run = c.runLayer
	c.readInputs()
	if job.Policy = c.choosePolicy(); !c.ok() {
		return job
	}
	job.Policy.Spec.Mode = mode
	if !c.onlyLayers() {
		job.Lock = c.openLock(job.Policy, create)
	}
	return job
}

func isPolicy(r *resource.Resource) bool { return r.Group == resource.Group && !lock.Is(r) }

func (c *command) choosePolicy() *engine.Policy {
	items := slices.Clone(c.items)
	for _, build := range c.builds {
		items = append(items, build.Local...)
	}
	policy := c.loadPolicy(c.policy, items)
	switch i := slices.IndexFunc(c.items, isPolicy); {
	case c.policy != nil:
	case c.onlyLayers():
		policy.Spec.Images, policy.Metadata.Name = nil, ""
	case i >= 0:
		c.results.Errorf(report.InvalidConfig, report.Place{Resource: c.items[i]},
			"this policy is among the manifests, but there is no %s: name the policy's file with -c", policyFileName)
	}
	return policy
}

// loadPolicy loads a config, which may name a policy among the items.
func (c *command) loadPolicy(doc *resource.Resource, items []*resource.Resource) *engine.Policy {
	policy, results := engine.Load(doc, items)
	c.results = append(c.results, results...)
	policy.Spec.Offline = policy.Spec.Offline || c.offline
	return policy
}

// goOnline is for the commands whose very purpose is to ask a registry. The
// policy's offline is about rendering, and names them as the way out.
func (c *command) goOnline(job engine.Job) { job.Policy.Spec.Offline = c.offline }

// openLock returns the lock in its file, or else among the manifests, or nil.
func (c *command) openLock(policy *engine.Policy, create bool) *lock.Lock {
	var l *lock.Lock
	if files.Exists(c.lockPath) || c.lockFlag != "" && !create {
		l, c.lockFile = c.readLock(c.lockPath)
		if l != nil && l.Policy != "" && l.Policy != policy.Name() {
			c.results.Errorf(report.InvalidLock, report.Place{Resource: l.Resource, Field: "spec.policy"},
				"the lock is for the policy %q, not %q: change this field if the policy was renamed, or name another file with --lock", l.Policy, policy.Name())
		}
		return l
	}
	if c.lockFlag == "" {
		found, results := lock.Find(c.items, policy.Name())
		// A lock on standard input is as binding as one in a file, but cannot grow.
		if c.results = append(c.results, results...); results != nil || found != nil && (!create || found.HasFile()) {
			return found
		}
	}
	if !create {
		return nil
	}
	name := policy.Name()
	if policy.IsShortForm() {
		name = ""
	}
	f, err := files.New(c.lockPath, lock.New(name))
	if c.fail(report.InvalidLock, err) {
		return nil
	}
	c.lockFile = f
	l, _ = lock.Read(f.Resources[0])
	return l
}

func (c *command) readLock(path string) (*lock.Lock, *files.File) {
	f, err := files.Read(path)
	if c.fail(report.InvalidLock, err) {
		return nil, nil
	}
	if len(f.Resources) != 1 || !lock.Is(f.Resources[0]) {
		c.results.Errorf(report.InvalidLock, inFile(path),
			"the file does not hold exactly one ImageLock: restore it from version control, or delete it and run `berth lock`")
		return nil, nil
	}
	l, results := lock.Read(f.Resources[0])
	c.results = append(c.results, results...)
	return l, f
}

// storeLock puts the lock's present content into whichever file it came from.
func (c *command) storeLock(l *lock.Lock) {
	holders := c.inputs
	if c.lockFile != nil {
		holders = []*files.File{c.lockFile}
	}
	for _, f := range holders {
		f.Replace(l.Resource, l.Node())
	}
}
