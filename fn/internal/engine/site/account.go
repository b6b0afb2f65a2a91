package site

import (
	"cmp"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// defaultAccount is the ServiceAccount of a pod that names none.
const defaultAccount = "default"

// Account returns the name of the ServiceAccount that the pod runs as. If the pod names none,
// the account is "default" for a pod spec, and for a custom resource that has a field for the name.
// For any other custom resource it is "", since the operator may well make an account of its own.
func (p *Pod) Account() string {
	name := p.namedAccount()
	if name != "" {
		return name
	}
	if p.Parent != nil {
		return p.Parent.Account()
	}
	if p.isPodSpec || !p.accountAt.IsZero() {
		return defaultAccount
	}
	return ""
}

// namedAccount returns the ServiceAccount that the pod itself names, or "". It looks where the
// description says, or else beside the pull secrets, where a pod spec has it.
func (p *Pod) namedAccount() string {
	if !p.accountAt.IsZero() {
		return cmp.Or(Texts(p.accountAt, p.At)...)
	}
	secrets := p.Fields.Of(config.ImagePullSecrets).At
	if secrets == nil {
		return ""
	}
	spec := secrets.Parent().Node
	return cmp.Or(fieldpath.Text(spec.Get("serviceAccountName")), fieldpath.Text(spec.Get("serviceAccount")))
}
