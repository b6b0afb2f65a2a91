package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testregistry"
)

var (
	otherProgram = regexp.MustCompile(`\b(kustomize|kpt|helm|crane|git) [a-z]`)
	comment      = regexp.MustCompile(`#.*`)
	ownCommand   = regexp.MustCompile(`(?m)(?:^|\| )(berth|make) ([^|>#\n]*)`)
)

// TestShellRuns runs each block of commands in a small repository of its own. The blocks of a guide
// build on each other, and are left to TestGuidesWork.
func TestShellRuns(t *testing.T) {
	for _, b := range blocks(t, "sh") {
		if isGuide(b.page) && b.mark != notRun {
			continue
		}
		t.Run(b.page, func(t *testing.T) {
			t.Parallel()
			if b.mark == notRun {
				validate(t, b.text)
				return
			}
			needProgramsOf(t, b.text)
			dir := repository(t)
			if b.mark == inRepository {
				dir = filepath.Join(dir, "gitops")
			}
			harness.Command{Dir: dir, Env: []string{"HELM_DATA_HOME=" + filepath.Join(dir, ".helm")}}.Run(t, "bash", "-euo", "pipefail", "-c", b.text)
		})
	}
}

func needProgramsOf(t *testing.T, script string) {
	t.Helper()
	harness.Need(t, "bash")
	for _, m := range otherProgram.FindAllStringSubmatch(comment.ReplaceAllString(script, ""), -1) {
		harness.Need(t, m[1])
	}
}

// validate checks that the make targets, commands and flags in a block exist.
func validate(t *testing.T, script string) {
	t.Helper()
	for _, m := range ownCommand.FindAllStringSubmatch(script, -1) {
		harness.Need(t, m[1])
		dryRun := map[string]string{"berth": "--help", "make": "--dry-run"}[m[1]]
		harness.Command{Dir: harness.Root()}.Run(t, m[1], append(strings.Fields(m[2]), dryRun)...)
	}
}

// repository lays out the folders that the manual speaks of, with their locks.
func repository(t *testing.T) string {
	t.Helper()
	source := harness.Registry(t, testregistry.Options{})
	mirror := harness.Registry(t, testregistry.Options{})
	source.Push("shop/web:1.0", 1)
	source.Push("shop/api:1.1-SNAPSHOT", 1)

	dir := t.TempDir()
	hosts := strings.NewReplacer("$SOURCE", source.Host(), "$MIRROR", mirror.Host())
	archive := txtar.Parse([]byte(hosts.Replace(read(t, "tests/docs/repository.txtar"))))
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	const plugin = "examples/helm/plugin"
	if err := os.CopyFS(filepath.Join(dir, plugin), os.DirFS(filepath.Join(harness.Root(), plugin))); err != nil {
		t.Fatal(err)
	}
	in := harness.Command{Dir: dir}
	for _, overlay := range []string{"overlays/staging", "overlays/prod"} {
		in.Run(t, "berth", "lock", overlay)
	}
	return dir
}
