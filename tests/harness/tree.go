package harness

import (
	"os"
	"path/filepath"
	"testing"
)

// Tree holds the content of files by their paths.
type Tree map[string]string

// Write writes the files below a folder. An absolute path stays as it is.
func (files Tree) Write(root string) error {
	for path, text := range files {
		if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Enter writes the files to a new folder, and makes that the current one.
func (files Tree) Enter(t testing.TB) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := files.Write("."); err != nil {
		t.Fatal(err)
	}
}
