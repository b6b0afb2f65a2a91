package plan

import (
	"cmp"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// carryAccountSecrets ends a list of pull secrets that berth has started with those of the
// pod's ServiceAccount. Kubernetes gives these only to a pod that has none.
//
// They belong to the last policy that has an entry in the list. So a policy that takes its own
// entries back leaves them to the one before it, and they go only with the list.
func (ps *podSetting) carryAccountSecrets(p *site.Pod) {
	if ps.field(p) == nil || !ps.plan.planner.policy.Manages(ps.setting) {
		return
	}
	authored, added := ps.changes(p)
	fromOthers := ps.fromOthers(p)
	if authored != nil || len(added)+len(fromOthers) == 0 {
		return
	}
	owner, present := "", added.byID()
	if len(added) == 0 {
		owner, present = fromOthers[len(fromOthers)-1].owner, fromOthers.byID()
	}
	var carried entries
	for _, name := range ps.accountSecrets(p) {
		if !slices.ContainsFunc(ps.namesOfSecret(name), present.hasID) {
			name = ps.lastingName(name)
			carried = append(carried, entry{id: name, value: yamledit.Map(yamledit.Field{Key: "name", Value: yamledit.String(name)}), owner: owner})
		}
	}
	ps.write(p, carried)
}

// keepOwners leaves a pull secret to the later policy that has taken it over, which a check
// with an earlier one must not count as a change.
func (p *Plan) keepOwners(edits []record.Edit) {
	for i, e := range edits {
		if e.Setting != config.ImagePullSecrets {
			continue
		}
		old := p.prior.Find(e)
		if old != nil && slices.ContainsFunc(edits, func(o record.Edit) bool { return o.Owner == old.Owner && o.At.Equal(e.At) }) {
			edits[i].Owner = old.Owner
		}
	}
}

// accountSecrets returns the pull secrets of the accounts of all pods that use p's list.
func (ps *podSetting) accountSecrets(p *site.Pod) []string {
	var accounts []string
	for _, q := range ps.Pods {
		if q.Owner(ps.setting) == p || q.FallsBackTo(p) && ps.authored(q) == nil {
			accounts = append(accounts, q.Account())
		}
	}
	slices.Sort(accounts)

	var secrets []string
	namespace := cmp.Or(ps.Resource.Namespace, ps.plan.resource.Namespace)
	for _, account := range slices.Compact(accounts) {
		secrets = append(secrets, ps.plan.planner.accountSecrets(namespace, account)...)
	}
	return secrets
}

// accountSecrets returns the names of a ServiceAccount's pull secrets. If several items may be
// the account, it returns those of all: a secret too many fails no pull, and one too few does.
func (p *Package) accountSecrets(namespace, name string) []string {
	if name == "" {
		return nil
	}
	var accounts []*resource.Resource
	for _, r := range p.Named("ServiceAccount", name) {
		if r.Group == "" && !r.IsLocal() && r.MayBeIn(namespace) {
			accounts = append(accounts, r)
		}
	}
	if accounts == nil && p.OutsideAccounts != nil {
		return p.OutsideAccounts(namespace, name)
	}
	return PullSecretsOf(accounts)
}

// PullSecretsOf returns the names of the pull secrets of some ServiceAccounts, except those
// that are encrypted.
func PullSecretsOf(accounts []*resource.Resource) []string {
	var names []string
	for _, account := range accounts {
		for _, secret := range account.Node.Get(string(config.ImagePullSecrets)).Items() {
			name := fieldpath.NameOf(secret)
			if name != "" && !imageref.IsEncrypted(name) {
				names = append(names, name)
			}
		}
	}
	return names
}
