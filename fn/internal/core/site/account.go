package site

import (
	"cmp"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

const defaultAccount = "default"

// Account returns the name of the ServiceAccount that the pod runs as. It is empty for a custom
// resource that names none, unless its description says where it could: the operator may well
// make an account of its own.
func (p *Pod) Account() string {
	if name := p.namedAccount(); name != "" {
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

// namedAccount looks where the description says, or else beside the pull secrets, as in a pod spec.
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
