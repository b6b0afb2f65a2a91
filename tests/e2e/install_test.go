//go:build e2e

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth.fn/berth/tests/harness"
)

// clone returns a clone of the last commit, by URL and outside the checkout.
func clone(t *testing.T) workspace {
	t.Helper()
	harness.Need(t, "git", "make")
	// MAKEFLAGS would hand the variables of make e2e down to the make under test.
	w := newWorkspace(t, []string{"MAKEFLAGS="}, nil)
	w.Run(t, "git", "clone", "--quiet", "file://"+harness.Root(), ".")
	return w
}

func TestMakeInstall(t *testing.T) {
	source, bin := clone(t), t.TempDir()
	source.with("GOBIN="+bin).Run(t, "make", "install")
	version := strings.TrimSpace(source.Run(t, "git", "describe", "--tags", "--always").Stdout)
	if err := os.RemoveAll(source.Dir); err != nil {
		t.Fatal(err)
	}
	checkInstalled(t, filepath.Join(bin, "berth"), version)
}

func TestDist(t *testing.T) {
	harness.Need(t, "sha256sum", "tar")
	const version = "v1.2.3"
	dist := func(env ...string) workspace {
		out := newWorkspace(t, nil, nil)
		clone(t).with(env...).Run(t, "make", "dist", "VERSION="+version, "PLATFORMS=linux/"+runtime.GOARCH, "DIST="+out.Dir)
		out.Run(t, "sha256sum", "--check", "checksums.txt")
		return out
	}
	first, second := dist(), dist("TZ=Asia/Tokyo", "CGO_ENABLED=1", "GOAMD64=v3", "GOFLAGS=-tags=netgo")
	if a, b := first.snapshot(t)["checksums.txt"], second.snapshot(t)["checksums.txt"]; a != b {
		t.Errorf("two builds differ:\n%s%s", a, b)
	}

	w := newWorkspace(t, nil, nil)
	w.Run(t, "tar", "--strip-components=1", "-xzf", filepath.Join(first.Dir, "berth_"+version+"_linux_"+runtime.GOARCH+".tar.gz"))
	want := []string{
		"LICENSE", "README.md", "berth", "helm-plugin/plugin.yaml",
		"schemas/imagelock.schema.json", "schemas/workloadpolicy.schema.json",
	}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(w.snapshot(t)))); diff != "" {
		t.Errorf("the archive's files differ (-want +got):\n%s", diff)
	}
	checkInstalled(t, filepath.Join(w.Dir, "berth"), version)
}

// checkInstalled has kustomize run an installed binary.
func checkInstalled(t *testing.T, berth, version string) {
	t.Helper()
	harness.Need(t, "kustomize")
	wantStatic(t, berth, runtime.GOARCH)
	image := startRegistry(t).push(t, "shop/web:1")
	w := newWorkspace(t, nil, files{
		"kustomization.yaml": kustomization,
		"berth.yaml":         policy("exec: {path: '" + berth + "'}"),
		"app.yaml":           deployment(image.name),
	})
	wantText(t, w.Run(t, berth, "version").Stdout, "berth "+version+" ")
	wantApplied(t, w.Run(t, "kustomize", "build", "--enable-alpha-plugins", "--enable-exec", ".").Stdout, image.pin())
}
