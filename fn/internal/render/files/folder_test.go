package files

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const pod = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\n"

func TestReader(t *testing.T) {
	tree{
		"a.yaml": pod, "sub/b.YML": pod, "sub/c.json": `{"apiVersion": "v1", "kind": "Pod"}`,
		"skipped.yaml": pod, ".hidden/d.yaml": pod, "e.yaml.orig": pod, "named.txt": pod,
		"values.yaml": "image: web\n", "notes.yaml": "this: is: not yaml\n",
		"broken.yaml":                pod + "\tuid: 1\n",
		"template.yaml":              pod + "{{- include \"x\" . }}\n",
		"overlay/kustomization.yaml": "", "overlay/patch.yaml": pod,
		"chart/Chart.yaml": "apiVersion: v2\nname: x\n", "chart/templates/pod.yaml": pod, "chart/crds/crd.yaml": pod,
		"chart/charts/sub/Chart.yaml": "", "chart/charts/sub/templates/pod.yaml": pod,
	}.enter(t)
	must(t, os.Symlink("..", "sub/loop"))
	must(t, os.Symlink("a.yaml", "link.yaml"))

	var r Reader
	r.Skip("skipped.yaml")
	for _, path := range []string{".", "a.yaml", "named.txt", "missing.yaml"} {
		r.Add(path)
	}
	got := map[string][]string{"templates": r.Templates, "kustomizations": r.Kustomizations, "charts": r.Charts}
	for _, f := range r.Files {
		got["files"] = append(got["files"], filepath.ToSlash(f.Path))
	}
	for _, err := range r.Errors {
		got["errors"] = append(got["errors"], err.(*Error).Path) //nolint:errorlint // It must not be wrapped.
	}
	want := map[string][]string{
		"files":          {"a.yaml", "chart/crds/crd.yaml", "sub/b.YML", "sub/c.json", "named.txt"},
		"errors":         {"broken.yaml", "missing.yaml"},
		"templates":      {"template.yaml"},
		"kustomizations": {"overlay"},
		"charts":         {"chart"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestReaderNamesWhatOnlyLooksLikeAManifest(t *testing.T) {
	prefixed := func(prefix string) string {
		return prefix + strings.ReplaceAll(strings.TrimSpace(pod), "\n", "\n"+prefix) + "\n"
	}
	for text, want := range map[string]string{
		prefixed("\u00A0"):                          "line 1 has a no-break space",
		prefixed("\u3000"):                          "line 1 has the unusual space U+3000",
		prefixed("\u200B"):                          "line 1 has the invisible character U+200B",
		prefixed("+"):                               `its keys are "+apiVersion", "+kind" and "+metadata"`,
		pod + "---\n" + prefixed("\u00A0"):          "line 6 has a no-break space",
		pod + "---\n" + prefixed("+"):               "line 6: the document looks like a manifest",
		strings.ReplaceAll(pod, " ", "\u00A0"):      "has a no-break space",
		strings.ReplaceAll(pod, "  ", "\u00A0 "):    "line 4 has a no-break space",
		strings.ReplaceAll(pod, "  ", " \u00A0"):    "line 4 has a no-break space",
		strings.ReplaceAll(pod, "Pod", "“Pod”"):     "line 2 has typographic quotes",
		strings.ReplaceAll(pod, ":", "："):           "is one string",
		"{“apiVersion”: “v1”, “kind”: “Pod”}":       "line 1 has typographic quotes",
		"ApiVersion: v1\nKind: Pod\nMetadata: {}\n": `its keys are "ApiVersion", "Kind" and "Metadata"`,
		pod + "images:\n- match: *\n":               "line 6 has a value that starts with *",
		pod + "images: [{match: *app}]\n":           "line 5 has a value that starts with *",
		pod + "hosts: [*.example.com]\n":            "line 5 has a value that starts with *",

		// These are as their authors meant them.
		pod + "data:\n  a: “b”\u00A0\n  \"\u00A0\": c\n": "",
		"\u00A0greeting: “hello”\n":                      "",
		"api_version: v1\nkind: Pod\nmetadata_x: {}\n":   "",
	} {
		tree{"file.yaml": text}.enter(t)
		var r Reader
		r.Add(".")
		if got := errors.Join(r.Errors...); (got == nil) != (want == "") || got != nil && !strings.Contains(got.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, got, want)
		}
	}
}

func TestUpdateLeavesOtherDocumentsAlone(t *testing.T) {
	tree{"mixed.yaml": "notes: 1\n---\n" + pod}.enter(t)
	var r Reader
	r.Add(".")
	f, extra := r.Files[0], yamledit.Int(1)
	if rest := f.Update([]*yamledit.Node{f.Resources[0].Node.With("spec", yamledit.Map()), extra}); len(rest) != 1 || rest[0] != extra {
		t.Errorf("%d nodes are left", len(rest))
	}
	_, err := save(t.Context(), r.Files)
	must(t, err)
	tree{"mixed.yaml": "notes: 1\n---\n" + pod + "spec: {}\n"}.check(t)
}

func TestJoin(t *testing.T) {
	const utf16 = "\xff\xfea\x00:\x00 \x001\x00"
	for want, texts := range map[string][]string{
		utf16:                                    {utf16},
		"---\na: 1\n---\nb: 2\n":                 {utf16, "\uFEFFb: 2"},
		"---\n{}\n# c\n---\nb: 2\n":              {"{}", "# c\n---\nb: 2\n"},
		"---\na: 1\n...\n%YAML 1.1\n---\nb: 2\n": {"a: 1\n", "%YAML 1.1\n---\nb: 2\n"},
	} {
		var all []*File
		for _, text := range texts {
			f, err := Parse("input", []byte(text))
			must(t, err)
			all = append(all, f)
		}
		if got, err := Join(all); err != nil || string(got) != want {
			t.Errorf("%q: got %q, %v, want %q", texts, got, err, want)
		}
	}
}
