package plan

// Some pods get entries that no manifest shows, but only while they have no list of their own:
//
//   - Kubernetes copies a ServiceAccount's pull secrets only into pods that list none.
//   - Some operators give their pods built-in tolerations, and drop them once the custom resource
//     lists any.
//
// This file calls both implicit entries. A pod would lose them when berth creates the list, so
// berth carries them over: it appends them to the new list.
//
// The implicit entries belong to the last policy that adds to the list, and are removed only with
// the list. Say that the ServiceAccount has the pull secret s, policy A asks for a, and policy B
// asks for b:
//
//	after                   imagePullSecrets   owner of s
//	A runs                  [a, s]             A
//	B runs                  [a, b, s]          B
//	B stops asking for b    [a, s]             A
//	A stops asking for a    absent

import (
	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/engine/site"
)

// additions are the entries that berth adds to one list.
type additions struct {
	byThisPolicy    entries
	byOtherPolicies entries
}

func (a additions) isEmpty() bool { return len(a.byThisPolicy) == 0 && len(a.byOtherPolicies) == 0 }

// carryOver appends a pod's implicit entries to its list, if the pod would lose them through berth's edits.
func (ps *podSetting) carryOver(p *site.Pod) {
	if !ps.canCarryOver(p) {
		return
	}
	authored, added := ps.entriesFor(p)
	if authored != nil {
		return // The author's list has displaced the implicit entries already.
	}
	toPodList := additions{byThisPolicy: added, byOtherPolicies: ps.addedByOtherPolicies(p)}
	toSharedList := ps.additionsToSharedList(p)
	if !losesImplicitEntries(toPodList, toSharedList) {
		return
	}

	if len(toPodList.byThisPolicy) > 0 || len(toSharedList.byThisPolicy) > 0 {
		// This policy is the last to add entries. It writes the implicit entries even if another
		// policy has done so, and thereby takes them over.
		ps.writeCarried(p, ps.missingImplicitEntries(p, toPodList.byThisPolicy), ps.plan.owner())
		return
	}
	// Only other policies add entries. The last of them gets the implicit entries that the list
	// lacks, such as those which this policy owned until it stopped adding to the list.
	ps.writeCarried(p, ps.missingImplicitEntries(p, toPodList.byOtherPolicies), lastOtherPolicy(toPodList, toSharedList))
}

// canCarryOver reports whether the setting can have implicit entries in this pod, and this policy
// may write them.
func (ps *podSetting) canCarryOver(p *site.Pod) bool {
	field := p.Fields.Of(ps.setting)
	mayHaveImplicitEntries := ps.setting == config.ImagePullSecrets || field.BuiltIn != nil
	isWritable := field.At != nil && field.Withheld == nil
	return mayHaveImplicitEntries && isWritable && ps.plan.pkg.policy.Manages(ps.setting)
}

// additionsToSharedList returns what berth adds to the pod's shared list, if it has one. A shared
// list is a field for several pods that also displaces this pod's built-in tolerations. For
// example, the controlPlaneTolerations of Tigera's Installation displace those of the Typha pod.
func (ps *podSetting) additionsToSharedList(p *site.Pod) additions {
	shared := p.Fields.Of(ps.setting).ReplacedBy
	if shared == nil {
		return additions{}
	}
	_, added := ps.entriesFor(shared)
	return additions{byThisPolicy: added, byOtherPolicies: ps.addedByOtherPolicies(shared)}
}

// losesImplicitEntries reports whether berth's additions take the implicit entries from a pod.
func losesImplicitEntries(toPodList, toSharedList additions) bool {
	if !toPodList.isEmpty() {
		return true
	}
	if toSharedList.isEmpty() {
		return false // berth creates neither list.
	}
	// The pod uses the shared list, and loses nothing if that list tolerates every taint.
	return !toleratesEverything(toSharedList.byThisPolicy.plus(toSharedList.byOtherPolicies))
}

// lastOtherPolicy returns the owner of the last entry that another policy has added to the pod's
// list, or else to the shared list. One of the two must have such an entry.
func lastOtherPolicy(toPodList, toSharedList additions) string {
	added := toPodList.byOtherPolicies
	if len(added) == 0 {
		added = toSharedList.byOtherPolicies
	}
	return added[len(added)-1].owner
}

// missingImplicitEntries returns the pod's implicit entries that a list lacks.
func (ps *podSetting) missingImplicitEntries(p *site.Pod, list entries) entries {
	if ps.setting == config.ImagePullSecrets {
		return ps.missingAccountSecrets(p, list)
	}
	return ps.builtInTolerations(p, nil).minus(list)
}

// writeCarried plans the edits that add implicit entries to the pod's list in an owner's name.
// It notes them in Plan.carried for restoreOwnersOfCarried.
func (ps *podSetting) writeCarried(p *site.Pod, implicit entries, owner string) {
	for i := range implicit {
		implicit[i].owner = owner
		ps.plan.carried.Edits = append(ps.plan.carried.Edits, implicit[i].edit(ps.setting, ps.field(p)))
	}
	ps.write(p, implicit)
}

// restoreOwnersOfCarried gives each carried entry among the edits back to the other policy that
// owns it in the record. In the example above, a run of A after B would take s from B. That must
// not count as a change in berth check, which accepts the policies in any order.
func (p *Plan) restoreOwnersOfCarried(edits []record.Edit) {
	if len(p.carried.Edits) == 0 {
		return
	}
	for i, e := range edits {
		recorded := p.recorded.Find(e)
		hasOtherOwner := recorded != nil && !p.owns(*recorded)
		if hasOtherOwner && p.carried.Find(e) != nil {
			edits[i].Owner = recorded.Owner
		}
	}
}
