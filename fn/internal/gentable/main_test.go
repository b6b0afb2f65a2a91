package main

import (
	"os"
	"slices"
	"testing"
	"testing/fstest"
)

func TestTableOfCRDsAndSchemas(t *testing.T) {
	const schema = `{"properties": {"spec": {"properties": {"imagePullPolicy": {"type": "string"}}}}}`
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"example.com/widget_v1.json": {Data: []byte(schema)},
		"example.com/widget_v2.json": {Data: []byte(schema)},
		"example.com/route_v1.json":  {Data: []byte(`{"properties": {}}`)},
		"crds/gadget.yaml": {Data: []byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  spec: {group: example.com, names: {kind: Gadget}, versions: [{name: v1, schema: {openAPIV3Schema: ` + schema + `}}]}}`)},
	}); err != nil {
		t.Fatal(err)
	}
	want := []string{
		`example.com/gadget {"versions":["v1"],"pullPolicy":"spec.imagePullPolicy"}` + "\n",
		`example.com/widget {"versions":["v1","v2"],"pullPolicy":"spec.imagePullPolicy"}` + "\n",
	}
	if got, err := tableOf(dir); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := tableOf(t.TempDir()); err == nil {
		t.Error("an empty folder would empty the table")
	}
}
