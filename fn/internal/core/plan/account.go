package plan

import (
	"cmp"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// accountSecret is a pull secret of a ServiceAccount. outside is the account's name, if it was
// found elsewhere in the repository.
type accountSecret struct{ name, outside string }

// secretsToKeep returns the pull secrets of the pod's ServiceAccount that a list lacks.
// Kubernetes gives these only to a pod that has none.
func (ps *podSetting) secretsToKeep(p *site.Pod, list entries) entries {
	var kept entries
	present := list.byID()
	for _, secret := range ps.accountSecrets(p) {
		if !slices.ContainsFunc(ps.namesOfSecret(secret.name), present.hasID) {
			name := ps.lastingName(secret.name)
			kept = append(kept, entry{id: name, value: yamledit.Map(yamledit.Field{Key: "name", Value: yamledit.String(name)}), account: secret.outside})
		}
	}
	return kept
}

// accountSecrets returns the pull secrets of the accounts of all pods that use p's list.
func (ps *podSetting) accountSecrets(p *site.Pod) []accountSecret {
	var accounts []string
	for _, q := range ps.Pods {
		if ps.usesListOf(q, p) && q.Account() != "" {
			accounts = append(accounts, q.Account())
		}
	}
	slices.Sort(accounts)

	var secrets []accountSecret
	namespace := cmp.Or(ps.Resource.Namespace, ps.plan.resource.Namespace)
	for _, account := range slices.Compact(accounts) {
		found, known := ps.plan.planner.accountSecrets(namespace, account)
		if !known {
			found = ps.recordedSecrets(p, account)
		}
		secrets = append(secrets, found...)
	}
	return secrets
}

// recordedSecrets returns what an earlier run took from an account that this one does not see.
func (ps *podSetting) recordedSecrets(p *site.Pod, account string) (secrets []accountSecret) {
	for _, e := range ps.plan.prior.Edits {
		if e.Account == account && e.At.Equal(ps.field(p)) {
			secrets = append(secrets, accountSecret{name: e.EntryID(), outside: account})
		}
	}
	return secrets
}

// accountSecrets returns a ServiceAccount's pull secrets, and whether the account is known. If several
// resources may be the account, it returns those of all: a secret too many fails no pull, and one too few does.
func (p *Package) accountSecrets(namespace, name string) (secrets []accountSecret, known bool) {
	accounts := p.referenced("", "ServiceAccount", namespace, name)
	if accounts == nil && p.Outside.AccountSecrets != nil {
		for _, secret := range p.Outside.AccountSecrets(namespace, name) {
			secrets = append(secrets, accountSecret{name: secret})
		}
		return secrets, true
	}
	for _, account := range accounts {
		outside := name
		if slices.Contains(p.Named(account.Kind, name), account) {
			outside = ""
		}
		for _, item := range account.Node.Get(string(config.ImagePullSecrets)).Items() {
			secret := fieldpath.NameOf(item)
			// What fills a placeholder in for another unit may not do so for this one.
			if secret != "" && !imageref.IsEncrypted(secret) && (outside == "" || !imageref.IsPlaceholder(secret)) {
				secrets = append(secrets, accountSecret{name: secret, outside: outside})
			}
		}
	}
	return secrets, accounts != nil
}
