package plan

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// At the end of a build, kustomize gives a pull secret the name that its Secret has by then.
// So a former name stands for the same Secret, which server-side apply refuses in a list twice.

// renamedIn are the kinds in which kustomize corrects the names of pull secrets.
var renamedIn = []string{"Pod", "PodTemplate", "Deployment", "ReplicaSet", "DaemonSet", "StatefulSet", "Job", "CronJob"}

// renamedSecret returns the Secret that has a name, if its former names work in this workload too.
func (w *workload) renamedSecret(name string) *resource.Resource {
	r := w.Resource
	if r != w.plan.resource || r.Release != nil || !slices.Contains(renamedIn, r.Kind) {
		return nil
	}
	for _, secret := range w.plan.planner.Named("Secret", name) {
		if secret.Name == name && secret.MayBeIn(r.Namespace) {
			return secret
		}
	}
	return nil
}

func (w *workload) namesOfSecret(name string) []string {
	if secret := w.renamedSecret(name); secret != nil {
		return secret.Names()
	}
	return []string{name}
}

// lastingName returns the name of a generated Secret without its hash. A stored edit would
// otherwise name a Secret that is gone once the password changes.
func (w *workload) lastingName(name string) string {
	secret := w.renamedSecret(name)
	if secret != nil && slices.Contains(secret.Former.Names, site.WithoutHash(secret)) {
		return site.WithoutHash(secret)
	}
	return name
}

// withFormerNames returns a list with each pull secret under all of its names.
func (ps *podSetting) withFormerNames(list entries) entries {
	if ps.setting != config.ImagePullSecrets {
		return list
	}
	var all entries
	for _, e := range list {
		for _, name := range ps.namesOfSecret(e.id) {
			all = append(all, entry{id: name, value: e.value})
		}
	}
	return all
}
