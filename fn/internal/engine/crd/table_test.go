package crd

import (
	"strings"
	"testing"

	"berth.fn/berth/fn/internal/yaml/resource"
)

func TestTableReadsBack(t *testing.T) {
	_, lines, _ := strings.Cut(table, "\n# Derived from ")
	_, lines, _ = strings.Cut(lines, "\n")
	if lines == "" {
		t.Fatal("the table has no credit, or no kinds")
	}
	for line := range strings.Lines(lines) {
		key, text, _ := strings.Cut(line, " ")
		if again := TableLine(mustDecode(key, text)); again != line {
			t.Errorf("read %s, wrote %s", line, again)
		}
	}
}

func TestFromTable(t *testing.T) {
	r := &resource.Resource{Group: "postgresql.cnpg.io", Kind: "Cluster", Version: "v1"}
	if k := FromTable(r); k == nil || k.Image.String() != "spec.imageName" {
		t.Errorf("got %+v", k)
	}
	r.Version = "v99"
	if k := FromTable(r); k != nil {
		t.Errorf("an unknown version got %+v", k)
	}
}
