package repository

import (
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/render/files"
)

// IsGit reports whether a folder is the top of a git repository.
func IsGit(dir string) bool { return files.Exists(filepath.Join(dir, ".git")) }

// Root returns the top of the git repository that holds all of some folders. If there is no such
// repository, it returns the nearest folder that holds them all. dirs must not be empty.
func Root(dirs ...string) string {
	common := files.Resolve(dirs[0])
	for _, dir := range dirs[1:] {
		dir = files.Resolve(dir)
		for !files.IsWithin(dir, common) && !isTop(common) {
			common = filepath.Dir(common)
		}
	}
	for up := common; ; up = filepath.Dir(up) {
		if IsGit(up) {
			return up
		}
		if isTop(up) {
			return common
		}
	}
}

// isTop reports whether a folder is the top of the file system.
func isTop(dir string) bool { return dir == filepath.Dir(dir) }

// LooksLikeOne reports whether a folder looks like a whole GitOps repository. The top of a git repository
// always does. Another folder does if it is no kustomization or kpt package itself, but has one below it,
// or has an object of one of the deployers.
func LooksLikeOne(dir string, deployers []gitops.Deployer) bool {
	if IsGit(dir) {
		return true
	}
	if files.IsKustomization(dir) {
		return false
	}
	r := Open(dir)
	if r.byPath[dir].isPackage {
		return false
	}
	hasUnit := slices.ContainsFunc(r.folders, func(f *folder) bool { return f.kustomization != nil || f.isPackage })
	return hasUnit || byKind(deployers).objectsIn(r.Resources()) != nil
}
