//go:build e2e

package e2e

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"berth.fn/berth/tests/examples"
	"berth.fn/berth/tests/harness"
)

func (s stage) kptPackage(t *testing.T, app string) workspace {
	t.Helper()
	return newWorkspace(t, s.Env, files{"Kptfile": kptfile(s.Name), "berth.yaml": policy(""), "app.yaml": app})
}

func (s stage) kptEval(t *testing.T) {
	w := newWorkspace(t, s.Env, files{"app.yaml": "# The shop.\n" + s.app()})
	w.Run(t, "kpt", "fn", "eval", "--image", s.Name, "--network", "--",
		"pin=*", "pullPolicy=IfNotPresent", "tolerations=dedicated=web:NoSchedule")
	app := w.snapshot(t)["app.yaml"]
	wantApplied(t, app, s.single.pin(), s.index.pin())
	wantText(t, app, "# The shop.\n")
}

func (s stage) kptRender(t *testing.T) {
	w := s.kptPackage(t, s.app())
	w.Run(t, "kpt", "fn", "render", "--allow-network")
	first := w.snapshot(t)
	wantApplied(t, first["app.yaml"], s.single.pin(), s.index.pin())

	// Now that all is pinned, a run needs no network and changes no byte.
	w.Run(t, "kpt", "fn", "render")
	w.wantFiles(t, first)
}

func (s stage) kptDoc(t *testing.T) {
	out := harness.Command{Env: s.Env}.Run(t, "kpt", "fn", "doc", "--image", s.Name)
	wantText(t, out.Stdout, "kind: WorkloadPolicy", "kpt fn eval -- key=value")
}

// One image resolves and one does not, so berth returns an edit with its error.
func (s stage) kptFailure(t *testing.T) {
	missing := s.registry.host + "/shop/web:missing"
	w := s.kptPackage(t, deployment(s.single.name, missing))
	before := w.snapshot(t)
	for _, args := range [][]string{
		{"fn", "render", "--allow-network"},
		{"fn", "eval", "--image", s.Name, "--network", "--fn-config", "berth.yaml"},
	} {
		wantText(t, w.fail(t, "kpt", args...), "NotFound", missing, "app.yaml", "containers[name=c1].image")
		w.wantFiles(t, before)
	}
}

func (s stage) kptWithoutNetwork(t *testing.T) {
	wantText(t, s.kptPackage(t, s.app()).fail(t, "kpt", "fn", "render"), "Unreachable", "--allow-network", "berth lock")
}

// kpt fn render at the top of the repository renders one example, and neither
// reads nor rewrites any other YAML.
func (s stage) kptAtRoot(t *testing.T) {
	tree := files{"tests/new/broken.yaml": "{{ not: yaml", "docs/new.yaml": "not: a resource\n"}
	listing := harness.Command{Dir: harness.Root()}.Run(t, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	for name := range strings.SplitSeq(strings.TrimSuffix(listing.Stdout, "\x00"), "\x00") {
		data, err := os.ReadFile(filepath.Join(harness.Root(), name))
		if errors.Is(err, fs.ErrNotExist) {
			continue // deleted, but not yet committed
		} else if err != nil {
			t.Fatal(err)
		}
		tree[name] = strings.ReplaceAll(string(data), examples.Image, s.Name)
	}
	w := newWorkspace(t, s.Env, tree)
	w.Run(t, "kpt", "fn", "render")
	tree["examples/kpt-render/app.yaml"] = tree["examples/kpt-render/expected.txt"]
	w.wantFiles(t, tree)
}
