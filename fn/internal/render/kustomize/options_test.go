package kustomize

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
)

func TestOfflineRefusesWhatKustomizeWouldFetch(t *testing.T) {
	const host = "127.0.0.1:1"
	for _, line := range []string{
		"resources: ['https://user:secret@" + host + "/org/repo//base']", "components: ['ssh://git@" + host + "/org/repo']",
		"bases: ['git@127.0.0.1:org/repo']", "patches: [{path: 'http://" + host + "/p.yaml'}]",
		"configMapGenerator: [{name: c, files: ['key=http://" + host + "/f']}]", "helmCharts: [{name: c, repo: 'http://" + host + "'}]",
	} {
		tree{"app/kustomization.yaml": "resources: [../base]", "base/kustomization.yaml": line}.Enter(t)
		if _, err := Build("app", Options{Offline: true}); err == nil || !strings.Contains(err.Error(), "base needs") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

func TestGeneratedFilesAreLeftOut(t *testing.T) {
	suffix := func(s string) string {
		return "{apiVersion: builtin, kind: SuffixTransformer, metadata: {name: t}, suffix: " + s + ", fieldSpecs: [{path: metadata/name}]}"
	}
	tree{
		"base/kustomization.yaml": "resources: [pod.yaml]\ntransformers: [berth.gen.yaml]", "base/pod.yaml": pod, "base/berth.gen.yaml": suffix("-base"),
		"app/kustomization.yaml": "resources: [../base]\ntransformers: [./berth.gen.yaml]",
	}.Enter(t)
	own, all := buildApp(t, Options{}), buildApp(t, Options{Uncompiled: true})
	none, err := all.Rebuild(Overlay{files.Resolve("app/berth.gen.yaml"): []byte(suffix("-app"))})
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(own.File.Resources, all.File.Resources, none.File.Resources); got != "[Pod/web-base] [Pod/web] [Pod/web-base-app]" {
		t.Error(got)
	}
	if want := []string{files.Resolve("app"), files.Resolve("base")}; !own.IsCompiled() || !slices.Equal(own.Compiled, want) || !slices.Equal(own.Included, want[1:]) {
		t.Errorf("compiled %q, included %q", own.Compiled, own.Included)
	}
}

func TestOrigins(t *testing.T) {
	tree{
		"base/kustomization.yaml": "resources: [all.yaml]\nnamePrefix: x-\npatches: [{path: patch.yaml}]", "base/patch.yaml": pod,
		"base/all.yaml":          "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n---\n" + pod,
		"app/kustomization.yaml": "resources: [../base]\nnamespace: shop\nconfigMapGenerator: [{name: c}]",
	}.Enter(t)
	all := filepath.FromSlash("base/all.yaml")
	got := buildApp(t, Options{}).Origins()
	samePlace := func(a, b resource.Origin) bool { return a.File == b.File && a.Index == b.Index }
	if !slices.EqualFunc(got, []resource.Origin{{File: all}, {}, {File: all, Index: 1}}, samePlace) {
		t.Error(got)
	}
}

// A schema makes a patch merge a custom resource's list, where it would replace it.
func TestASchemaReachesOnlyItsOwnBuild(t *testing.T) {
	const (
		thing         = "{apiVersion: x.example/v1, kind: X, metadata: {name: x}, list: [{name: %s}]}"
		kustomization = "resources: [../base]\npatches: [{path: patch.yaml}]\n"
	)
	tree{
		"base/kustomization.yaml": "resources: [x.yaml]", "base/x.yaml": fmt.Sprintf(thing, "a"),
		"1/kustomization.yaml": kustomization, "1/patch.yaml": fmt.Sprintf(thing, "b"),
		"2/kustomization.yaml": kustomization + "openapi: {path: schema.json}", "2/patch.yaml": fmt.Sprintf(thing, "b"),
		"2/schema.json": `{"definitions": {"x": {"x-kubernetes-group-version-kind": [{"group": "x.example", "version": "v1", "kind": "X"}], "properties":
			{"list": {"type": "array", "items": {"type": "object"}, "x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": "name"}}}}}`,
	}.Enter(t)
	var builds sync.WaitGroup
	for _, want := range []int{1, 1, 1, 2, 1, 1, 2, 1} {
		builds.Go(func() {
			if result, err := Build(fmt.Sprint(want), Options{}); err != nil {
				t.Error(err)
			} else if list := result.File.Resources[0].Node.Get("list"); list.Len() != want {
				t.Errorf("folder %d gives %s", want, list.JSON())
			}
		})
	}
	builds.Wait()
}
