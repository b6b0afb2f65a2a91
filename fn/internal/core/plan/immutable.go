package plan

import (
	"cmp"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Refused warns if a cluster that has r with its earlier edits would refuse it with the next
// ones in their place. r may also wrap the resource that is refused.
func (p *Planner) Refused(r *resource.Resource, earlier record.Record, next []record.Edit) (results report.Results) {
	for _, h := range p.immutables(r, earlier.Edits, next) {
		if refusedChanges(h, earlier, next) != nil {
			results.Warnf(report.Immutable, placeOf(r, h), "berth changes this %s, and %s", h.Resource.Kind, h.Why)
		}
	}
	return results
}

// immutables returns those of r, and of the resources in it that have an edit, which a cluster
// does not let change.
func (p *Planner) immutables(r *resource.Resource, lists ...[]record.Edit) []*site.Immutable {
	places := []*fieldpath.Path{fieldpath.Root(r.Node)}
	for _, edits := range lists {
		for _, e := range edits {
			at := site.Holder(e.At)
			if at.Parent() != nil && !slices.ContainsFunc(places, at.Equal) {
				places = append(places, at)
			}
		}
	}
	var found []*site.Immutable
	for _, at := range places {
		if h := p.immutableAt(r, at); h != nil {
			found = append(found, h)
		}
	}
	return found
}

// immutableAt returns what a cluster refuses to change in r, or in the resource that r wraps at a
// place. It returns nil if that is nothing.
func (p *Planner) immutableAt(r *resource.Resource, at *fieldpath.Path) *site.Immutable {
	if at.Parent() != nil {
		r = resource.New(at.Node)
	}
	h := p.finder.Immutable(r, at)
	if h == nil || isRecreated(r) {
		return nil
	}
	return h
}

// immutableAround returns the resource in which a cluster would refuse a new value for an image, or nil.
func (w *workload) immutableAround(found *site.Image) *site.Immutable {
	at := site.Holder(found.At)
	hasImmutableKind := slices.ContainsFunc(w.Kinds, func(k *config.Kind) bool { return k.Immutable != nil })
	if at.Parent() == nil && w.Resource == w.plan.resource && !hasImmutableKind {
		return nil // This spares nearly every image a second search for its kind.
	}
	h := w.plan.planner.immutableAt(w.plan.resource, at)
	if h == nil || w.plan.isForced(h) || h.Except[found.At.General()] {
		return nil
	}
	return h
}

// accepts reports whether the policy ignores the warning about changing an immutable resource.
func (p *Plan) accepts(h *site.Immutable) bool {
	return p.planner.policy.Spec.Ignores(report.Result{Severity: report.Warning, Reason: report.Immutable, Place: placeOf(p.resource, h)})
}

// isForced reports whether the deployer recreates an immutable resource when it changes. It
// cannot do that for one that Helm or a controller applies.
func (p *Plan) isForced(h *site.Immutable) bool {
	return p.planner.Forced && p.resource.Release == nil && h.At.Parent() == nil
}

func placeOf(r *resource.Resource, h *site.Immutable) report.Place {
	field := h.At.Key("spec")
	if !field.IsSet() {
		field = h.At
	}
	return report.Place{Resource: r, Field: field.String()}
}

// refusedChanges returns the next edits that h does not accept after the earlier ones, and then
// those of the earlier ones that it does not give up.
func refusedChanges(h *site.Immutable, earlier record.Record, next []record.Edit) []record.Edit {
	authored := fieldpath.NewEditor(earlier.Authored)
	effective := func(edits []record.Edit) record.Set {
		var set record.Set
		for _, e := range edits {
			if isIn(h, e) && !IsConfirmation(e) && !statesDefault(h.Resource, e, authored) {
				set.Edits = append(set.Edits, e)
			}
		}
		return set
	}
	before, after := effective(earlier.Edits), effective(next)
	var refused []record.Edit
	for _, e := range after.Edits {
		old := before.Find(e)
		isSame := old != nil && yamledit.Equal(old.Value, e.Value)
		if !h.Except[e.At.General()] && (!isSame || positionOf(e, before) != positionOf(e, after)) {
			refused = append(refused, e)
		}
	}
	for _, e := range before.Edits {
		if after.Find(e) == nil && !mayChange(h, e) {
			refused = append(refused, e)
		}
	}
	return refused
}

func isIn(h *site.Immutable, e record.Edit) bool { return site.Holder(e.At).Equal(h.At) }

// mayChange reports whether an edit can be changed or taken back. A list may at most gain entries.
func mayChange(h *site.Immutable, e record.Edit) bool {
	return e.Setting.Shape() != config.ListEntry && h.Except[e.At.General()]
}

// positionOf returns how many entries a set adds to an edit's list before that edit.
func positionOf(e record.Edit, set record.Set) (position int) {
	for _, other := range set.Edits {
		if e.Setting.Shape() != config.ListEntry || other.SameField(e) {
			break
		}
		if other.At.Equal(e.At) {
			position++
		}
	}
	return position
}

// statesDefault reports whether an edit only spells out the pull policy that the API server
// would fill in, so that a live Pod or Job has it with or without the edit.
func statesDefault(r *resource.Resource, e record.Edit, authored *fieldpath.Editor) bool {
	if e.Setting != config.PullPolicy || !slices.Contains([]string{"", "batch"}, r.Group) || fieldpath.Text(authored.Get(e.At)) != "" {
		return false
	}
	container := authored.Get(e.At.Parent())
	if imageref.Split(cmp.Or(container.Get("image"), container.Get("reference")).Text()).EffectiveTag() == imageref.DefaultTag {
		return e.Value.Text() == always
	}
	return e.Value.Text() == "IfNotPresent"
}
