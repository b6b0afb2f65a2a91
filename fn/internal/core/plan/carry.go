package plan

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/core/site"
)

// carryOver ends a list that berth has started with what the pod has only while there is no
// list: its ServiceAccount's pull secrets, or its operator's tolerations.
//
// These entries belong to the last policy that causes the need for them. So a policy that takes
// its own entries back leaves them to the one before it, and they go only with the list.
func (ps *podSetting) carryOver(p *site.Pod) {
	field := p.Fields.Of(ps.setting)
	mayLose := ps.setting == config.ImagePullSecrets || field.BuiltIn != nil
	if !mayLose || field.At == nil || field.Withheld != "" || !ps.plan.planner.policy.Manages(ps.setting) {
		return
	}
	authored, own := ps.changes(p)
	others := ps.fromOthers(p)
	if authored != nil {
		return
	}
	var generalOwn, generalOthers entries
	if general := field.ReplacedBy; general != nil {
		_, generalOwn = ps.changes(general)
		generalOthers = ps.fromOthers(general)
	}

	owner, present := "", own
	switch causes := slices.Concat(generalOthers, others); {
	case len(own)+len(generalOwn) > 0:
	case len(causes) > 0:
		owner, present = causes[len(causes)-1].owner, others
	default:
		return
	}
	if len(own)+len(others) == 0 && toleratesEverything(generalOwn.plus(generalOthers)) {
		return
	}
	kept := ps.builtIn(p, nil).minus(present)
	if ps.setting == config.ImagePullSecrets {
		kept = ps.secretsToKeep(p, present)
	}
	for i := range kept {
		kept[i].owner = owner
		ps.plan.carried.Edits = append(ps.plan.carried.Edits, kept[i].edit(ps.setting, field.At))
	}
	ps.write(p, kept)
}

// keepOwners leaves what is carried over to the later policy that has it, which a check with an
// earlier one must not count as a change.
func (p *Plan) keepOwners(edits []record.Edit) {
	if p.carried.Edits == nil {
		return
	}
	for i, e := range edits {
		old := p.prior.Find(e)
		if old != nil && !p.owns(*old) && p.carried.Find(e) != nil {
			edits[i].Owner = old.Owner
		}
	}
}
