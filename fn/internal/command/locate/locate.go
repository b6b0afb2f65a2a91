// Package locate finds the policy for some manifests, and the path of its lock.
//
// Every command searches in the same order: the file that -c names, the policy that the
// kustomization lists, the nearest berth.yaml from the path upward within its repository, and the
// berth.yaml in the current folder.
package locate

import (
	"cmp"
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/render"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// PolicyFile is the name that a policy's file has by default.
const PolicyFile = "berth.yaml"

// OwnFolder is for berth's files that are no manifests.
const OwnFolder = ".berth"

// PolicyIn returns the file of a folder's policy, or "" if it has none. The file may lie in OwnFolder,
// where `kubectl apply -f` does not take it for a manifest.
func PolicyIn(dir string) string {
	for _, path := range []string{filepath.Join(dir, PolicyFile), filepath.Join(dir, OwnFolder, PolicyFile)} {
		if files.Exists(path) {
			return path
		}
	}
	return ""
}

// FolderServedBy returns the folder for which PolicyIn would return a file.
func FolderServedBy(policy string) string {
	dir := filepath.Dir(policy)
	if filepath.Base(dir) == OwnFolder {
		return filepath.Dir(dir)
	}
	return dir
}

// Finder does the searches of one command. It is not safe for concurrent use.
type Finder struct {
	// Policy and Lock are the files that the user has named, if any.
	Policy, Lock string
	// Root is the top of the repository, if the command works on its units. A folder without .git
	// counts as a repository only then.
	Root string
	// Cache reads the kustomizations, and keeps their files for the command's builds.
	Cache *kustomize.Cache

	// documents holds each policy that has been read, by its resolved path.
	documents map[string]*resource.Resource
}

// Search says whose policy to find.
type Search struct {
	// Path is a file, a folder or standard input.
	Path string
	// From is where to start looking upward, if that is not at Path.
	From string
	// LockDir is the folder of the lock, should there be no policy to put it beside.
	LockDir string
}

// Found is the outcome of a search.
type Found struct {
	// Doc is nil if there is no policy, or if it cannot be read, which Results then says.
	Doc     *resource.Resource
	Results report.Results
	// LockPath is where the policy's lock is, or would be.
	LockPath string
	// IsListed says that the kustomization at the path runs the policy.
	IsListed bool
}

// Find returns the policy for a path.
func (f *Finder) Find(search Search) Found {
	listed, listedLocks := f.Cache.Listed(search.Path)
	nearest := f.Nearest(cmp.Or(search.From, search.Path))

	var found Found
	switch {
	case f.Policy != "":
		found.Doc, found.Results = f.readNamed(listed)
	case listed != nil:
		// The policies before the last one are layers that it builds on.
		found.Doc = f.shared(listed[len(listed)-1].Config)
	case nearest != "":
		found.Doc, found.Results = f.Read(nearest)
	case f.CurrentFolderApplies():
		found.Doc, found.Results = f.Read(PolicyIn("."))
	}
	found.IsListed = slices.ContainsFunc(listed, func(t kustomize.Transformer) bool { return t.Runs(found.Doc) })
	found.LockPath = cmp.Or(f.Lock, lockPath(found.Doc, listedLocks, search.LockDir))
	return found
}

// FindBeside is Find for the berth.yaml in a folder, as if the user had named it.
func (f *Finder) FindBeside(dir string) Found {
	named := *f
	named.Policy = filepath.Join(dir, PolicyFile)
	return named.Find(Search{Path: dir})
}

// Nearest returns the first policy file from a path upward, or "" if there is none. The search ends
// at the top of the path's repository. Outside a repository it ends at the path's own folder.
func (f *Finder) Nearest(path string) string {
	if path == render.Stdin {
		return ""
	}
	dir := FolderOf(path)
	above := f.inRepositoryAbove(dir)
	if len(above) == 0 {
		return ""
	}
	// A policy beside the path keeps the user's spelling, which may lead through a link.
	if beside := PolicyIn(dir); beside != "" {
		return beside
	}
	return above[0]
}

// Topmost is like Nearest, but returns the last policy file of that search.
func (f *Finder) Topmost(path string) string {
	above := f.inRepositoryAbove(FolderOf(path))
	if path == render.Stdin || len(above) == 0 {
		return ""
	}
	return above[len(above)-1]
}

// inRepositoryAbove returns those of Above that lie in the folder's repository.
func (f *Finder) inRepositoryAbove(dir string) []string {
	top := f.Root
	if top == "" {
		top = repository.Root(dir)
	}
	return slices.DeleteFunc(f.Above(dir), func(path string) bool { return !files.IsWithin(files.Resolve(filepath.Dir(path)), top) })
}

// CurrentFolderApplies reports whether the current folder has a policy for paths that have no other.
//
// Within a repository of units, a policy is only for its own folder and those below it. Otherwise
// a unit's files would depend on the folder from which somebody last compiled them.
func (f *Finder) CurrentFolderApplies() bool {
	inRepository := f.Root != "" && files.IsWithin(files.Resolve("."), f.Root)
	return !inRepository && PolicyIn(".") != ""
}

// Above returns the policy files in a folder and those above it, nearest first. It stops at the top
// of a git repository, though not at that of a submodule below Root.
func (f *Finder) Above(dir string) []string {
	var paths []string
	for dir := files.Resolve(dir); ; dir = filepath.Dir(dir) {
		if path := PolicyIn(dir); path != "" {
			paths = append(paths, files.Relative(path))
		}
		isBelowRoot := f.Root != "" && dir != f.Root && files.IsWithin(dir, f.Root)
		if dir == filepath.Dir(dir) || !isBelowRoot && repository.IsGit(dir) {
			return paths
		}
	}
}

// FolderOf returns a path that is a folder, or else the folder that holds it.
func FolderOf(path string) string {
	if files.IsDir(path) {
		return path
	}
	return filepath.Dir(path)
}

// lockPath returns the file of the listed lock that serves a policy, as under kustomize, or else
// the one beside the policy.
func lockPath(policy *resource.Resource, listed []*resource.Resource, dir string) string {
	// Errors in the lock are reported when it is opened.
	found, _ := lock.Find(listed, nameOf(policy))
	if found != nil {
		return found.Resource.File
	}
	if policy != nil && policy.File != "" {
		dir = filepath.Dir(policy.File)
	}
	return filepath.Join(dir, lock.FileName)
}

// nameOf returns the name under which a lock knows a policy. A short form may stand for another policy.
func nameOf(policy *resource.Resource) string {
	if policy == nil {
		return ""
	}
	return cmp.Or(policy.Node.Get("data").Get("policy").Text(), policy.Name)
}
