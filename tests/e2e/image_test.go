//go:build e2e

package e2e

import (
	"crypto/x509"
	"debug/elf"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testimage"
)

// stage is what the tests of the container share, since the image takes a
// while to build.
type stage struct {
	testimage.Image
	registry      *registry
	single, index pushed
}

// function returns the annotation that has kustomize run the image.
func (s stage) function(fields ...string) string {
	return "container: {" + strings.Join(append([]string{"image: '" + s.Name + "'"}, fields...), ", ") + "}"
}

func (s stage) app() string { return deployment(s.single.name, s.index.name) }

func TestContainer(t *testing.T) {
	harness.Need(t, "kustomize", "kpt", "git")
	s := stage{Image: testimage.Build(t, runtime.GOARCH), registry: startRegistry(t)}
	s.single = s.registry.push(t, "shop/web:1.0")
	s.index = s.registry.push(t, "shop/proxy:2.0", "linux/amd64", "linux/arm64")

	t.Run("contents", func(t *testing.T) { checkImage(t, s.Image, runtime.GOARCH) })
	t.Run("version", func(t *testing.T) {
		out := harness.Command{Env: s.Env}.Run(t, "podman", "run", "--rm", "--network=none", "--read-only", s.Name, "version")
		wantText(t, out.Stdout, "berth "+testimage.Version+" ")
	})
	t.Run("kustomize build", s.kustomizeBuild)
	t.Run("kustomize from a lock", s.kustomizeFromLock)
	t.Run("kustomize with no network and no lock", s.kustomizeWithoutNetwork)
	t.Run("kpt fn eval", s.kptEval)
	t.Run("kpt fn render", s.kptRender)
	t.Run("kpt fn doc", s.kptDoc)
	t.Run("kpt failure", s.kptFailure)
	t.Run("kpt with no network and no lock", s.kptWithoutNetwork)
	t.Run("kpt at the root", s.kptAtRoot)
	t.Run("credentials", s.credentials)
}

func TestOtherArchitecture(t *testing.T) {
	arch := "arm64"
	if runtime.GOARCH == arch {
		arch = "amd64"
	}
	checkImage(t, testimage.Build(t, arch), arch)
}

// checkImage looks into an image without running it.
func checkImage(t *testing.T, image testimage.Image, arch string) {
	w := newWorkspace(t, image.Env, nil)
	out := w.Run(t, "podman", "image", "inspect", "--format={{.Os}}/{{.Architecture}} {{.Config.User}}", image.Name)
	wantText(t, out.Stdout, "linux/"+arch+" 65534:65534")

	container := strings.TrimSpace(w.Run(t, "podman", "create", "--pull=never", "--network=none", image.Name).Stdout)
	defer w.Run(t, "podman", "rm", container)
	w.Run(t, "podman", "cp", container+":/.", ".")
	content := w.snapshot(t)
	wantText(t, content["etc/passwd"], "nobody:x:65534:")
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(content["etc/ssl/certs/ca-certificates.crt"])) {
		t.Error("the image has no CA roots")
	}
	wantStatic(t, filepath.Join(w.Dir, "berth"), arch)
}

func wantStatic(t *testing.T, path, arch string) {
	t.Helper()
	binary, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer binary.Close()
	if want := map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[arch]; binary.Machine != want {
		t.Errorf("%s is for %v, want %v", path, binary.Machine, want)
	}
	if binary.Section(".interp") != nil {
		t.Errorf("%s is linked dynamically", path)
	}
}
