package plan

import (
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/site"
)

// The messages in this file give none of the manifest's values, which a chart may have taken
// from a Secret.

// withholdConflicting takes each label out of wanted that would leave a pod without a node.
// The labels are judged in the policy's order, each together with those before it.
func (ps *podSetting) withholdConflicting() {
	reported := map[[2]string]bool{}
	for _, p := range ps.Pods {
		if ps.wanted[p] == nil {
			continue
		}
		authored := ps.authoredInEffect(p)
		demands := ps.demandsOn(p, authored)
		if demands == nil {
			continue
		}
		labels := ps.fromOthers(p).plus(authored)
		for _, e := range ps.wanted[p].minus(authored) {
			i := slices.IndexFunc(demands, func(d demand) bool { return d.rulesOut(e, labels) })
			if i < 0 {
				labels = entries{e}.plus(labels)
				continue
			}
			if ps.conflicting == nil {
				ps.conflicting = map[*site.Pod]entries{}
			}
			ps.conflicting[p] = append(ps.conflicting[p], e)
			if key := [2]string{e.id, demands[i].at.String()}; !reported[key] {
				reported[key] = true
				ps.plan.Results.Warnf(report.Conflict, ps.placeOf(p),
					"the node label %s=%s is withheld, because with it and %s the pods may fit no node: change that field if they must move, or exclude the workload",
					e.id, e.value.Text(), demands[i].at)
			}
		}
		ps.wanted[p] = ps.wanted[p].minus(ps.conflicting[p])
	}
}

// authoredInEffect returns the pod's own entries or, if it has none, those that it inherits.
func (ps *podSetting) authoredInEffect(p *site.Pod) entries {
	if own := ps.authored(p); own != nil {
		return own
	}
	return ps.inherited(p).authored
}

// demandsOn returns what the pods that use p's node selector demand of their nodes.
func (ps *podSetting) demandsOn(p *site.Pod, authored entries) []demand {
	demands := olderSpellings(ps.field(p), authored)
	for _, q := range ps.Pods {
		if ps.usesListOf(q, p) || q.SamePodAs(p) {
			demands = append(demands, ps.demandsOf(q)...)
		}
	}
	return demands
}

// warnOfAuthorsLabels warns of each wanted label for which the author has chosen another value.
func (ps *podSetting) warnOfAuthorsLabels(p *site.Pod, authored entries) {
	stated, ofParent := authored.byID(), byID(nil)
	if ps.authored(p) == nil {
		ofParent = ps.wanted[p.Parent].byID() // The parent gets the warning for these.
	}
	for _, e := range ps.wanted[p] {
		if stated.has(e) && !stated.holds(e) && !ofParent.holds(e) {
			ps.plan.Results.Warnf(report.Conflict, ps.placeOf(p),
				"the policy asks for %s=%s, but the author has given that label another value, which stays: patch the manifest if the pods must move", e.id, e.value.Text())
		}
	}
}
