package kustomize

import (
	"cmp"
	"slices"

	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Releases returns the build's helmCharts as releases. They are close enough to tell what the charts ask
// of a cluster, but only kustomize says what they render to.
func (r *Result) Releases() []*chart.Release { return r.input.releases }

func (d *rewriter) releaseOf(dir string, k *yamledit.Node, c helmChart, source chart.Source) *chart.Release {
	inFile := func(path *yamledit.Node) chart.Values {
		data, _ := d.disk.ReadFile(absoluteIn(dir, path.Text())) // kustomize reports what is wrong with the file.
		values, _ := chart.ParseValuesFile(data)
		return values
	}
	inline, _ := chart.ParseValues([]byte(c.Get("valuesInline").JSON()))
	layers := []chart.Values{inFile(c.Get("valuesFile")), inline}
	if c.text("valuesMerge") == "merge" {
		slices.Reverse(layers)
	} else if c.text("valuesMerge") == "replace" && inline != nil {
		layers = layers[1:]
	}
	for _, path := range c.Get("additionalValuesFiles").Items() {
		layers = append(layers, inFile(path))
	}

	stated := *cmp.Or(d.Deployment.capabilities(), &chart.Capabilities{})
	stated.KubeVersion = cmp.Or(c.text("kubeVersion"), stated.KubeVersion)
	if apis := c.Get("apiVersions").Items(); len(apis) > 0 {
		stated.APIVersions = nil
		for _, api := range apis {
			stated.APIVersions = append(stated.APIVersions, api.Text())
		}
	}
	release := &chart.Release{
		Name:      cmp.Or(c.text("releaseName"), "release-name"),
		Namespace: cmp.Or(c.text("namespace"), k.Get("namespace").Text()),
		Source:    source,
		Runs:      chart.RunOnSync(),
		Template:  &chart.Template{Capabilities: stated, SkipsCRDs: true},
	}
	for _, values := range layers {
		release.Values = chart.Merge(release.Values, values)
	}
	return release
}
