package plan

import (
	"cmp"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/site"
)

// builtIn returns the operator's tolerations that the pod must not lose. It has none if there
// are authored entries in effect.
func (ps *podSetting) builtIn(p *site.Pod, authored entries) entries {
	tolerations := p.Fields.Of(ps.setting).BuiltIn
	if tolerations == nil || authored != nil || ps.acceptsReplacing(p) {
		return nil
	}
	var list entries
	for _, t := range tolerations {
		list = append(list, entry{id: t.String(), value: t.Node()})
	}
	return list
}

// acceptsReplacing reports whether the policy ignores DefaultReplaced for a pod that is described
// as tolerating everything. It then wants its own tolerations in place of that.
func (ps *podSetting) acceptsReplacing(p *site.Pod) bool {
	return slices.ContainsFunc(ps.Pods, func(q *site.Pod) bool {
		if q.Spec == nil || !q.Spec.ToleratesEverything || q != p && !q.SamePodAs(p) {
			return false
		}
		warning := report.Result{Severity: report.Warning, Reason: report.DefaultReplaced, Place: ps.placeOf(q)}
		return ps.plan.planner.policy.Spec.Ignores(warning)
	})
}

func toleratesEverything(list entries) bool {
	return slices.ContainsFunc(list, func(e entry) bool { return config.ReadToleration(e.value).ToleratesEverything() })
}

// withoutHindrances leaves out the tolerations that would get the pod evicted sooner than its
// built-in ones, which follow them in the list.
func withoutHindrances(added, builtIn entries) entries {
	return slices.DeleteFunc(slices.Clone(added), func(e entry) bool {
		return slices.ContainsFunc(builtIn, func(b entry) bool { return config.ReadToleration(e.value).Shadows(config.ReadToleration(b.value)) })
	})
}

// warnShadowed warns of each wanted toleration that an earlier one makes void. It names that by
// its position, since a chart may have taken its text from a Secret.
func (ps *podSetting) warnShadowed(p *site.Pod, before, added entries) {
	list, wanted := slices.Concat(before, added), ps.wanted[p].byID()
	// Only a toleration with tolerationSeconds can shadow another: one with the same key, or
	// any if either has no key. timed holds their positions by key, and all of them under "*".
	tolerations, timed := make([]config.Toleration, len(list)), map[string][]int{}
	for i, e := range list {
		later := config.ReadToleration(e.value)
		first := i
		for _, key := range []string{"", cmp.Or(later.Key, "*")} {
			if k := slices.IndexFunc(timed[key], func(j int) bool { return tolerations[j].Shadows(later) }); k >= 0 {
				first = min(first, timed[key][k])
			}
		}
		if first < i && i >= len(before) && wanted.has(e) {
			ps.plan.Results.Warnf(report.Shadowed, ps.placeOf(p),
				"the toleration %s comes after the one at [%d], which has tolerationSeconds, and eviction goes by the first match: remove the earlier one", e.id, first)
		}
		tolerations[i] = later
		if later.TolerationSeconds != nil {
			timed[later.Key], timed["*"] = append(timed[later.Key], i), append(timed["*"], i)
		}
	}
}

// warnOfCreation warns if the operator creates the pod with another part's tolerations.
func (ps *podSetting) warnOfCreation(p *site.Pod) {
	for _, q := range ps.Pods {
		if !p.CreatedWithTolerationsOf(q) {
			continue
		}
		theirs, _ := ps.changes(q)
		if missing := ps.wanted[p].minus(theirs.plus(ps.wanted[q], ps.fromOthers(q))); len(missing) > 0 {
			ps.plan.Results.Warnf(report.Unsupported, ps.placeOf(p),
				"the operator creates the part %q with the tolerations of the part %q, so %s takes effect only when it later updates the pod: select both, with part: %s|%s",
				p.Part, q.Part, missing[0].id, p.Part, q.Part)
		}
	}
}
