package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

func podRunning(t *testing.T, image string) *resource.Resource {
	t.Helper()
	return parse(t, fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {containers: [{name: c, image: %q}]}}}}", image))
}

func outputs(out engine.Outcome) (items []*resource.Resource) {
	for _, node := range out.Items {
		items = append(items, resource.New(node))
	}
	return items
}

func hasWarning(results report.Results) bool {
	return strings.Contains(strings.Join(results.Lines(), "\n"), "warning")
}

// The author's digest is also berth's pin of app:1, and has to stay in both cases.
func TestAuthorsDigestOfAnotherTagStays(t *testing.T) {
	e := newEngine(t, "")
	digest := digestOf("r.example/app:1")
	keeps := func(out engine.Outcome) []*resource.Resource {
		t.Helper()
		if hasWarning(out.Results) || out.Results.Failed() || !strings.Contains(out.Items[1].Get("spec").JSON(), digest) {
			t.Fatalf("got %s, %q", out.Items[1].JSON(), out.Results.Lines())
		}
		return outputs(out)
	}
	pinned := outputs(apply(t, e, deployments(t, "app"), engine.Sources{}))
	for name, items := range map[string][]*resource.Resource{
		"it was there before the pin, and its tag has moved on": append(deployments(t, "app"), podRunning(t, "r.example/app:stable@"+digest)),
		"it came later, and its tag has that digest":            append(pinned, podRunning(t, "r.example/app:1-alias@"+digest)),
	} {
		t.Run(name, func(t *testing.T) {
			once := keeps(apply(t, e, items, engine.Sources{}))
			if twice := keeps(apply(t, e, once, engine.Sources{Offline: true})); !yamledit.Equal(once[1].Node, twice[1].Node) {
				t.Errorf("a second run gives %s", twice[1].Node.JSON())
			}
			if back := engine.Revert(once).Items[1]; !yamledit.Equal(back, items[1].Node) {
				t.Errorf("revert gives %s", back.JSON())
			}
		})
	}
	// A check accepts a record that does not say whose the digest is.
	items := append(pinned, podRunning(t, "r.example/app:1-alias@"+digest))
	keeps(verified(t, e, items, engine.Sources{}, engine.Known, engine.RefuseUnpinned, engine.Registry).Compare(t.Context()))
}

// The shorter tag has moved on since the author pinned it, so the registry no longer has the pair.
func TestAuthorsDigestOfALikelyAliasStays(t *testing.T) {
	for pinned, authored := range map[string]string{"1.27.3": "1.27", "1.27.3-alpine": "1.27-alpine"} {
		image := "r.example/app:" + authored + "@" + digestOf("r.example/app:"+pinned)
		other := parse(t, fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: b}, spec: {containers: [{name: c, image: 'r.example/app:%s'}]}}", pinned))
		out := apply(t, newEngine(t, ""), []*resource.Resource{podRunning(t, image), other}, engine.Sources{})
		if out.Results.Failed() || !strings.Contains(out.Items[0].Get("spec").JSON(), image) {
			t.Errorf("beside %s: got %s, %q", pinned, out.Items[0].JSON(), out.Results.Lines())
		}
	}
}

func TestCopyAmongUnrenderedFilesIsCorrected(t *testing.T) {
	e := newEngine(t, "")
	out := apply(t, e, append(deployments(t, "app"), podRunning(t, "r.example/app:2@"+digestOf("r.example/app:1"))), engine.Sources{})
	if out.Results.Failed() || !strings.Contains(out.Items[1].Get("spec").JSON(), "app:2@"+digestOf("r.example/app:2")) {
		t.Errorf("got %s, %q", out.Items[1].JSON(), out.Results.Lines())
	}
}
