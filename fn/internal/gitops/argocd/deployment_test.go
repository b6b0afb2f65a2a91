package argocd

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/tests/harness"
)

const pod = "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: main, image: 'app:1'}]}}\n"

type tree = harness.Tree

func document(t *testing.T, text string) *resource.Resource {
	t.Helper()
	f, err := files.Parse("", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return f.Resources[0]
}

// Argo CD runs `kustomize edit` for each setting, and then `kustomize build`.
func TestArgoCDBuildsAsKustomizeEditDoes(t *testing.T) {
	harness.Need(t, "kustomize")
	var containers []string
	for _, name := range []string{"a", "b", "c", "d", "e", "f", "g"} {
		containers = append(containers, fmt.Sprintf("{name: %s, image: '%[1]s:0'}", name))
	}
	tree{
		"app/kustomization.yaml":   "resources: [all.yaml]\nnamePrefix: old-\nimages: [{name: c, newName: cc, newTag: '1'}, {name: b, newName: bb, newTag: '1'}, {name: a, newName: aa, newTag: '1'}]",
		"app/all.yaml":             "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [" + strings.Join(containers, ", ") + "]}}}}",
		"extra/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [pod.yaml]", "extra/pod.yaml": pod,
	}.Enter(t)
	images := []string{"a:2", "b=*:3", "c=x:*", "d=host:5000/e", "e@sha256:ee", "f=g:4@sha256:ff", "g=*:5"}
	application := document(t, `{kind: Application, source: {kustomize: {namePrefix: p-, nameSuffix: -s, namespace: shop, components: [../extra, ../gone],
		ignoreMissingComponents: true, replicas: [{name: web, count: "3"}], commonLabels: {l: v}, commonAnnotations: {a: v}, images: ['`+strings.Join(images, "', '")+`']}}}`)
	result, err := kustomize.Build("app", kustomize.Options{Deployment: deployment(application, application.Node.Get("source").Get("kustomize"))})
	if err != nil {
		t.Fatal(err)
	}
	got, err := files.Join([]*files.File{result.File})
	if err != nil {
		t.Fatal(err)
	}

	for _, args := range []string{
		"set nameprefix p-", "set namesuffix -- -s", "set image " + strings.Join(images, " "), "set replicas web=3", "add label l:v", "add annotation a:v",
		"set namespace shop", "add component ../extra",
	} {
		harness.Command{Dir: "app"}.Run(t, "kustomize", strings.Fields("edit "+args)...)
	}
	if diff := cmp.Diff(harness.Command{Dir: "app"}.Run(t, "kustomize", "build").Stdout, string(got)); diff != "" {
		t.Errorf("(-kustomize +berth):\n%s", diff)
	}
}
