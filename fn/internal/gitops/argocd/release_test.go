package argocd

import (
	"context"
	"io/fs"
	"testing"
	"testing/fstest"

	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// countingCluster has a chart and no objects, and counts how often it is asked for one.
type countingCluster struct {
	gitops.Cluster
	asked int
}

func (*countingCluster) Root() string          { return "/fleet" }
func (*countingCluster) HasFolder(string) bool { return true }

func (*countingCluster) Checkout() gitops.Checkout {
	return gitops.Checkout{URLs: []string{"https://example.test/fleet"}}
}

func (*countingCluster) FS() fs.FS {
	return fstest.MapFS{"web/Chart.yaml": {Data: []byte("{apiVersion: v2, name: web, version: 1.0.0}")}}
}

func (c *countingCluster) Find(gitops.Reference) []*resource.Resource {
	c.asked++
	return nil
}

// emptyCharts renders every chart to nothing.
type emptyCharts struct{ gitops.Tools }

func (emptyCharts) Template(context.Context, *chart.Release) ([]*resource.Resource, *chart.Error) {
	return nil, nil
}

// Releases are rendered side by side, and the search for units notes each answer of a cluster without a lock.
func TestRenderingAsksTheClusterForNoObject(t *testing.T) {
	web := document(t, "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web}, spec: {source: {repoURL: 'https://example.test/fleet', path: web}}}")
	cluster := &countingCluster{}
	targets, _ := Deployer{}.Targets(web, cluster)
	if len(targets) != 1 || targets[0].Release == nil {
		t.Fatalf("the targets are %v, and not one release", targets)
	}

	before := cluster.asked
	if _, err := targets[0].Release.Render(t.Context(), emptyCharts{}); err != nil {
		t.Fatal(err)
	}
	if cluster.asked != before {
		t.Errorf("rendering has asked for %d objects", cluster.asked-before)
	}
}
