package postrenderer

// A release that berth has rendered may still run more in the cluster, as with values that it cannot
// read. It gets its edits and counts as not seen. An earlier run may have seen more of it, so its
// stored edits have to stay.

import (
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops/argocd"
	"berth.fn/berth/fn/internal/gitops/flux"
	"berth.fn/berth/fn/internal/gitops/fluxoperator"
	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// hidesNoEdit are the causes that concern no stored edit. No run has edited what lookup finds or what is
// in crds/, and a gap in the lock hides nothing of the chart.
var hidesNoEdit = []report.Cause{report.ChartLookup, report.WorkloadAmongCRDs, report.UnlockedContent}

// hidesStored returns the reasons why the stored edits may be for something that this run does not see.
func (r *renders) hidesStored() []*problem.Error {
	var reasons []*problem.Error
	for _, release := range r.releases {
		for _, unseen := range release.Unseen {
			if !slices.Contains(hidesNoEdit, unseen.Cause) {
				reasons = append(reasons, unseen.Problem)
			}
		}
	}
	return reasons
}

// refuseLoss returns an error if new post-renderers would lack a stored edit that the cluster may need.
func (r *renders) refuseLoss(stored []*yamledit.Node) *chart.Error {
	reasons := r.hidesStored()
	if reasons == nil {
		return nil
	}
	vanished := patch.Vanished(stored, r.resources())
	if vanished == "" {
		return nil
	}
	why := problem.Join(", and ", reasons)
	return chart.Errorf(report.LostEdit, "the stored edit of %q would be lost, so the files stay as they are: it is not found in the chart, but %v", vanished, why).
		Fix("%s; or give the stored edits up with `berth revert -R -w`", why.Remedy)
}

// partlySeen returns one warning for each reason why a release that was rendered counts as not seen.
func (d *delivery) partlySeen() report.Results {
	var results report.Results
	var reported []string
	for _, release := range d.releases {
		for _, unseen := range release.Unseen {
			if !slices.Contains(reported, unseen.Problem.Cause) {
				reported = append(reported, unseen.Problem.Cause)
				results.Warnf(unseen.Cause, d.place, "%v", unseen.Problem)
			}
		}
	}
	return results
}

// deploysMore reports whether a resource of a chart is a deployer's object. The search for units
// renders no HelmRelease, so it has not followed that object.
func deploysMore(r *resource.Resource) bool {
	return flux.IsKustomization(r) || fluxoperator.Is(r) || argocd.Is(r)
}
