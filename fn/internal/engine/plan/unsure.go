package plan

// A chart may be rendered without some of its values, which berth cannot read. An entry that berth
// adds to a pod's list leaves room for whatever those values put there. A list that berth creates does
// not, if the pod would otherwise inherit one: from its ServiceAccount, or from the resource that it
// is a part of.

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// checkHidesNothing reports whether a pod can be given a list of its own. If not, it says why.
func (ps *podSetting) checkHidesNothing(p *site.Pod) bool {
	if ps.authored(p) != nil || !ps.mayInheritMore(p) {
		return true
	}
	const (
		why    = "a list of the pod's own would replace the %s that it may inherit from unreadable values"
		remedy = "give those values a stand-in in spec.repository.assume, or set the same through the chart's values"
	)
	deployed := ps.plan.pkg.Unsure[ps.plan.resource]
	if deployed != nil && fieldpath.NewEditor(deployed).Get(ps.field(p)).Len() > 0 {
		ps.plan.Results.Errorf(report.LostEdit, ps.placeOf(p), "a setting that is stored here would be lost, since "+why, ps.setting).Fix(remedy)
	} else {
		ps.plan.Results.Warnf(report.MayHideSetting, ps.placeOf(p), "a setting is withheld, because "+why, ps.setting).Fix(remedy)
	}
	return false
}

func (ps *podSetting) mayInheritMore(p *site.Pod) bool {
	pkg := ps.plan.pkg
	if len(pkg.Unsure) == 0 {
		return false
	}
	isUnsure := func(r *resource.Resource) bool { return pkg.Unsure[r] != nil }
	if p.Spec != nil && p.Spec.Fallback && isUnsure(ps.plan.resource) {
		return true
	}
	if ps.setting != config.ImagePullSecrets {
		return false
	}
	return slices.ContainsFunc(pkg.referenced("", "ServiceAccount", ps.plan.resource.Namespace, p.Account()), isUnsure)
}
