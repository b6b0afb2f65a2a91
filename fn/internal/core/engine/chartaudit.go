package engine

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/chart"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// auditCharts is Audit for the releases of a run. It does not render them again. The
// pins of a chart stand if a HelmRelease is deployed with the spec that the run gave it.
func (out *Outcome) auditCharts(deployed []*resource.Resource, cause Cause) (results report.Results) {
	for _, o := range out.releases {
		out.Images = append(out.Images, o.inventory...)
		stands := slices.ContainsFunc(deployed, func(r *resource.Resource) bool { return chart.IsRelease(r) && rendersAlike(r.Node, o.output) })
		pins := 0
		for _, part := range o.release.resources {
			var own report.Results
			for _, image := range part.plan.Images {
				switch isPin := image.Written().Digest != image.Authored.Digest; {
				case cause.Static && image.Update == config.EveryRun:
					own.Warnf(cause.Reason, image.Place(), "%q is deployed without a digest: %s", image.Site.Text, staticEveryRun)
					own[len(own)-1].Incomplete = true
				case isPin && !stands && image.Verify != nil:
					own.Errorf(report.Unverified, image.Place(), "%q must be signed (spec.verify[%d]), but is deployed without that check: %s", image.Site.Text, image.Verify[0], cause.Why)
				case isPin && !stands:
					pins++
				}
			}
			results = append(results, aboutRelease(o, part, own)...)
		}
		out.Counts = out.Counts.Plus(Counts{Pinned: o.counts.Pinned - pins, Unpinned: o.counts.Unpinned + pins})
		if pins > 0 {
			results.Warnf(cause.Reason, report.Place{Resource: o.current, Field: "spec.postRenderers"},
				"is not deployed with the post-renderer, version and values that pin %s of its chart: %s", report.Count(pins, "image"), cause.Why)
			results[len(results)-1].Incomplete = true
		}
	}
	out.hideSecrets(results)
	return results
}

// rendersAlike leaves references aside, since kustomize gives those their final names last.
func rendersAlike(a, b *yamledit.Node) bool {
	a, b = a.Get("spec"), b.Get("spec")
	return yamledit.Equal(a.Get("values"), b.Get("values")) && yamledit.Equal(a.Get("postRenderers"), b.Get("postRenderers")) &&
		yamledit.Equal(a.Get("chart").Get("spec").Get("version"), b.Get("chart").Get("spec").Get("version"))
}
