package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/repository"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Output returns the manifests as they are now, as one stream.
func (w *Workspace) Output() string {
	var manifests []*files.File
	for _, u := range w.active() {
		for _, in := range u.inputs {
			if !in.repeats {
				manifests = append(manifests, in.files...)
			}
		}
	}
	// A policy and a lock may lie among the manifests, but are not for the cluster.
	manifests = slices.DeleteFunc(manifests, func(f *files.File) bool {
		return f.Path != "" && !slices.ContainsFunc(f.Resources, func(r *resource.Resource) bool { return !r.IsLocal() })
	})
	output, err := files.Join(manifests)
	w.Fail(report.WriteFailed, err)
	return string(output)
}

// Create has Save write a further file, and make its folder.
func (w *Workspace) Create(path string, data []byte) {
	w.created = append(w.created, files.Create(path, data))
}

// Save writes what has changed in the units that have not failed, and returns the paths.
// It calls ready when only the renames are left to do, and writes nothing if that fails.
func (w *Workspace) Save(ctx context.Context, ready func() error) []string {
	written, err := w.save(ctx, ready)
	w.Fail(report.WriteFailed, err)
	return written
}

func (w *Workspace) save(ctx context.Context, ready func() error) ([]string, error) {
	var paths []string
	for _, f := range w.writable() {
		paths = append(paths, f.Path)
	}
	unlock, err := files.Lock(ctx, paths...)
	if err != nil {
		return nil, err
	}
	defer unlock()

	for _, s := range w.locks {
		if s.file != nil && s.noted {
			s.merge()
		}
	}
	set, err := files.Stage(ctx, w.writable())
	if err != nil {
		return nil, err
	}
	defer set.Discard()
	if err := ready(); err != nil {
		return nil, err
	}
	return set.Commit()
}

// writable returns the files to save. The locks go first: after a kill, the next run
// brings the manifests into line with them.
func (w *Workspace) writable() []*files.File {
	var locks, manifests []*files.File
	for _, u := range w.units {
		// A plain run that fails has changed no manifest, but one of them may hold its lock.
		if u.role != bystander && (!u.failed() || !w.IsRepository() && w.task.onlyLocks()) {
			for _, in := range u.inputs {
				manifests = append(manifests, in.files...)
			}
			manifests = append(manifests, u.generated...)
		}
	}
	for _, s := range w.locks {
		if !s.noted || !s.lock.HasFile() {
			continue
		}
		if w.IsRepository() && s.isNew && !s.listed && yamledit.Equal(s.lock.Node(), s.before.Node()) {
			continue // A folder without images, such as one of Flux Kustomizations, needs no lock.
		}
		holders := manifests
		if s.file != nil {
			holders, locks = []*files.File{s.file}, append(locks, s.file)
		}
		for _, f := range holders {
			f.Replace(s.lock.Resource, s.lock.Node())
		}
	}
	return slices.DeleteFunc(slices.Concat(locks, manifests, w.created), func(f *files.File) bool { return f.Path == "" })
}

// IsInput reports whether a path leads to the policy, the lock, a kustomization, or
// a file of manifests, whether or not this command has read it.
func (w *Workspace) IsInput(path string) bool {
	same := func(other string) bool { return other != "" && files.Resolve(other) == files.Resolve(path) }
	ofPolicy := func(u *unit) bool { return slices.ContainsFunc(u.policy.paths(), same) }
	if slices.ContainsFunc(w.units, ofPolicy) || slices.ContainsFunc(w.options.Paths, same) ||
		files.IsKustomizationFile(path) || filepath.Base(path) == repository.IgnoreFile {
		return true
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := files.Read(path)
	return err == nil && slices.ContainsFunc(f.Resources, func(r *resource.Resource) bool {
		return r.IsKRM() && (r.Kind != resource.ListKind || len(r.Members()) > 0)
	})
}
