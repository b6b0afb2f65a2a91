package site

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
)

// This file is the only one that acts on five fields of a kind, each of which
// exists for one project: calls, samePodAs, createdWithTolerationsOf,
// toleratesEverything and containersAt. docs/catalog.md describes them.

// linkCallers fills in Callers. An Argo template is called by each template that names it in a
// step or task, or that contains it inline.
func linkCallers(parts []*Pod) {
	for _, caller := range parts {
		if caller.Spec.Calls == nil {
			continue
		}
		var names []string
		for _, pattern := range caller.Spec.Calls {
			names = append(names, Texts(pattern, caller.At)...)
		}
		for _, p := range parts {
			if p != caller && (p.Part != "" && slices.Contains(names, p.Part) || encloses(caller.At, p.At)) {
				p.Callers = append(p.Callers, caller)
			}
		}
	}
}

// FallsBackTo reports whether p uses the pod settings of q while it has none of
// its own. An Argo template falls back to its callers and to the workflow.
func (p *Pod) FallsBackTo(q *Pod) bool {
	return p.Spec != nil && p.Spec.Fallback && (p.Parent == q || slices.Contains(p.Callers, q))
}

// SamePodAs reports whether two parts end up in one pod, as KubeArmor's daemon
// and init do, and so must get the same pod settings.
func (p *Pod) SamePodAs(q *Pod) bool {
	return p.Part != "" && q.Part != "" && (p.Spec.SamePodAs == q.Part || q.Spec.SamePodAs == p.Part)
}

// CreatedWithTolerationsOf reports whether the operator reads q's tolerations
// when it creates p. KubeArmor creates its relay with those of its controller.
func (p *Pod) CreatedWithTolerationsOf(q *Pod) bool {
	return p.Spec != nil && q.Part != "" && p.Spec.CreatedWithTolerationsOf == q.Part
}

// tolerateEverything notes the default of the parts with toleratesEverything, such as
// KubeArmor's daemon, and of those in the same pod. A list in any of them has ended it.
func tolerateEverything(parts []*Pod) {
	for _, part := range parts {
		if !part.Spec.ToleratesEverything {
			continue
		}
		pod := slices.DeleteFunc(slices.Clone(parts), func(p *Pod) bool { return p != part && !p.SamePodAs(part) })
		if slices.ContainsFunc(pod, func(p *Pod) bool { return p.Fields.Of(config.Tolerations).hasEntries() }) {
			continue
		}
		for _, p := range pod {
			field := p.Fields.Of(config.Tolerations)
			field.BuiltIn = []config.Toleration{{Operator: "Exists"}}
			if p.Spec.Fallback {
				field.ReplacedBy = p.Parent
			}
		}
	}
}

// withheldContainers returns the containers of p that a rule is about. These
// are all of them, unless containersAt leads to their names, as it does for the
// containers whose image an OpenShift trigger overwrites.
func (s *search) withheldContainers(p *Pod, rule config.Withhold) []*Container {
	if coversPod(rule) {
		return p.Containers
	}
	names := Texts(rule.ContainersAt, s.At)
	return slices.DeleteFunc(slices.Clone(p.Containers), func(c *Container) bool { return !slices.Contains(names, c.Name) })
}

// coversPod reports whether a rule is about entire pods, and not about some containers.
func coversPod(rule config.Withhold) bool { return rule.ContainersAt.IsZero() }
