// Package compile_test runs `berth compile` on random repositories, and builds the
// result with the real kustomize and flux.
package compile_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"berth.fn/berth/fn/cli"
	"berth.fn/berth/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// enterNewFolder makes an empty folder the current one, both for berth and for other programs.
func enterNewFolder(t *testing.T) harness.Command {
	dir := t.TempDir()
	t.Chdir(dir)
	return harness.Command{Dir: dir}
}

// tryBerth runs the command line in process, since the tests need it hundreds of times.
func tryBerth(t *testing.T, args ...string) harness.Output {
	var stdout, stderr strings.Builder
	status := cli.Run(t.Context(), args, strings.NewReader(""), &stdout, &stderr)
	return harness.Output{Stdout: stdout.String(), Stderr: stderr.String(), Status: status}
}

// berth is tryBerth for a command that has to succeed.
func berth(t *testing.T, args ...string) harness.Output {
	t.Helper()
	out := tryBerth(t, args...)
	if out.Status != 0 {
		t.Fatalf("berth %s: exit status %d\n%s%s", strings.Join(args, " "), out.Status, out.Stdout, out.Stderr)
	}
	return out
}

func (tr tree) write(t *testing.T, root string) {
	for path, text := range tr {
		path = filepath.Join(root, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

// values returns each scalar of a stream by its path, without berth's record and Flux's
// labels. A container stands in a path by its name, and other elements by their index.
func values(t *testing.T, stream string) map[string]string {
	found := map[string]string{}
	var walk func(path string, n *yaml.Node)
	walk = func(path string, n *yaml.Node) {
		for i, child := range n.Content {
			switch {
			case n.Kind == yaml.MappingNode && i%2 == 1:
				walk(path+"/"+n.Content[i-1].Value, child)
			case n.Kind == yaml.SequenceNode && strings.HasSuffix(path, "/containers"):
				walk(path+"/"+yaml.GetValue(yaml.NewRNode(child).Field("name").Value), child)
			case n.Kind == yaml.SequenceNode:
				walk(fmt.Sprint(path, "/", i), child)
			}
		}
		if n.Kind == yaml.ScalarNode && !strings.HasSuffix(path, "berth.fn/applied") && !strings.Contains(path, "/labels/kustomize.toolkit") {
			found[path] = n.Value
		}
	}
	for decoder := yaml.NewDecoder(strings.NewReader(stream)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return found
		} else if err != nil {
			t.Fatal(err)
		}
		if r := yaml.NewRNode(doc.Content[0]); !r.IsTaggedNull() { // flux ends with an empty document.
			walk(r.GetKind()+"/"+r.GetName(), r.YNode())
		}
	}
}

func fluxKustomization(dir, settings string) string {
	return fmt.Sprintf("apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: %s, namespace: flux-system}\n"+
		"spec: {path: ./%[1]s, interval: 1h, prune: true, sourceRef: {kind: GitRepository, name: flux-system}, %s}\n", dir, settings)
}

func TestKustomizeAndFluxBuildWhatBerthRenders(t *testing.T) {
	harness.Need(t, "kustomize", "flux")
	renamed := 0
	for seed := range uint64(12) {
		m, in := newModel(seed), enterNewFolder(t)
		files := m.files()
		outerImages := m.pick("", "{name: r.example/a, newName: r.example/fork}", "{name: r.example/a, newTag: '19'}")
		maps.Copy(files, tree{
			"outer/kustomization.yaml": "resources: [../app]\nnamePrefix: o-\nimages: [" + outerImages + "]",
			"flux/app.yaml":            fluxKustomization("app", "wait: true"),
			"flux/outer.yaml":          fluxKustomization("outer", m.pick("wait: true", "targetNamespace: prod", "nameSuffix: -f, images: [{name: r.example/b, newTag: '19'}]")),
		})
		files.write(t, in.Dir)
		said := in.Run(t, "berth", "compile", "--offline").Stderr
		if strings.Contains(said, "withheld") {
			t.Errorf("seed %d: %s", seed, said)
		}
		berth(t, "check", "-R", "--offline")
		for _, unit := range []string{"outer", "app"} {
			built := in.Run(t, "flux", "build", "kustomization", unit, "--dry-run", "--path", unit, "--kustomization-file", "flux/"+unit+".yaml").Stdout
			if diff := cmp.Diff(values(t, berth(t, "render", "-R", "--offline", unit).Stdout), values(t, built)); diff != "" {
				t.Errorf("seed %d, %s (-berth +flux):\n%s", seed, unit, diff)
			}
			checkDigests(t, built)
			renamed += strings.Count(built, "r.example/fork")
			if strings.Contains(files["flux/"+unit+".yaml"], "images") {
				continue // The file pins the tags that Flux sets, and kustomize alone has others.
			}
			want := values(t, berth(t, "render", "-c", "berth.yaml", "--offline", unit).Stdout)
			if diff := cmp.Diff(want, values(t, in.Run(t, "kustomize", "build", unit).Stdout)); diff != "" {
				t.Errorf("seed %d, %s (-berth +kustomize):\n%s", seed, unit, diff)
			}
		}
	}
	if renamed == 0 {
		t.Error("in no seed does the outer unit rename a pinned image")
	}
}

func TestAStaleFileIsHarmless(t *testing.T) {
	harness.Need(t, "kustomize")
	builds := map[bool]int{}
	for seed := range uint64(15) {
		in := enterNewFolder(t)
		newModel(seed).files().write(t, in.Dir)
		berth(t, "compile", "--offline")
		for round := range uint64(8) {
			m := newModel(seed)
			m.Rand = rand.New(rand.NewPCG(seed, round+1))
			edit := m.edit()
			edited := m.files()
			edited["app/kustomization.yaml"] += "transformers: [berth.gen.yaml]\n"
			edited.write(t, in.Dir)

			built := in.Try(t, "kustomize", "build", "app")
			switch builds[built.Status == 0]++; {
			case built.Status == 0:
				checkDigests(t, built.Stdout)
				checkPlaces(t, built.Stdout, berth(t, "render", "-c", "berth.yaml", "--offline", "app").Stdout)
			case edit == "bump":
				t.Errorf("a new tag fails the build: %s", built.Stderr)
			case tryBerth(t, "check", "-R", "--offline").Status != 1:
				t.Error("check passes, although kustomize fails")
			}
			if t.Failed() {
				t.Fatalf("seed %d, round %d: %s", seed, round, edit)
			}
		}
	}
	if builds[true] < 50 || builds[false] < 10 {
		t.Errorf("%d builds succeeded and %d failed, so one outcome is hardly tested", builds[true], builds[false])
	}
}

var (
	pin      = regexp.MustCompile(`(r\.example/[a-z.]+:[\w.]+)?@(sha256:\w+)`)
	nameHash = regexp.MustCompile(`(name: (\w-)?c(-s)?)-\w{10}`)
)

// checkDigests checks that each digest is that of its own image, or the author's.
func checkDigests(t *testing.T, built string) {
	for _, match := range pin.FindAllStringSubmatch(built, -1) {
		if match[2] != digestOf(match[1]) && match[2] != digestOf("own") {
			t.Errorf("%s has the digest of another image", match[0])
		}
	}
}

// checkPlaces compares a build that has a stale file with the policy's present result.
func checkPlaces(t *testing.T, built, rendered string) {
	// The hash in the ConfigMap's name follows from its content.
	got, want := values(t, nameHash.ReplaceAllString(built, "$1")), values(t, nameHash.ReplaceAllString(rendered, "$1"))
	pins := func(bare, pinned string) bool {
		return strings.HasPrefix(pinned, bare+"@") || strings.HasPrefix(pinned, bare+":latest@")
	}
	paths := maps.Clone(got)
	maps.Copy(paths, want)
	for path := range paths {
		switch isNew := strings.Contains(path, "/containers/new/"); {
		case got[path] == want[path]:
		case pins(got[path], want[path]): // The image is left unpinned.
		case isNew && got[path] == "": // A new container lacks its settings.
		case isNew && pins(want[path], got[path]): // It has the pin that its image has elsewhere.
		default:
			t.Errorf("%s is %q, and the policy wants %q", path, got[path], want[path])
		}
	}
}
