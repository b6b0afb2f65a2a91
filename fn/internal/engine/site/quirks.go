package site

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
)

// This file is the only one that acts on five fields of a kind's description, each of which exists
// for one project: "calls", "samePodAs", "createdWithTolerationsOf", "toleratesEverything" and
// "containersAt". docs/contributing/catalog.md describes them.
//
// Most are about parts. A part is a piece of a custom resource that has settings of its own, such
// as a template of an Argo Workflow. It is a Pod whose Spec is not nil.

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
			if p == caller {
				continue
			}
			isNamed := p.Part != "" && slices.Contains(names, p.Part)
			if isNamed || encloses(caller.At, p.At) {
				p.Callers = append(p.Callers, caller)
			}
		}
	}
}

// FallsBackTo reports whether p uses the pod settings of q while it has none of
// its own. An Argo template falls back to its callers and to the workflow.
func (p *Pod) FallsBackTo(q *Pod) bool {
	if !p.isPart() || !p.Spec.Fallback {
		return false
	}
	return p.Parent == q || slices.Contains(p.Callers, q)
}

// SamePodAs reports whether two parts end up in one pod, as KubeArmor's "daemon"
// and "init" do, and so must get the same pod settings.
func (p *Pod) SamePodAs(q *Pod) bool {
	// Only a part has a name, so both have a Spec after this test.
	if p.Part == "" || q.Part == "" {
		return false
	}
	return p.Spec.SamePodAs == q.Part || q.Spec.SamePodAs == p.Part
}

// CreatedWithTolerationsOf reports whether the operator reads q's tolerations
// when it creates p. KubeArmor creates its relay with those of its controller.
func (p *Pod) CreatedWithTolerationsOf(q *Pod) bool {
	return p.isPart() && q.Part != "" && p.Spec.CreatedWithTolerationsOf == q.Part
}

// applyToleratesEverything gives a built-in toleration of every taint to each part that has
// "toleratesEverything", such as KubeArmor's daemon, and to the parts in the same pod. The operator
// drops that toleration as soon as one of those parts lists any.
func applyToleratesEverything(parts []*Pod) {
	for _, part := range parts {
		if !part.Spec.ToleratesEverything {
			continue
		}
		samePod := partsInSamePod(part, parts)
		if slices.ContainsFunc(samePod, func(p *Pod) bool { return p.tolerations().hasEntries() }) {
			continue
		}
		for _, p := range samePod {
			field := p.tolerations()
			field.BuiltIn = []config.Toleration{{Operator: "Exists"}}
			if p.Spec.Fallback {
				field.ReplacedBy = p.Parent
			}
		}
	}
}

// partsInSamePod returns a part together with those that end up in the same pod.
func partsInSamePod(part *Pod, parts []*Pod) []*Pod {
	var found []*Pod
	for _, p := range parts {
		if p == part || p.SamePodAs(part) {
			found = append(found, p)
		}
	}
	return found
}

// withheldContainers returns the containers of p that an entry of "withhold" is about. These are
// all of them, unless "containersAt" leads to their names, as it does for the containers
// whose image an OpenShift trigger overwrites.
func (s *search) withheldContainers(p *Pod, entry config.Withhold) []*Container {
	if isForWholePod(entry) {
		return p.Containers
	}
	names := Texts(entry.ContainersAt, s.At)
	return slices.DeleteFunc(slices.Clone(p.Containers), func(c *Container) bool { return !slices.Contains(names, c.Name) })
}

// isForWholePod reports whether an entry of "withhold" is about entire pods, and not some containers.
func isForWholePod(entry config.Withhold) bool { return entry.ContainersAt.IsZero() }
