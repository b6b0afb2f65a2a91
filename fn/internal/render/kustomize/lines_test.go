package kustomize

import (
	"testing"

	"berth.fn/berth/fn/internal/api/report"
)

func TestResultsHaveTheLinesOfTheOriginFile(t *testing.T) {
	tree{
		"app/kustomization.yaml": "resources: [all.yaml]\nnamePrefix: x-\nconfigMapGenerator: [{name: settings}]",
		"app/all.yaml": `apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Service
    metadata: {name: web}
    spec: {type: NodePort}
---
# kustomize drops this comment, and sorts the keys.
kind: Pod
apiVersion: v1
spec:
  containers:
    - name: web
      image: web:1
metadata: {name: web}
`,
	}.Enter(t)
	want := map[string]int{"Service": 4, "Pod": 15, "ConfigMap": 0}
	fields := map[string]string{"Service": "status", "Pod": "spec.containers[name=web].image"}

	build := buildApp(t, Options{})
	origins := build.Origins()
	if len(origins) != len(want) {
		t.Fatalf("the build has %v", build.File.Resources)
	}
	for i, r := range build.File.Resources {
		at := report.Place{Resource: r, Field: fields[r.Kind]}
		if line := at.LineInFile(); line != 0 {
			t.Errorf("%s has the line %d of kustomize's output", r, line)
		}
		r.Origin = origins[i]
		if line := at.LineInFile(); line != want[r.Kind] {
			t.Errorf("%s is on line %d, want %d", r, line, want[r.Kind])
		}
	}
}
