package plan

import (
	"cmp"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

const unseenDefaults = "it could replace what the pods get from a resource that this one names, and berth does not see that: " +
	"add it to the input, or write a list in the manifest"

// defaults returns the first list that another resource holds for the pod.
func (ps *podSetting) defaults(p *site.Pod) entries {
	for _, d := range p.Defaults {
		for _, r := range ps.holdersOf(d) {
			for _, at := range d.At.Find(fieldpath.Root(r.Node), nil) {
				if list := entriesAt(ps.setting, at.Key(string(ps.setting))); list != nil {
					return list
				}
			}
		}
	}
	return nil
}

// holdersOf returns the resources that an entry of defaults may mean. The entry names no group,
// so outside the items berth tries the workload's own and the core group.
func (w *workload) holdersOf(d config.Default) []*resource.Resource {
	planner := w.plan.planner
	name := cmp.Or(append(site.Texts(d.NameAt, w.At), d.Name)...)
	items := planner.Named(d.Kind, name)
	if items != nil || name == "" {
		return items
	}
	namespace := w.Resource.Namespace
	if d.Name != "" {
		namespace = "" // A resource with a fixed name lies where the operator runs.
	}
	return slices.Concat(planner.referenced(w.Resource.Group, d.Kind, namespace, name), planner.referenced("", d.Kind, namespace, name))
}

// guardedField returns the pod's field. That is withheld if berth would start a list in place of
// one that it cannot copy. A list that it has started before stays.
func (ps *podSetting) guardedField(p *site.Pod) site.Field {
	field := *p.Fields.Of(ps.setting)
	root := p
	if p.Parent != nil && p.Spec.Fallback {
		root = p.Parent
	}
	if field.At == nil || field.Withheld != "" || !ps.namesUnseenDefaults(root) || ps.authoredInEffect(p) != nil {
		return field
	}
	isStarted := slices.ContainsFunc(ps.plan.prior.Edits, func(e record.Edit) bool { return e.Setting == ps.setting })
	if !isStarted {
		field.Withheld = unseenDefaults
	}
	return field
}

// namesUnseenDefaults reports whether the pod names a resource for its defaults that berth lacks.
func (w *workload) namesUnseenDefaults(p *site.Pod) bool {
	names := false
	for _, d := range p.Defaults {
		if cmp.Or(site.Texts(d.NameAt, w.At)...) == "" {
			continue
		}
		if len(w.holdersOf(d)) > 0 {
			return false
		}
		names = true
	}
	return names
}
