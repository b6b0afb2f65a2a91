package plan

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Edits returns all edits that the resource has after this run: this policy's, and those of
// other policies that it leaves alone. Call it once, after the images are resolved.
//
// This policy's entries go last in each list, so that a pipeline leaves the entries in the
// order in which its policies run, whatever was there before.
func (p *Plan) Edits() []record.Edit {
	p.fresh.Edits = make([]record.Edit, 0, 2*len(p.Images)+1) // a pin and a pull policy each, and a toleration
	for _, image := range p.Images {
		if e, ok := image.edit(); ok {
			p.fresh.Edits = append(p.fresh.Edits, e)
		}
	}
	for _, w := range p.workloads {
		w.planPullPolicies()
		w.planPodSettings()
	}
	if slices.ContainsFunc(p.fresh.Edits, func(e record.Edit) bool { return e.Value != nil && e.Owner == p.owner() && !IsConfirmation(e) }) {
		p.warnUndeliverable()
	}

	var edits []record.Edit
	for _, old := range p.prior.Edits {
		if e, stays := p.leftToOthers(old); stays && p.fresh.Find(old) == nil {
			edits = append(edits, p.withoutMirror(e))
		}
	}
	edits = slices.DeleteFunc(append(edits, p.fresh.Edits...), func(e record.Edit) bool { return e.Value == nil })
	p.sortLayers(edits, p.owner())
	return edits
}

// KeepLayers puts the policies' entries in each list back into the order that they had. A
// check needs that, since it may be run with a policy that is not the pipeline's last.
func (p *Plan) KeepLayers(edits []record.Edit) {
	p.keepOwners(edits)
	p.sortLayers(edits, "")
}

// sortLayers keeps each policy's entries in a list together, and the policies in their earlier
// order, except for one that goes last.
func (p *Plan) sortLayers(edits []record.Edit, last string) {
	if !slices.ContainsFunc(edits, func(e record.Edit) bool { return e.Owner != p.owner() }) {
		return
	}
	type layer struct{ owner, list string }
	ranks := map[layer]int{}
	for i, old := range slices.Backward(p.prior.Edits) {
		ranks[layer{old.Owner, old.At.ID()}] = 1 + i
	}
	slices.SortStableFunc(edits, compareBy(func(e record.Edit) int {
		// An inherited entry that is copied for a policy which is new to the list goes first.
		rank := ranks[layer{e.Owner, e.At.ID()}]
		if e.Owner == last || e.Owner == p.owner() && rank == 0 {
			return 1 + len(p.prior.Edits)
		}
		return rank
	}))
}

func compareBy[T any](key func(T) int) func(a, b T) int {
	return func(a, b T) int { return key(a) - key(b) }
}

// MovedPins replaces Edits for berth update. It returns the earlier edits, with nothing
// changed but the digests of movable pins and of copies, and the confirmations that those call for.
func (p *Plan) MovedPins() []record.Edit {
	edits := record.Set{Edits: slices.Clone(p.prior.Edits)}
	for _, image := range p.Images {
		moves := image.Movable && !image.Failed
		switch e := edits.Find(image.field()); {
		case e != nil && moves:
			*e = image.moved(*e)
		case e == nil && image.reauthored && !image.Failed:
			corrected, _ := image.edit()
			edits.Edits = append(edits.Edits, corrected)
		case e == nil && (image.confirmed || moves && image.Target.Digest != image.Adopted):
			first := image.field()
			first.Owner, first.Value = p.owner(), yamledit.String(first.Word.Text)
			if moves {
				first = image.moved(first)
			}
			edits.Edits = append(edits.Edits, first)
		}
	}
	return edits.Edits
}

// owner returns the name under which this run's edits are recorded, or "" if they are not.
func (p *Plan) owner() string {
	if policy := p.planner.policy; policy.Records() {
		return policy.Name()
	}
	return ""
}

// owns reports whether an earlier edit is this policy's to undo.
func (p *Plan) owns(e record.Edit) bool {
	return e.Owner == p.planner.policy.Name() && p.planner.policy.Manages(e.Setting)
}

// settingAt is a setting's field, by the ID of its path.
type settingAt struct {
	setting config.Setting
	at      string
}

func (p *Plan) indexOthers() {
	for _, e := range p.prior.Edits {
		if p.owns(e) {
			continue
		}
		at := e.At
		if e.Setting.Shape() == config.MapEntry {
			at = at.Parent()
		}
		if p.others == nil {
			p.others = map[settingAt][]record.Edit{}
		}
		field := settingAt{e.Setting, at.ID()}
		p.others[field] = append(p.others[field], e)
	}
}

// editsOfOthers returns the edits of a setting's field that are not this policy's to undo.
func (p *Plan) editsOfOthers(setting config.Setting, at *fieldpath.Path) []record.Edit {
	if p.others == nil {
		return nil
	}
	return p.others[settingAt{setting, at.ID()}]
}

// add notes an edit. Two entries in kinds can lead to the same field, and then the first edit
// that has a value wins.
func (p *Plan) add(e record.Edit) {
	if e.Owner == "" {
		e.Owner = p.owner()
	}
	if known := p.fresh.Find(e); known == nil {
		p.fresh.Edits = append(p.fresh.Edits, e)
	} else if known.Value == nil {
		*known = e
	}
}

// imageAt returns the plan of an image, or nil if it is a placeholder or invalid.
func (p *Plan) imageAt(found *site.Image) *Image {
	if p.bySite == nil {
		p.bySite = make(map[*site.Image]*Image, len(p.Images))
	}
	for _, image := range p.Images[len(p.bySite):] {
		p.bySite[image.Site] = image
	}
	return p.bySite[found]
}
