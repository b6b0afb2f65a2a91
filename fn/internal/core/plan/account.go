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

// secretsToKeep returns the pull secrets of the pod's ServiceAccount that a list lacks.
// Kubernetes gives these only to a pod that has none.
func (ps *podSetting) secretsToKeep(p *site.Pod, list entries) entries {
	var kept entries
	present := list.byID()
	for _, name := range ps.accountSecrets(p) {
		if !slices.ContainsFunc(ps.namesOfSecret(name), present.hasID) {
			name = ps.lastingName(name)
			kept = append(kept, entry{id: name, value: yamledit.Map(yamledit.Field{Key: "name", Value: yamledit.String(name)})})
		}
	}
	return kept
}

// accountSecrets returns the pull secrets of the accounts of all pods that use p's list.
func (ps *podSetting) accountSecrets(p *site.Pod) []string {
	var accounts []string
	for _, q := range ps.Pods {
		if ps.usesListOf(q, p) {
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
	accounts := p.referenced("", "ServiceAccount", namespace, name)
	if accounts == nil && p.Outside.AccountSecrets != nil {
		return p.Outside.AccountSecrets(namespace, name)
	}
	var names []string
	for _, account := range accounts {
		// What fills a placeholder in for another unit may not do so for this one.
		isItem := slices.Contains(p.Named(account.Kind, name), account)
		for _, item := range account.Node.Get(string(config.ImagePullSecrets)).Items() {
			secret := fieldpath.NameOf(item)
			if secret != "" && !imageref.IsEncrypted(secret) && (isItem || !imageref.IsPlaceholder(secret)) {
				names = append(names, secret)
			}
		}
	}
	return names
}
