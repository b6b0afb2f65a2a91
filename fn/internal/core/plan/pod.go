package plan

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// podSetting plans one of config.PodSettings for one workload.
//
// The hard part is inheritance. An Argo template uses the workflow's tolerations until it has
// a list of its own, which then replaces them. So berth starts a list only where the inherited
// one lacks a wanted entry, and then copies the inherited entries into it.
type podSetting struct {
	*workload
	setting config.Setting
	// wanted holds what the policy asks of each pod, in the policy's order.
	wanted map[*site.Pod]entries
	// conflicting holds the node labels that were wanted, but would leave the pod no node.
	conflicting map[*site.Pod]entries
}

func (w *workload) planPodSettings() {
	if w.isPatch {
		return
	}
	for _, setting := range config.PodSettings {
		isAsked := slices.ContainsFunc(w.sources, func(s selection) bool { return *s.entries.Of(setting.Name) != nil })
		if !isAsked && w.plan.others == nil {
			continue
		}
		ps := podSetting{workload: w, setting: setting.Name, wanted: map[*site.Pod]entries{}}
		ps.gather()
		if setting.Name == config.NodeSelector {
			ps.withholdConflicting()
		}
		for _, p := range w.Pods {
			if ps.wanted[p] != nil {
				ps.planPod(p)
			}
			ps.carryOver(p)
		}
	}
}

// gather decides which pods get what. Only a field that refusals allows is ever written.
func (ps *podSetting) gather() {
	refusals := &refusals{w: ps.workload, setting: ps.setting}
	for _, s := range ps.sources {
		asked := *s.entries.Of(ps.setting)
		if asked == nil {
			continue
		}
		allows := func(p *site.Pod) bool { return refusals.allows(s.source, ps.guardedField(p), p.Part, p.At, "") }
		for _, p := range ps.Pods {
			owner := p.Owner(ps.setting)
			if !ps.selectsPod(s, p) || !allows(owner) {
				continue
			}
			for _, q := range ps.Pods {
				follows := ps.field(q) != nil && (q.SamePodAs(owner) || q.FallsBackTo(owner))
				if q == owner || follows && allows(q) {
					ps.wanted[q] = append(ps.wanted[q], asked...)
				}
			}
		}
	}
	for p, wanted := range ps.wanted {
		ps.wanted[p] = entries(nil).plus(wanted) // Two sources can ask for one entry.
	}
	refusals.report()
}

func (ps *podSetting) field(p *site.Pod) *fieldpath.Path { return p.Fields.Of(ps.setting).At }

func (ps *podSetting) authored(p *site.Pod) entries { return entriesAt(ps.setting, ps.field(p)) }

// usesListOf reports whether what berth writes to p's field applies to q.
func (ps *podSetting) usesListOf(q, p *site.Pod) bool {
	return q.Owner(ps.setting) == p || q.FallsBackTo(p) && ps.authored(q) == nil
}

// fromOthers returns the entries that other policies gave the pod.
func (ps *podSetting) fromOthers(p *site.Pod) entries {
	var list entries
	for _, e := range ps.plan.editsOfOthers(ps.setting, ps.field(p)) {
		list = append(list, entry{id: e.EntryID(), value: e.Value, owner: e.Owner})
	}
	return list
}

// inheritance is what applies to a pod while it has no list of its own, split by who asked for
// it: the author, this policy, or other policies.
type inheritance struct{ authored, wanted, fromOthers entries }

func (ps *podSetting) inherited(p *site.Pod) inheritance {
	if p.Spec == nil {
		return inheritance{authored: ps.defaults(p)}
	}
	var in inheritance
	if !p.Spec.Fallback {
		return in
	}
	parents := p.Callers
	if parents == nil {
		parents = []*site.Pod{p.Parent}
	}
	for _, parent := range parents {
		if parent == nil {
			continue
		}
		authored, fromOthers := ps.authored(parent), ps.fromOthers(parent)
		in.wanted = in.wanted.plus(ps.wanted[parent])
		if root := p.Parent; authored == nil && root != nil {
			if authored = ps.authored(root); authored == nil {
				authored = ps.defaults(root)
			}
			fromOthers = fromOthers.plus(ps.fromOthers(root))
		}
		in.authored, in.fromOthers = in.authored.plus(authored), in.fromOthers.plus(fromOthers)
	}
	return in
}

// changes returns the authored entries that are in effect for the pod, and the
// entries to write to its own list.
func (ps *podSetting) changes(p *site.Pod) (authored, added entries) {
	wanted := ps.wanted[p]
	if authored = ps.authored(p); authored != nil {
		return authored, wanted.minus(ps.withFormerNames(authored))
	}
	in := ps.inherited(p)
	wanted = wanted.minus(in.authored)
	fromOthers := ps.fromOthers(p)
	inherited := in.wanted.byID()
	lacks := func(e entry) bool { return !inherited.holds(e) }
	builtIn := ps.builtIn(p, in.authored)
	switch {
	case toleratesEverything(builtIn) && p.Fields.Of(ps.setting).ReplacedBy == nil:
		// Nothing can end that default, so the pod needs no list.
	case slices.ContainsFunc(wanted, lacks), wanted != nil && slices.ContainsFunc(builtIn, lacks):
		// A copied entry keeps its owner, so that the policy which added the original also
		// removes the copy.
		copied := in.wanted.plus(in.fromOthers.minus(fromOthers)).minus(slices.Concat(builtIn, ps.conflicting[p]))
		added = in.authored.plus(wanted, copied)
	case fromOthers != nil:
		added = wanted
	}
	return in.authored, added
}

func (ps *podSetting) planPod(p *site.Pod) {
	kind := yamledit.Mapping
	if ps.setting.Shape() == config.ListEntry {
		kind = yamledit.Sequence
	}
	authored, added := ps.changes(p)
	if len(added) > 0 && !ps.writable(ps.field(p), kind) {
		return
	}
	added = withoutHindrances(added, ps.builtIn(p, authored))
	ps.write(p, added)
	switch ps.setting {
	case config.NodeSelector:
		ps.warnOfAuthorsLabels(p, authored)
	case config.Tolerations:
		ps.warnShadowed(p, authored.plus(ps.fromOthers(p)).minus(added), added)
		ps.warnOfCreation(p)
	}
}

// placeOf locates a result about a pod's field.
func (ps *podSetting) placeOf(p *site.Pod) report.Place {
	place := ps.place(ps.field(p), nil)
	place.Part = p.Part
	return place
}

func (ps *podSetting) write(p *site.Pod, list entries) {
	for _, e := range list {
		if p.Fields.Of(ps.setting).OnlyNames {
			e.value = yamledit.String(e.id)
		}
		ps.plan.add(e.edit(ps.setting, ps.field(p)))
	}
}
