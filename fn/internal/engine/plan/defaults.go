package plan

// A pod can take its settings from another resource, as an Argo Workflow does from the
// WorkflowTemplate that it names. Those settings are the pod's defaults. A list in the pod itself
// replaces them, so when berth creates such a list it has to copy the defaults into it. If berth
// cannot find the resource that holds the defaults, it creates no list.

import (
	"cmp"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// defaultsNotFound is the reason why berth creates no list in that case.
var defaultsNotFound = problem.Errorf("it could replace what the pods get from a resource that this one names, and berth does not see that").
	Fix("add it to the input, or write a list in the manifest")

// defaults returns the entries of the first resource that has defaults of this setting for the pod.
func (ps *podSetting) defaults(p *site.Pod) entries {
	for _, d := range p.Defaults {
		for _, r := range ps.resourcesWith(d) {
			for _, at := range d.At.Find(fieldpath.Root(r.Node), nil) {
				if list := entriesAt(ps.setting, at.Key(string(ps.setting))); list != nil {
					return list
				}
			}
		}
	}
	return nil
}

// resourcesWith returns the resources that may hold a pod's defaults. d gives a kind but no API
// group, so outside the input berth tries the workload's group and the core group.
func (w *workload) resourcesWith(d config.Default) []*resource.Resource {
	pkg := w.plan.pkg
	name := cmp.Or(w.nameGivenFor(d), d.Name)
	inInput := pkg.Named(d.Kind, name)
	if inInput != nil || name == "" {
		return inInput
	}
	namespace := w.Resource.Namespace
	if d.Name != "" {
		// A resource with a fixed name, such as Tekton's config-defaults, is in the operator's
		// namespace, which berth does not know.
		namespace = ""
	}
	return slices.Concat(pkg.referenced(w.Resource.Group, d.Kind, namespace, name), pkg.referenced("", d.Kind, namespace, name))
}

// nameGivenFor returns the name by which the workload refers to its defaults, as in
// workflowTemplateRef.name. It returns "" if the workload gives none.
func (w *workload) nameGivenFor(d config.Default) string {
	for _, name := range site.Texts(d.NameAt, w.At) {
		if name != "" {
			return name
		}
	}
	return ""
}

// guardedField returns the pod's field for the setting. The result is marked as withheld if a new
// list there could replace defaults that berth cannot find.
func (ps *podSetting) guardedField(p *site.Pod) site.Field {
	field := *p.Fields.Of(ps.setting)
	if field.At == nil || field.Withheld != nil {
		return field
	}
	root := p // Only the whole resource names defaults. A part gets them through its parent.
	if p.Parent != nil && p.Spec.Fallback {
		root = p.Parent
	}
	if !ps.namesMissingDefaults(root) {
		return field
	}
	if ps.authoredInEffect(p) != nil {
		return field // The author's list has replaced the defaults already.
	}
	if slices.ContainsFunc(ps.plan.recorded.Edits, func(e record.Edit) bool { return e.Setting == ps.setting }) {
		return field // A list that an earlier run has created stays.
	}
	field.Withheld = defaultsNotFound
	return field
}

// namesMissingDefaults reports whether the pod names resources for its defaults, and berth finds none of them.
func (w *workload) namesMissingDefaults(p *site.Pod) bool {
	namesAny := false
	for _, d := range p.Defaults {
		if w.nameGivenFor(d) == "" {
			continue
		}
		if len(w.resourcesWith(d)) > 0 {
			return false
		}
		namesAny = true
	}
	return namesAny
}
