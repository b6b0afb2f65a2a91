package plan

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// KeepImmutable returns the next edits without the changes that a cluster would refuse once it has
// the resource with the edits that live returns. It warns of each, unless the policy accepts the
// warning, in which case the change is made.
func (p *Plan) KeepImmutable(next []record.Edit, live func() []record.Edit) []record.Edit {
	for _, h := range p.planner.immutables(p.resource, p.prior.Edits, next) {
		if p.isForced(h) || p.accepts(h) {
			continue
		}
		refused := refusedChanges(h, record.Record{Authored: p.resource.Node, Edits: live()}, next)
		if refused == nil {
			continue
		}
		next = keepLive(h, live(), next)
		p.keepImages(h, record.Set{Edits: refused}, record.Set{Edits: next})
		if slices.ContainsFunc(refused, func(e record.Edit) bool { return e.Setting != config.Images }) {
			p.warnKept(h, placeOf(p.resource, h), "a change to the settings")
		}
	}
	return next
}

// keepLive returns the next edits, with those that h has in place of all that it cannot change.
func keepLive(h *site.Immutable, live, next []record.Edit) []record.Edit {
	wanted := record.Set{Edits: next}
	var kept record.Set
	for _, e := range live {
		if !isIn(h, e) || mayChange(h, e) {
			continue
		}
		// An edit that stays the same may still have a new owner, or another pin.
		if again := wanted.Find(e); again != nil && yamledit.Equal(again.Value, e.Value) {
			e = *again
		}
		kept.Edits = append(kept.Edits, e)
	}
	for _, e := range next {
		isAccepted := !isIn(h, e) || h.Except[e.At.General()] || IsConfirmation(e)
		if isAccepted && kept.Find(e) == nil {
			kept.Edits = append(kept.Edits, e)
		}
	}
	return kept.Edits
}

// keepImages brings the plans of the refused images into line with the edits that are kept.
func (p *Plan) keepImages(h *site.Immutable, refused, kept record.Set) {
	for _, image := range p.Images {
		field := image.field()
		if refused.Find(field) == nil {
			continue
		}
		wanted := image.Written()
		if e := kept.Find(field); e != nil {
			field = *e
		}
		image.kept = &field
		p.warnKept(h, image.Place(), "the image "+imageref.Quote(wanted.String()))
		switch {
		case image.Written().Digest == wanted.Digest:
		case image.Verify != nil:
			p.Results.Errorf(report.Unverified, image.Place(),
				"%q must be signed (spec.verify[%d]), but the digest that was checked is withheld: see the Immutable warning", image.Site.Text, image.Verify[0])
		case image.reauthored:
			p.Results.Errorf(report.OutOfDate, image.Place(), "%q has the digest of another tag, and the right one is withheld: correct it in the manifest", image.Site.Text)
		}
	}
}

func (p *Plan) warnKept(h *site.Immutable, place report.Place, what string) {
	p.Results.Warnf(report.Immutable, place, "%s is withheld, because %s: to go ahead, add {reason: Immutable} to the policy's ignore", what, h.Why)
}
