package examples_test

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth.fn/berth/tests/examples"
	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testimage"
)

func TestMain(m *testing.M) { harness.Main(m) }

var (
	shellBlock  = regexp.MustCompile("(?s)```sh\n(.*?)```")
	hostCommand = regexp.MustCompile(`(?m)^(kustomize|kpt|helm|flux|git)\b`)
)

// example is a folder under examples/.
type example struct {
	name, dir string
	// script is the README's commands.
	script string
	// usesImage says that the README asks for berth's image.
	usesImage bool
}

func TestExamples(t *testing.T) {
	host := startRegistry(t)
	all := load(t)
	t.Run("binary", func(t *testing.T) {
		for _, e := range all {
			if !e.usesImage {
				t.Run(e.name, func(t *testing.T) { e.run(t, host, testimage.Image{}) })
			}
		}
	})
	t.Run("container", func(t *testing.T) {
		image := testimage.Build(t, runtime.GOARCH)
		for _, e := range all {
			if e.usesImage {
				t.Run(e.name, func(t *testing.T) { e.run(t, host, image) })
			}
		}
	})
}

// A committed lock is what berth lock writes against the examples' registry.
func TestLocks(t *testing.T) {
	host := startRegistry(t)
	for _, e := range load(t) {
		committed := filepath.Join(e.dir, "berth.lock.yaml")
		if _, err := os.Stat(committed); err != nil {
			continue
		}
		t.Run(e.name, func(t *testing.T) {
			dir := e.copy(t, examples.Host, host)
			fresh := filepath.Join(dir, "berth.lock.yaml")
			if err := os.Remove(fresh); err != nil {
				t.Fatal(err)
			}
			harness.Command{Dir: dir}.Run(t, "berth", "lock", ".")
			compare(t, committed, harness.Read(t, fresh))
		})
	}
}

func TestIndex(t *testing.T) {
	index := harness.Read(t, filepath.Join(harness.Root(), "examples", "README.md"))
	for _, e := range load(t) {
		if !strings.Contains(index, "("+e.name+"/README.md)") {
			t.Errorf("examples/README.md does not list %s", e.name)
		}
	}
}

func TestDemo(t *testing.T) {
	out := harness.Command{Dir: harness.Root()}.Run(t, "go", "run", "./tests/tools/demo", "berth")
	before, after, _ := strings.Cut(out.Stdout, "==> After")
	if !strings.Contains(before, "image: nginx:1.27 ") || !strings.Contains(after, "image: nginx:1.27@sha256:") {
		t.Errorf("the demo does not show nginx before and after it is pinned:\n%s", out.Stdout)
	}
}

func (e example) run(t *testing.T, host string, image testimage.Image) {
	harness.Need(t, append(hostCommand.FindAllString(e.script, -1), "sh")...)
	replacements := []string{examples.Host, host, examples.Image, image.Name}
	home := t.TempDir()
	shell := harness.Command{
		Dir: e.copy(t, replacements...),
		Env: append([]string{
			"HELM_DATA_HOME=" + home, "HELM_CACHE_HOME=" + home, "HELM_CONFIG_HOME=" + home, "XDG_CACHE_HOME=" + home,
			"HELM_PLUGINS=" + filepath.Join(home, "plugins"),
		}, image.Env...),
	}
	if strings.Contains(e.script, "helm plugin") && os.Getenv("CI") == "" &&
		strings.HasPrefix(shell.Run(t, "helm", "version", "--short").Stdout, "v3.") {
		t.Skip("post-renderer plugins need Helm 4")
	}
	out := shell.Run(t, "sh", "-ec", strings.NewReplacer(replacements...).Replace(e.script))
	if strings.Contains(out.Stderr, "warning") {
		t.Errorf("there is a warning that expected.txt does not show:\n%s", out.Stderr)
	}
	compare(t, filepath.Join(e.dir, "expected.txt"), atUsualHost(out.Stdout, host))
}

var pinnedName = regexp.MustCompile(`([\w.:/-]+):[\w.-]+@sha256:`)

// atUsualHost returns output as it is with the registry on the examples' own
// port. That includes the record's checksums of the names.
func atUsualHost(output, host string) string {
	sum := func(s string) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(s)))[:7] }
	for _, m := range pinnedName.FindAllStringSubmatch(output, -1) {
		output = strings.ReplaceAll(output, sum(m[1]), sum(strings.ReplaceAll(m[1], host, examples.Host)))
	}
	return strings.ReplaceAll(output, host, examples.Host)
}

func (e example) copy(t *testing.T, replacements ...string) string {
	t.Helper()
	dir := t.TempDir()
	if err := examples.Copy(dir, e.dir, replacements...); err != nil {
		t.Fatal(err)
	}
	return dir
}

func load(t *testing.T) []example {
	t.Helper()
	root := filepath.Join(harness.Root(), "examples")
	entries, err := os.ReadDir(root)
	if err != nil {
		t.Fatal(err)
	}
	var all []example
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		dir := filepath.Join(root, entry.Name())
		readme := harness.Read(t, filepath.Join(dir, "README.md"))
		blocks := shellBlock.FindAllStringSubmatch(readme, -1)
		if len(blocks) != 1 {
			t.Fatalf("the README of %s has %d sh blocks, want 1", entry.Name(), len(blocks))
		}
		all = append(all, example{name: entry.Name(), dir: dir, script: blocks[0][1], usesImage: strings.Contains(readme, "It needs the image")})
	}
	return all
}

func startRegistry(t *testing.T) (host string) {
	t.Helper()
	registry, err := examples.StartRegistry(0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(registry.Close)
	return registry.Host()
}

// compare holds got against a file, which it first rewrites if UPDATE is 1.
func compare(t *testing.T, file, got string) {
	t.Helper()
	if os.Getenv("UPDATE") == "1" {
		if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(harness.Read(t, file), got); diff != "" {
		t.Errorf("%s is out of date; make generate rewrites it (-want +got):\n%s", file, diff)
	}
}
