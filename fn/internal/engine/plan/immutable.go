package plan

// A cluster refuses most changes to some resources once it has them, such as a Job. This file finds
// those resources, and the edits that they would refuse. keep.go withholds those edits.

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// ImmutableWarnings returns a warning if a cluster that has r with its earlier edits would refuse r with the
// next edits in their place. It also looks at the resources that r wraps, such as the objects of
// an OpenShift Template.
func (p *Planner) ImmutableWarnings(r *resource.Resource, earlier record.Record, next []record.Edit) (results report.Results) {
	for _, immutable := range p.immutables(r, earlier.Edits, next) {
		if refusedChanges(immutable, earlier, next) != nil {
			why := immutable.Why.FixAlso("then excuse it in the policy's ignore")
			results.Warnf(report.ImmutableChanged, placeOfImmutable(r, immutable), "berth changes this %s, and %s", immutable.Resource.Kind, why)
		}
	}
	return results
}

// isWrapped reports whether the path of a resource leads into another resource.
func isWrapped(at *fieldpath.Path) bool { return at.Parent() != nil }

// immutables returns the resources that a cluster does not let change, among r and the resources
// that are wrapped in r and have one of the edits.
func (p *Planner) immutables(r *resource.Resource, lists ...[]record.Edit) []*site.Immutable {
	places := []*fieldpath.Path{fieldpath.Root(r.Node)}
	for _, edits := range lists {
		for _, e := range edits {
			at := site.Holder(e.At)
			if isWrapped(at) && !slices.ContainsFunc(places, at.Equal) {
				places = append(places, at)
			}
		}
	}
	var found []*site.Immutable
	for _, at := range places {
		if immutable := p.immutableAt(r, at); immutable != nil {
			found = append(found, immutable)
		}
	}
	return found
}

// immutableAt returns what a cluster refuses to change in r, or in the resource that r wraps at a
// path. It returns nil if the resource can change, or is recreated on each deployment.
func (p *Planner) immutableAt(r *resource.Resource, at *fieldpath.Path) *site.Immutable {
	if isWrapped(at) {
		r = resource.New(at.Node)
	}
	immutable := p.finder.Immutable(r, at)
	if immutable == nil || isRecreated(r) {
		return nil
	}
	return immutable
}

// immutableAround returns the resource in which a cluster would refuse a new value for an image, or nil.
func (w *workload) immutableAround(found *site.Image) *site.Immutable {
	at := site.Holder(found.At)
	hasImmutableKind := slices.ContainsFunc(w.Kinds, func(k *config.Kind) bool { return k.Immutable != nil })
	if !isWrapped(at) && !w.isEmbedded() && !hasImmutableKind {
		return nil // w.Kinds describes the image's resource, so there is no need to look its kind up again.
	}
	immutable := w.plan.pkg.immutableAt(w.plan.resource, at)
	if immutable == nil || w.plan.isForced(immutable) || isMutableField(immutable, found.At) {
		return nil
	}
	return immutable
}

// acceptsChangeOf reports whether the policy ignores the warning about changing an immutable
// resource. That is how a user asks berth to make the change anyway.
func (p *Plan) acceptsChangeOf(immutable *site.Immutable) bool {
	warning := report.Result{Severity: report.Warning, Reason: report.Immutable, CauseTag: report.ImmutableChanged.Name, Place: placeOfImmutable(p.resource, immutable)}
	return p.pkg.policy.Spec.Ignores(warning)
}

// isForced reports whether the deployer recreates an immutable resource when it changes, as a Flux
// Kustomization with force: true does. The deployer cannot do that for a chart's resource, which
// Helm applies, or for a wrapped resource, which a controller applies.
func (p *Plan) isForced(immutable *site.Immutable) bool {
	return p.pkg.Forced && p.resource.Release == nil && !isWrapped(immutable.At)
}

// placeOfImmutable locates a result at the immutable resource's spec, if it has one.
func placeOfImmutable(r *resource.Resource, immutable *site.Immutable) report.Place {
	field := immutable.At.Key("spec")
	if !field.IsSet() {
		field = immutable.At
	}
	return report.Place{Resource: r, Field: field.String()}
}

// refusedChanges compares the earlier edits of a resource with the next ones. It returns the next
// edits that a cluster would refuse to make, followed by the earlier edits that it would refuse to
// take back.
func refusedChanges(immutable *site.Immutable, earlier record.Record, next []record.Edit) []record.Edit {
	authored := fieldpath.NewEditor(earlier.Authored)
	before, after := changesTo(immutable, authored, earlier.Edits), changesTo(immutable, authored, next)
	positionsBefore, positionsAfter := positionsInLists(before), positionsInLists(after)
	var refused []record.Edit
	for i := range after.Edits {
		e := &after.Edits[i]
		old := before.Find(*e)
		isSame := old != nil && yamledit.Equal(old.Value, e.Value) && positionsBefore[old] == positionsAfter[e]
		if !isSame && !isMutableField(immutable, e.At) {
			refused = append(refused, *e)
		}
	}
	for _, e := range before.Edits {
		if after.Find(e) == nil && !mayBeUndone(immutable, e) {
			refused = append(refused, e)
		}
	}
	return refused
}

// changesTo returns those edits that make a difference to the resource as a cluster stores it.
func changesTo(immutable *site.Immutable, authored *fieldpath.Editor, edits []record.Edit) *record.Set {
	changes := &record.Set{}
	for _, e := range edits {
		if isIn(immutable, e) && !IsConfirmation(e) && !statesDefault(immutable.Resource, e, authored) {
			changes.Edits = append(changes.Edits, e)
		}
	}
	return changes
}

// isIn reports whether an edit is in the immutable resource, and not in one around or beside it.
func isIn(immutable *site.Immutable, e record.Edit) bool {
	return site.Holder(e.At).Equal(immutable.At)
}

// isMutableField reports whether a field of the resource is exempt, as a Pod's images and
// tolerations are. Such a value may change, and such a list may gain entries.
func isMutableField(immutable *site.Immutable, at *fieldpath.Path) bool {
	return immutable.Except[at.General()]
}

// mayBeUndone reports whether a cluster lets an edit be changed or taken back. It never does for
// an entry of a list, since even an exempt list may only grow.
func mayBeUndone(immutable *site.Immutable, e record.Edit) bool {
	return e.Setting.Shape() != config.ListEntry && isMutableField(immutable, e.At)
}

// positionsInLists returns the position of each added list entry among those that the set adds to
// the same list. A cluster counts a reordered list as changed.
func positionsInLists(set *record.Set) map[*record.Edit]int {
	positions := map[*record.Edit]int{}
	added := map[string]int{} // It counts the entries by the ID of their list's path.
	for i := range set.Edits {
		e := &set.Edits[i]
		if e.Setting.Shape() == config.ListEntry {
			list := e.At.ID()
			positions[e] = added[list]
			added[list]++
		}
	}
	return positions
}

// statesDefault reports whether an edit only spells out the pull policy that the API server would
// fill in: Always for the tag latest, and otherwise IfNotPresent. A live Pod or Job has that
// policy with or without the edit.
func statesDefault(r *resource.Resource, e record.Edit, authored *fieldpath.Editor) bool {
	isPodOrJob := r.Group == "" || r.Group == "batch"
	if e.Setting != config.PullPolicy || !isPodOrJob || fieldpath.Text(authored.Get(e.At)) != "" {
		return false
	}
	container := authored.Get(e.At.Parent())
	image := container.Get("image")
	if image == nil {
		image = container.Get("reference") // It is an image volume.
	}
	return e.Value.Text() == imageref.Split(image.Text()).DefaultPullPolicy()
}
