package helm

import (
	"os"
	"path"
	"path/filepath"
)

// Folders returns the folders below root that hold the charts at some paths in the Git repository,
// and their dependencies.
func Folders(root string, paths []string) map[string]bool {
	folders := map[string]bool{}
	for _, name := range paths {
		addFolders(folders, root, within(name))
	}
	return folders
}

func addFolders(folders map[string]bool, root, name string) {
	dir := filepath.Join(root, name)
	text, err := os.ReadFile(filepath.Join(dir, chartFile))
	if err != nil || folders[dir] {
		return
	}
	folders[dir] = true
	metadata := files{chartFile: text}
	for _, needed := range metadata.dependencies() {
		if folder, ok := needed.localFolder(); ok {
			addFolders(folders, root, within(path.Join(name, folder)))
		}
	}
}
