package plan

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/site"
)

// reportDiscovery warns where discovery has fallen short. With discover: true, berth infers the
// fields of a kind that neither the catalog nor the policy describes, from its CRD and from the
// names of its keys. Such a kind may have a field for tolerations that berth has missed. A
// described kind gets no such warning, since its description lists all the fields that it has.
func (w *workload) reportDiscovery() {
	if w.UnreadCRD != nil {
		w.plan.Results.Warnf(report.UnreadCRD, w.place(w.At, nil), "%v, so only names and shapes are searched", w.UnreadCRD).
			Fix("describe the kind in the policy's kinds")
	}
	allPodsNeedTolerations := len(w.plan.pkg.policy.Spec.Tolerations) > 0
	if !w.Undescribed || w.isPatch || !allPodsNeedTolerations {
		return
	}
	takesTolerations := func(p *site.Pod) bool { return p.Fields.Of(config.Tolerations).At != nil }
	if !slices.ContainsFunc(w.Pods, takesTolerations) {
		w.plan.Results.Warnf(report.NoFieldForSetting, w.place(w.At.Key("spec"), nil),
			"the policy's tolerations do not reach the pods of this %s, as berth knows no field for them that it may create", w.Resource.Kind).
			Fix("add the part to the manifest, describe the field in the policy's kinds (see `berth kinds`), or excuse it in the policy's ignore")
	}
}
