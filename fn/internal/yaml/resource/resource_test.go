package resource

import (
	"fmt"
	"testing"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

func read(t *testing.T, text string) *Resource {
	t.Helper()
	stream, err := yamledit.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return New(stream.Docs()[0])
}

func describe(r *Resource) string {
	return fmt.Sprintf("%s %q %q {%s %d} %v", r, r.Group, r.Version, r.File, r.Index, r.Former)
}

func TestNew(t *testing.T) {
	for text, want := range map[string]string{
		"[]": `document "" "" { 0} {[] []}`,
		"{apiVersion: v1, kind: Pod, metadata: {generateName: a-, annotations: [b]}}":                     `Pod/a- "" "v1" { 0} {[] []}`,
		"{metadata: {annotations: {config.kubernetes.io/path: a.yaml, config.kubernetes.io/index: '2'}}}": `document "" "" {a.yaml 2} {[] []}`,
		`{apiVersion: apps/v1, kind: Deployment, metadata: {name: p-a, namespace: n, annotations: {
			` + PreviousNames + `: "a,a,p-a", ` + PreviousNamespaces + `: "default,n,_non_namespaceable_"}}}`: `Deployment/n/p-a "apps" "v1" { 0} {[a] [default]}`,
	} {
		if got := describe(read(t, text)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMembers(t *testing.T) {
	list := read(t, `{apiVersion: batch/v1, kind: JobList, metadata: {annotations: {config.kubernetes.io/path: a.yaml}},
		items: [{metadata: {name: a}}, {apiVersion: v1, kind: Pod}]}`)
	members := list.Members()
	got := describe(members[0]) + ", " + describe(members[1])
	if want := `Job/a "batch" "v1" {a.yaml 0} {[] []}, Pod "" "v1" {a.yaml 0} {[] []}`; !list.IsList() || got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if read(t, "{kind: AllowList, spec: {}}").IsList() {
		t.Error("a kind without items is a List")
	}
}

func TestIsLocal(t *testing.T) {
	for text, want := range map[string]bool{
		"apiVersion: v1":                                          false,
		"apiVersion: kpt.dev/v1":                                  true,
		"apiVersion: berth.fn/v2":                                 true,
		"apiVersion: kustomize.config.k8s.io/v1beta1":             true,
		"apiVersion: kustomize.toolkit.fluxcd.io/v1":              false,
		"metadata: {annotations: {" + LocalConfig + ": 'true'}}":  true,
		"metadata: {annotations: {" + LocalConfig + ": 'false'}}": false,
	} {
		if got := read(t, text).IsLocal(); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}

func TestMarker(t *testing.T) {
	r := read(t, "metadata: {labels: {a: label, b: label}, annotations: {a: annotation}}")
	for key, want := range map[string]string{"a": "annotation", "b": "label", "c": ""} {
		if got, ok := r.Marker(key); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, %t, want %q", key, got, ok, want)
		}
	}
}
