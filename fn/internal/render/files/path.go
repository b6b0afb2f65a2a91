package files

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"sigs.k8s.io/kustomize/api/konfig"

	"berth.fn/berth/fn/internal/memo"
)

// Resolve returns the absolute path, free of links, of a file that need not exist.
func Resolve(path string) string {
	absolute, err := filepath.Abs(path)
	if err == nil {
		path = absolute
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved
	}
	// The file does not exist, but a folder on the way to it may be a link.
	dir := filepath.Dir(path)
	if dir == path {
		return path
	}
	return filepath.Join(Resolve(dir), filepath.Base(path))
}

// Relative returns an absolute path as seen from the current folder, for messages.
func Relative(path string) string {
	current, err := syscall.Getwd()
	if err != nil {
		return path
	}
	current = resolvedFolders.Get(current, func() string { return Resolve(current) })
	relative, err := filepath.Rel(current, path)
	if err != nil {
		return path
	}
	return relative
}

// resolvedFolders holds the current folder without links, since Relative is called for every file.
var resolvedFolders memo.Map[string, string]

// IsWithin reports whether path is folder itself or lies below it. Both must be as Resolve returns them.
func IsWithin(path, folder string) bool {
	rel, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rel)
}

// IsWithinAny is IsWithin for several folders.
func IsWithinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return IsWithin(path, folder) })
}

// IsDir reports whether a path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsRegular reports whether a path leads to an ordinary file.
func IsRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Exists reports whether a path exists. A broken link counts.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsKustomization reports whether a folder holds a kustomization.
func IsKustomization(dir string) bool { return Exists(KustomizationIn(dir)) }

// KustomizationIn returns the path of a folder's kustomization, or the usual one if it has none.
func KustomizationIn(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if path := filepath.Join(dir, name); Exists(path) {
			return path
		}
	}
	return filepath.Join(dir, konfig.DefaultKustomizationFileName())
}

// IsKustomizationFile reports whether a file has the name of a kustomization.
func IsKustomizationFile(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// HasManifestExtension reports whether a file's name says that it is YAML or JSON.
func HasManifestExtension(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// MainFile returns the file that says what a folder is, or else its first manifest, or "".
func MainFile(dir string) string {
	names := append(konfig.RecognizedKustomizationFileNames(), "Chart.yaml", "Kptfile")
	entries, _ := os.ReadDir(dir) // A folder that cannot be read has no file to offer.
	for _, entry := range entries {
		if HasManifestExtension(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	for _, name := range names {
		if path := filepath.Join(dir, name); IsRegular(path) {
			return path
		}
	}
	return ""
}
