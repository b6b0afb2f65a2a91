package kustomize

import (
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// PatchUser returns the folder of a kustomization that uses a file as a patch, or
// "" if there is none. It looks in the file's folder and above, up to the root of
// the git repository.
func (c *Cache) PatchUser(path string) string {
	rd := &c.reader
	path = rd.resolve(path)
	// The loop ends at the top of the repository, or else at the top of the file system.
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		namesFile := func(entry *yamledit.Node) bool {
			return entry.Text() != "" && rd.resolve(filepath.Join(dir, entry.Text())) == path
		}
		if slices.ContainsFunc(rd.patchFiles(dir, rd.kustomizationIn(dir)), namesFile) {
			return files.Relative(dir)
		}
		if dir == filepath.Dir(dir) || files.Exists(filepath.Join(dir, ".git")) {
			return ""
		}
	}
}

// patchFiles returns the values with which a kustomization may name files of patches. Some of them
// are nil or inline patches, whose text matches no path.
func (rd *reader) patchFiles(dir string, k *yamledit.Node) []*yamledit.Node {
	paths := slices.Clone(k.Get("patchesStrategicMerge").Items())
	for _, patch := range slices.Concat(k.Get("patches").Items(), k.Get("patchesJson6902").Items()) {
		paths = append(paths, patch, patch.Get("path")) // Before kustomize 5, an entry could be just a path.
	}
	for _, entry := range k.Get("transformers").Items() {
		for _, c := range rd.configsIn(dir, entry.Text()) {
			if c.APIVersion == "builtin" {
				paths = append(paths, c.Node.Get("path"))
				paths = append(paths, c.Node.Get("paths").Items()...)
			}
		}
	}
	return paths
}
