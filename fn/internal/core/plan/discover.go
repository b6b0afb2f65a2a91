package plan

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/site"
)

// reportDiscovery warns where discover has found no place for what the policy asks of every pod.
// In a described kind, a missing field is known to be missing, and only a component gets a warning.
func (w *workload) reportDiscovery() {
	if w.UnreadCRD != nil {
		w.plan.Results.Warnf(report.InvalidResource, w.place(w.At, nil),
			"%v, so only names and shapes are searched: describe the kind in the policy's kinds", w.UnreadCRD)
	}
	if !w.Undescribed || w.isPatch || len(w.plan.planner.policy.Spec.Tolerations) == 0 {
		return
	}
	if !slices.ContainsFunc(w.Pods, func(p *site.Pod) bool { return p.Fields.Of(config.Tolerations).At != nil }) {
		w.plan.Results.Warnf(report.Unsupported, w.place(w.At.Key("spec"), nil),
			"the policy's tolerations do not reach the pods of this %s, as berth knows no field for them that it may create: "+
				"`berth kinds` shows those in the kind's CRD; add the part to the manifest, describe the field in the policy's kinds, or ignore this warning", w.Resource.Kind)
	}
}
