package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testregistry"
)

func isGuide(page string) bool { return strings.HasPrefix(page, "docs/guides/") }

// withoutDockerHub has each new policy look Docker Hub's images up in the test's own registry.
const withoutDockerHub = `
berth() {
  command berth "$@" || return
  [ "$1" = init ] || return 0
  for policy in $(grep -rL --include berth.yaml resolveFrom .); do
    echo "  registries: [{host: docker.io, resolveFrom: '$REGISTRY'}]" >>"$policy"
  done
}
`

// TestGuidesWork follows each guide from start to end, in an empty folder.
func TestGuidesWork(t *testing.T) {
	for page, text := range pages(t) {
		if !isGuide(page) {
			continue
		}
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			reader := harness.Command{Dir: t.TempDir(), Env: []string{
				"REGISTRY=" + harness.Registry(t, testregistry.Options{OnDemand: true}).Host(),
				"HELM_DATA_HOME=" + t.TempDir(),
				"GIT_AUTHOR_NAME=reader", "GIT_AUTHOR_EMAIL=reader@example.com",
				"GIT_COMMITTER_NAME=reader", "GIT_COMMITTER_EMAIL=reader@example.com",
			}}
			for _, b := range blocksOf(page, text) {
				switch {
				case b.mark == notRun:
				case b.language == "yaml":
					save(t, reader.Dir, b.text)
				case b.language == "sh":
					needProgramsOf(t, b.text)
					out := reader.Try(t, "bash", "-euo", "pipefail", "-c", withoutDockerHub+b.text)
					if hasFailed := out.Status != 0; hasFailed != (b.mark == fails) {
						t.Fatalf("%sends with status %d:\n%s", b.text, out.Status, out.Stderr)
					}
				}
			}
		})
	}
}

var fileHeading = regexp.MustCompile(`\A# (Add to the end of )?(\S+)\n`)

// save writes a block into the file that its first line names.
func save(t *testing.T, dir, text string) {
	t.Helper()
	m := fileHeading.FindStringSubmatch(text)
	if m == nil {
		t.Fatalf("this block does not name its file:\n%s", text)
	}
	path := filepath.Join(dir, m[2])
	if isAdded := m[1] != ""; isAdded {
		text = harness.Read(t, path) + text
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}
