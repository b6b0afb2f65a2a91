package lock

import (
	"strings"
	"testing"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

func TestCharts(t *testing.T) {
	const before = head + `spec:
  images: []
  charts:
  - chart: oci://r.example/old
    requested: 1.0.0
    version: 1.0.0
    digest: <a>
  # The shop.
  - chart: oci://r.example/shop
    requested: 1.x
    version: 1.0.0
    digest: <b>
    manifest: <c>
`
	const after = head + `spec:
  images: []
  charts:
  - chart: https://r.example/new
    requested: "1.2"
    version: 1.2.3
    digest: <d>
  # The shop.
  - chart: oci://r.example/shop
    requested: 1.x
    version: 1.1.0
    digest: <e>
    manifest: <f>
`
	stream, items := parse(t, before)
	base, results := Read(items[0])
	if results != nil {
		t.Fatal(results)
	}
	moves, adds := NewChanges(), NewChanges()
	shop, added := ChartKey{"oci://r.example/shop", "1.x"}, ChartKey{"https://r.example/new", "1.2"}
	moves.Charts[shop] = Chart{shop, "1.1.0", expand("<e>"), expand("<f>")}
	adds.Charts[added] = Chart{added, "1.2.3", expand("<d>"), ""}
	merged, ok := Merge(base, base.With(moves).Only(moves), base.With(adds))
	got, err := stream.Render([]*yamledit.Node{merged.Node()})
	if !ok || err != nil || string(got) != expand(after) {
		t.Errorf("merged: %v, %v:\n%s", ok, err, got)
	}

	for fault, want := range map[*strings.Replacer]string{
		strings.NewReplacer("<a>", "sha256:../x"):                                  "not a sha256 digest",
		strings.NewReplacer("/old", "/shop", "requested: 1.0.0", "requested: 1.x"): "is there twice",
	} {
		_, items := parse(t, fault.Replace(before))
		if _, results := Read(items[0]); len(results) != 1 || !strings.Contains(results[0].Message(), want) {
			t.Errorf("got %v, want %q", results, want)
		}
	}
}
