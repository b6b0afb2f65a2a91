package cli

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/config"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/files"
	"berth.fn/berth/fn/internal/kustomize"
	"berth.fn/berth/fn/internal/lock"
	"berth.fn/berth/fn/internal/report"
	"berth.fn/berth/fn/internal/resource"
)

const policyFileName = "berth.yaml"

// prepare reads the manifests, the policy and the lock, and returns a job for
// them in the given mode. With create, a lock that does not exist is empty.
// The job is of no use unless c.ok().
func (c *command) prepare(mode config.Mode, create bool) (job engine.Job) {
	c.locate()
	if !c.ok() {
		return job
	}
	c.readInputs()
	if job.Policy = c.readPolicy(); !c.ok() {
		return job
	}
	job.Policy.Spec.Mode = mode
	job.Lock = c.openLock(job.Policy, create)
	return job
}

// folder returns the first folder among the paths, or the current one.
func (c *command) folder() string {
	if i := slices.IndexFunc(c.paths, files.IsDir); i >= 0 {
		return c.paths[i]
	}
	return "."
}

// locate settles where the policy and the lock are.
func (c *command) locate() {
	dir := c.folder()
	var listed []string
	if slices.Contains(c.paths, dir) && !files.Exists(filepath.Join(dir, policyFileName)) {
		listed, _ = kustomize.Listed(dir)
	}
	if c.policyFlag == "" && len(listed) > 1 {
		c.results.Errorf(report.InvalidConfig, inFile(dir), "it lists several policies (%s): choose one with -c", strings.Join(listed, ", "))
	}
	candidates := slices.Concat(listed, []string{filepath.Join(dir, policyFileName), policyFileName})
	if i := slices.IndexFunc(candidates, files.Exists); i >= 0 {
		c.policyPath = candidates[i]
	}
	c.policyPath = cmp.Or(c.policyFlag, c.policyPath)
	if c.lockPath = c.lockFlag; c.lockPath == "" {
		c.lockPath = defaultLock(dir, c.policyPath)
	}
}

// defaultLock returns the file beside the policy or, if there is none, the one
// lock that a kustomization in dir lists.
func defaultLock(dir, policy string) string {
	path := filepath.Join(dir, lock.FileName)
	if policy != "" {
		path = filepath.Join(filepath.Dir(policy), lock.FileName)
	}
	if !files.Exists(path) {
		if _, listed := kustomize.Listed(dir); len(listed) == 1 {
			return listed[0]
		}
	}
	return path
}

func isPolicy(r *resource.Resource) bool { return r.Group == resource.Group && !lock.Is(r) }

func (c *command) readPolicy() *engine.Policy {
	if c.policyPath == "" {
		if i := slices.IndexFunc(c.items, isPolicy); i >= 0 {
			c.results.Errorf(report.InvalidConfig, report.Place{Resource: c.items[i]},
				"this policy is among the manifests, but there is no %s: name the policy's file with -c", policyFileName)
		}
		return c.loadPolicy(nil)
	}
	f, err := files.Read(c.policyPath)
	if c.fail(report.InvalidConfig, err) {
		return nil
	}
	if len(f.Resources) != 1 || f.Resources[0].Node.Len() == 0 {
		c.results.Errorf(report.InvalidConfig, inFile(c.policyPath),
			"a policy file holds one %s or ConfigMap and nothing else, but this has %s: `berth init` writes one", config.PolicyKind, report.Count(len(f.Resources), "document"))
		return nil
	}
	return c.loadPolicy(f.Resources[0])
}

func (c *command) loadPolicy(doc *resource.Resource) *engine.Policy {
	policy, results := engine.Load(doc, c.items)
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

// warnUnlisted says so if kustomize will not hand the lock to berth.
func (c *command) warnUnlisted() {
	if c.ok() && c.built && !c.listsLock {
		c.results.Warnf(report.NotLocked, inFile(c.lockPath), "the kustomization does not list the lock, so `kustomize build` will not use it: add it to resources")
	}
}
