package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/command/lockfile"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Output returns the manifests with their edits, as one stream.
func (w *Workspace) Output() ([]byte, error) {
	var manifests []*files.File
	w.eachListed(func(_ *Unit, in *input) {
		in.apply()
		for _, f := range in.files {
			// A policy and a lock may lie among the manifests, but are not for the cluster.
			isDeployed := slices.ContainsFunc(f.Resources, func(r *resource.Resource) bool { return !r.IsLocal() })
			if isDeployed || f.Path == "" {
				manifests = append(manifests, f)
			}
		}
	})
	return files.Join(manifests)
}

// Changes are the files that a command is going to write. The zero value writes none.
type Changes struct {
	locks []*lockfile.Store
	files []*files.File
}

// Changes returns the locks, and the files of the units that have not failed.
func (w *Workspace) Changes() Changes {
	changes := Changes{locks: w.locksToSave()}
	for _, u := range w.active() {
		changes.files = append(changes.files, u.files()...)
		changes.files = append(changes.files, u.generated...)
	}
	// A command that has been aborted has no units, and removes nothing.
	if w.units != nil {
		changes.files = w.withAdmissionsRemoved(w.withAdmissionsListed(changes.files))
	}
	return changes
}

// locksToSave returns all locks of a repository, since some of their units may have succeeded. A
// plain command that fails saves only an unfinished lock: see [Workspace.KeepPartialLookups].
func (w *Workspace) locksToSave() []*lockfile.Store {
	if w.IsRepository() || w.active() != nil {
		return w.locks
	}
	return slices.DeleteFunc(slices.Clone(w.locks), func(store *lockfile.Store) bool { return !store.IsUnfinished })
}

// Create adds a further file, whose folder is made if need be.
func (c *Changes) Create(path string, data []byte) {
	c.files = append(c.files, files.Create(path, data))
}

// Save writes all files or none, and returns the paths of those that have changed. It calls ready
// when only the renames are left to do, and writes nothing if that fails.
func (c *Changes) Save(ctx context.Context, ready func() error) ([]string, error) {
	var paths []string
	for _, f := range c.writable() {
		paths = append(paths, f.Path)
	}
	unlock, err := files.Lock(ctx, paths...)
	if err != nil {
		return nil, err
	}
	defer unlock()

	for _, store := range c.locks {
		store.MergeSaved()
	}
	set, err := files.Stage(ctx, c.writable())
	if err != nil {
		return nil, err
	}
	defer set.Discard()
	if err := ready(); err != nil {
		return nil, err
	}
	return set.Commit()
}

// writable returns each file once. The locks go first: after a kill, the next run brings the
// manifests into line with them.
func (c *Changes) writable() []*files.File {
	var all []*files.File
	for _, store := range c.locks {
		all = append(all, store.File())
	}
	all = append(all, c.files...)

	var writable []*files.File
	seen := map[*files.File]bool{}
	for _, f := range all {
		if f != nil && f.Path != "" && !seen[f] {
			seen[f] = true
			writable = append(writable, f)
		}
	}
	return writable
}

// IsInput reports whether a path leads to a policy, a lock, a kustomization or a file of manifests,
// whether or not this command has read it.
func (w *Workspace) IsInput(path string) bool {
	known := slices.Clone(w.options.Paths)
	for _, u := range w.units {
		known = append(known, u.policy.paths()...)
	}
	isSame := func(other string) bool { return other != "" && files.Resolve(other) == files.Resolve(path) }
	if slices.ContainsFunc(known, isSame) || files.IsKustomizationFile(path) || filepath.Base(path) == repository.IgnoreFile {
		return true
	}

	// Reading a pipe or a device could block.
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := files.Read(path)
	return err == nil && slices.ContainsFunc(f.Resources, func(r *resource.Resource) bool {
		// A ResourceList without items is what --results has written before.
		return r.IsKRM() && (r.Kind != resource.ListKind || len(r.Members()) > 0)
	})
}
