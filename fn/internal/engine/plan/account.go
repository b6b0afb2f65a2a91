package plan

// Kubernetes copies a ServiceAccount's pull secrets only into pods that list none. So when berth
// creates a pod's imagePullSecrets, it has to copy them itself. This file finds those secrets.

import (
	"cmp"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// accountSecret is a pull secret of a ServiceAccount.
type accountSecret struct {
	name string
	// outsideAccount is the account's name, if berth found the account elsewhere in the repository
	// and not in its input. The record stores it, so that a run without the repository keeps the secret.
	outsideAccount string
}

// missingAccountSecrets returns the pull secrets of the pod's ServiceAccount that a list lacks.
func (ps *podSetting) missingAccountSecrets(p *site.Pod, list entries) entries {
	var missing entries
	present := list.byID()
	for _, secret := range ps.accountSecretsFor(p) {
		if slices.ContainsFunc(ps.namesOfSecret(secret.name), present.hasID) {
			continue
		}
		name := ps.nameWithoutHash(secret.name)
		value := yamledit.Map(yamledit.Field{Key: "name", Value: yamledit.String(name)})
		missing = append(missing, entry{id: name, value: value, account: secret.outsideAccount})
	}
	return missing
}

// accountSecretsFor returns the pull secrets of the accounts of all pods that use p's list. In an
// Argo workflow, for example, several templates with different accounts can share one list.
func (ps *podSetting) accountSecretsFor(p *site.Pod) []accountSecret {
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
		found, known := ps.plan.pkg.secretsOfAccount(namespace, account)
		if !known {
			found = ps.recordedSecrets(p, account)
		}
		secrets = append(secrets, found...)
	}
	return secrets
}

// recordedSecrets returns the pull secrets that an earlier run copied from an account into the
// pod's list. They stand in for an account that this run cannot find.
func (ps *podSetting) recordedSecrets(p *site.Pod, account string) (secrets []accountSecret) {
	for _, e := range ps.plan.recorded.Edits {
		if e.Account == account && e.At.Equal(ps.field(p)) {
			secrets = append(secrets, accountSecret{name: e.EntryID(), outsideAccount: account})
		}
	}
	return secrets
}

// secretsOfAccount returns a ServiceAccount's pull secrets, and whether the account is known. If
// several resources may be the account, it returns the secrets of all. A needless secret does no
// harm, whereas a missing one makes a pull fail.
func (p *Package) secretsOfAccount(namespace, name string) (secrets []accountSecret, known bool) {
	accounts := p.referenced("", "ServiceAccount", namespace, name)
	if accounts == nil && p.Outside.AccountSecrets != nil {
		for _, secret := range p.Outside.AccountSecrets(namespace, name) {
			secrets = append(secrets, accountSecret{name: secret})
		}
		return secrets, true
	}
	for _, account := range accounts {
		isInInput := slices.Contains(p.Named(account.Kind, name), account)
		for _, item := range account.Node.Get(string(config.ImagePullSecrets)).Items() {
			secret := accountSecret{name: fieldpath.NameOf(item)}
			if secret.name == "" || imageref.IsEncrypted(secret.name) {
				continue
			}
			if !isInInput {
				if imageref.IsPlaceholder(secret.name) {
					continue // Whatever fills in ${name} in the account's file may not run on this input.
				}
				secret.outsideAccount = name
			}
			secrets = append(secrets, secret)
		}
	}
	return secrets, accounts != nil
}
