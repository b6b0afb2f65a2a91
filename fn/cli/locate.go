package cli

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/config"
	"berth.fn/berth/fn/internal/files"
	"berth.fn/berth/fn/internal/kustomize"
	"berth.fn/berth/fn/internal/lock"
	"berth.fn/berth/fn/internal/report"
	"berth.fn/berth/fn/internal/resource"
)

const policyFileName = "berth.yaml"

// folder returns the first folder among the paths, or the current one.
func (c *command) folder() string {
	if i := slices.IndexFunc(c.paths, files.IsDir); i >= 0 {
		return c.paths[i]
	}
	return "."
}

// locate finds the policy, if there is one, and settles where the lock is.
func (c *command) locate() {
	dir := c.folder()
	var listed []kustomize.Transformer
	var locks []*resource.Resource
	if slices.Contains(c.paths, dir) {
		listed, locks = kustomize.Listed(dir)
	}
	switch beside := filepath.Join(dir, policyFileName); {
	case c.policyFlag != "":
		c.policy = c.readPolicy(c.policyFlag, listed)
	case files.Exists(beside):
		c.policy = c.readPolicy(beside, listed)
	case len(listed) == 1:
		c.policy = listed[0].Config
	case len(listed) > 1 && !c.readOnly:
		var names []string
		for _, t := range listed {
			names = append(names, cmp.Or(t.Config.File, t.Config.String()))
		}
		c.results.Errorf(report.InvalidConfig, inFile(dir), "it lists several policies (%s): choose one with -c", strings.Join(names, ", "))
	case len(listed) == 0 && files.Exists(policyFileName):
		c.policy = c.readPolicy(policyFileName, nil)
	}
	if c.policyFlag == "" && c.ok() {
		c.refuseOtherPolicies(dir)
	}
	if c.lockPath = c.lockFlag; c.lockPath == "" {
		c.lockPath = defaultLock(dir, c.policy, locks)
	}
}

// refuseOtherPolicies keeps a run from overlooking the policy of a path: that of
// a second folder, or, where it would pin everything, the one beside a file.
func (c *command) refuseOtherPolicies(dir string) {
	for _, path := range c.paths {
		folder := path
		if !files.IsDir(path) {
			folder = filepath.Dir(path)
		}
		other := filepath.Join(folder, policyFileName)
		switch {
		case path == dir, path == stdinPath, !files.Exists(other):
		case c.policy == nil:
			c.results.Errorf(report.InvalidConfig, inFile(path), "berth does not look for a policy here: pass -c %s", other)
		case folder == path && files.Resolve(other) != files.Resolve(c.policy.File):
			c.results.Errorf(report.InvalidConfig, inFile(path), "it has a policy of its own, and a run takes one: run the command for each folder, or choose with -c")
		}
	}
}

// readPolicy returns the document in a file. One that a kustomization lists may
// share the file with other transformers.
func (c *command) readPolicy(path string, listed []kustomize.Transformer) *resource.Resource {
	listed = slices.DeleteFunc(slices.Clone(listed), func(t kustomize.Transformer) bool { return files.Resolve(t.Config.File) != files.Resolve(path) })
	if len(listed) == 1 {
		return listed[0].Config
	}
	f, err := files.Read(path)
	if c.fail(report.InvalidConfig, err) {
		return nil
	}
	if n := len(f.Resources); n != 1 || f.Resources[0].Node.Len() == 0 {
		found := "none"
		if n > 1 {
			found = report.Count(n, "document")
		}
		c.results.Errorf(report.InvalidConfig, inFile(path),
			"a policy file holds one %s or ConfigMap and nothing else, but this has %s: `berth init` writes one", config.PolicyKind, found)
		return nil
	}
	return f.Resources[0]
}

// defaultLock returns the file of the listed lock that serves a policy, as under
// kustomize, or else the one beside the policy.
func defaultLock(dir string, policy *resource.Resource, listed []*resource.Resource) string {
	if policy == nil {
		policy = &resource.Resource{}
	}
	if found, _ := lock.Find(listed, policy.Name); found != nil {
		return found.Resource.File
	}
	if policy.File != "" {
		dir = filepath.Dir(policy.File)
	}
	return filepath.Join(dir, lock.FileName)
}
