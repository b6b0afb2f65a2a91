package plan

import (
	"path"
	"slices"

	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

func isKptfile(r *resource.Resource) bool { return r.Group == "kpt.dev" && r.Kind == "Kptfile" }

// policiesAfter returns the names of the configs that a Kptfile among the items runs after a policy.
func policiesAfter(policy *resource.Resource, items []*resource.Resource) []string {
	if policy == nil {
		return nil
	}
	var later []string
	for _, r := range items {
		if !isKptfile(r) {
			continue
		}
		names := configNames(r, append([]*resource.Resource{policy}, items...))
		if own := slices.Index(names, policy.Name); own >= 0 {
			later = append(later, names[own+1:]...)
		}
	}
	return later
}

// configNames returns the names of the configs of a Kptfile's mutators, in their order.
func configNames(kptfile *resource.Resource, items []*resource.Resource) []string {
	var names []string
	for _, mutator := range kptfile.Node.Get("pipeline").Get("mutators").Items() {
		file := path.Join(path.Dir(kptfile.File), fieldpath.Text(mutator.Get("configPath")))
		if i := slices.IndexFunc(items, func(r *resource.Resource) bool { return r.File == file }); i >= 0 {
			names = append(names, items[i].Name)
		}
	}
	return names
}
