package kustomize

import (
	"crypto/sha1" //nolint:gosec // This is how git names content.
	"fmt"
	"os/exec"
	"strings"

	"berth.fn/berth/fn/internal/memo"
)

// commits tells whether a file is committed in git. The cache asks that before it stores a build with
// an unencrypted Secret. The zero value is ready to use.
type commits struct {
	// blobs holds the object IDs of the files in HEAD, by the top folder of the repository.
	blobs memo.Map[string, map[string]bool]
}

// has reports whether HEAD of the repository at top has a file with exactly this content. It returns
// false if git cannot tell.
func (c *commits) has(top string, content []byte) bool {
	blobs := c.blobs.Get(top, func() map[string]bool { return listBlobs(top) })
	name := sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)) //nolint:gosec // As above.
	return blobs[fmt.Sprintf("%x", name)]
}

// listBlobs runs git to list the object IDs in HEAD. A line of the listing looks like
// "100644 blob 3b18e512… app/web.yaml".
func listBlobs(top string) map[string]bool {
	listing, _ := exec.Command("git", "-C", top, "ls-tree", "-r", "HEAD").Output() // There may be no git, or no commit.
	blobs := map[string]bool{}
	for line := range strings.Lines(string(listing)) {
		var mode, kind, name string
		if _, err := fmt.Sscan(line, &mode, &kind, &name); err == nil {
			blobs[name] = true
		}
	}
	return blobs
}
