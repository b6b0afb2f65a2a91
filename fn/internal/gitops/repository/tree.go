package repository

import (
	"io/fs"
	"os"
	"slices"
	"sync"
	"testing/fstest"
)

// tree is all files of a repository, for the deployers that read them in their own way.
type tree struct {
	fs    func() fs.FS
	paths func() []string
}

func newTree(root string) tree {
	var t tree
	t.fs = sync.OnceValue(func() fs.FS {
		opened, err := os.OpenRoot(root)
		if err != nil {
			return fstest.MapFS{} // The walk has reported that.
		}
		return opened.FS()
	})
	t.paths = sync.OnceValue(func() []string { return pathsOf(t.fs()) })
	return t
}

// pathsOf returns those of all files, sorted.
func pathsOf(files fs.FS) []string {
	var paths []string
	_ = fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, _ error) error {
		if entry == nil {
			return nil
		}
		if entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		if !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	slices.Sort(paths)
	return paths
}
