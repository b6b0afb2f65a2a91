package kustomize

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/render/files"
)

// unpacked holds the temporary folders of one command. kustomize and Helm read only from the disk.
type unpacked struct {
	byContent memo.Map[string, string]

	mu   sync.Mutex
	dirs []string
}

// Unpack returns a temporary folder that has some archives at the given paths. The same archives give the
// same folder, so that the cache knows a build again. Close removes it.
func (c *Cache) Unpack(archives map[string]chart.Opened) (string, error) {
	var content strings.Builder
	for _, path := range slices.Sorted(maps.Keys(archives)) {
		fmt.Fprintf(&content, "%q %q\n", path, archives[path].Archive.Digest)
	}
	dir := c.unpacked.byContent.Get(content.String(), func() string { return c.unpacked.add(archives) })
	if dir == "" {
		return "", problem.Errorf("its charts or files cannot be unpacked in %s", os.TempDir()).
			Fix("make room there or set TMPDIR, and keep each chart that has no repo within the chart home")
	}
	return dir, nil
}

// add returns "" if it fails.
func (u *unpacked) add(archives map[string]chart.Opened) string {
	dir, err := os.MkdirTemp("", "berth-source-")
	if err != nil {
		return ""
	}
	u.mu.Lock()
	u.dirs = append(u.dirs, dir)
	u.mu.Unlock()
	for path, opened := range archives {
		if !filepath.IsLocal(path) || os.CopyFS(filepath.Join(dir, path), opened.Files) != nil {
			return ""
		}
	}
	return files.Resolve(dir)
}

// Close removes the temporary folders. No build may be running.
func (c *Cache) Close() {
	for _, dir := range c.unpacked.dirs {
		_ = os.RemoveAll(dir) // The system clears what is left.
	}
}
