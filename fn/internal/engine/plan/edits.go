package plan

// This file merges the edits that this policy plans with those that earlier runs have recorded.
// A recorded edit that this policy owns is dropped, since the policy plans it again if it still
// wants it. Another policy's edit stays, unless this policy plans an edit of the same field.

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// Edits returns all edits that the resource has after this run: this policy's, and those of
// other policies that it leaves alone. Call it once, after the images are resolved. It can add
// to p.Results.
//
// This policy's entries go last in each list, so that a pipeline leaves the entries in the
// order in which its policies run, whatever was there before.
func (p *Plan) Edits() []record.Edit {
	// The capacity is enough for a pin and a pull policy for each image, and for one toleration.
	p.planned.Edits = make([]record.Edit, 0, 2*len(p.Images)+1)
	for _, image := range p.Images {
		if e, ok := image.edit(); ok {
			p.planned.Edits = append(p.planned.Edits, e)
		}
	}
	for _, w := range p.workloads {
		w.planPullPolicies()
		w.planPodSettings()
	}
	if slices.ContainsFunc(p.planned.Edits, p.isChangeByThisPolicy) {
		p.warnOfInstallOnlyHook()
	}

	edits := p.planned.Edits
	if remaining := p.remainingEdits(); remaining != nil {
		edits = append(remaining, edits...)
	}
	p.planned = record.Set{}
	// The edits without a value were needed only to displace those of other policies.
	edits = slices.DeleteFunc(edits, func(e record.Edit) bool { return !e.HasValue() })
	if len(edits) == 0 {
		return nil
	}
	p.sortByPolicy(edits, p.owner())
	return edits
}

// isChangeByThisPolicy reports whether an edit is this policy's, and makes the resource differ from the author's.
func (p *Plan) isChangeByThisPolicy(e record.Edit) bool {
	return e.HasValue() && e.Owner == p.owner() && !IsConfirmation(e)
}

// remainingEdits returns the recorded edits that this policy neither undoes nor replaces.
func (p *Plan) remainingEdits() []record.Edit {
	var edits []record.Edit
	for _, e := range p.recorded.Edits {
		remainder, remains := p.remainderOf(e)
		if remains && p.planned.Find(e) == nil {
			edits = append(edits, p.withOwnMirrorUndone(remainder))
		}
	}
	return edits
}

// RestoreOrder rearranges the result of Edits in place, so that the policies' entries in each list
// have the order and the owners that they have in the record. berth check needs that, since it
// may run with a policy that is not the last of its pipeline.
func (p *Plan) RestoreOrder(edits []record.Edit) {
	p.restoreOwnersOfCarried(edits)
	p.sortByPolicy(edits, "")
}

// sortByPolicy sorts the edits so that each policy's entries in a list stand together. The
// policies keep the order that they have in the record, except that lastOwner goes last. If the
// record has [a, b] from the policies A and B, then the lastOwner A gives [b, a].
func (p *Plan) sortByPolicy(edits []record.Edit, lastOwner string) {
	if !slices.ContainsFunc(edits, func(e record.Edit) bool { return e.Owner != p.owner() }) {
		return
	}
	// A group is the entries that one policy has in one list.
	type group struct{ owner, list string }
	groupOf := func(e record.Edit) group { return group{owner: e.Owner, list: e.At.ID()} }
	recordedRanks := map[group]int{}
	for i, e := range slices.Backward(p.recorded.Edits) { // Going backwards lets a group's first edit decide.
		recordedRanks[groupOf(e)] = i
	}
	firstRank, lastRank := -1, len(p.recorded.Edits)
	rankOf := func(e record.Edit) int {
		rank, isRecorded := recordedRanks[groupOf(e)]
		switch {
		case e.Owner == lastOwner:
			return lastRank
		case isRecorded:
			return rank
		case e.Owner == p.owner():
			return lastRank // This policy is new to the list.
		default:
			return firstRank // The entry is an inherited one that was copied in another policy's name.
		}
	}
	slices.SortStableFunc(edits, func(a, b record.Edit) int { return rankOf(a) - rankOf(b) })
}

// MovedPins takes the place of Edits for berth update, which changes digests and nothing else. It
// returns the recorded edits with the new digests of the movable pins, followed by the first edits
// of the images that need one.
func (p *Plan) MovedPins() []record.Edit {
	edits := record.Set{Edits: slices.Clone(p.recorded.Edits)}
	for _, image := range p.Images {
		if recorded := edits.Find(image.emptyEdit()); recorded != nil {
			if image.mayMove() {
				*recorded = image.withNewDigest(*recorded)
			}
			continue
		}
		if first, ok := image.firstEditInUpdate(); ok {
			edits.Edits = append(edits.Edits, first)
		}
	}
	return edits.Edits
}

// mayMove reports whether berth update may give the image its new digest.
func (i *Image) mayMove() bool { return i.Movable && !i.Failed }

// firstEditInUpdate returns the edit that berth update makes to an image that has no recorded edit.
// It reports false if the image needs none.
func (i *Image) firstEditInUpdate() (record.Edit, bool) {
	if i.wasCopy && !i.Failed {
		corrected, _ := i.edit() // The image had the digest of another tag, and gets that of its own.
		return corrected, true
	}
	movesAdoptedDigest := i.mayMove() && i.Target.Digest != i.Adopted
	if !movesAdoptedDigest && !i.confirmed {
		return record.Edit{}, false
	}
	e := unpinnedEdit(i.emptyEdit(), i.workload.plan.owner(), i.Site.Text)
	if i.mayMove() {
		e = i.withNewDigest(e)
	}
	return e, true
}

// owner returns the Owner of this run's edits: the policy's name, or "" if it has record: false.
func (p *Plan) owner() string {
	if p.pkg.policy.Records() {
		return p.pkg.policy.Name()
	}
	return ""
}

// owns reports whether a recorded edit is this policy's to undo. A short-form policy owns only the
// edits of the settings that it gives, even among those that were made under its name.
func (p *Plan) owns(e record.Edit) bool {
	return e.Owner == p.pkg.policy.Name() && p.pkg.policy.Manages(e.Setting)
}

// settingAt is a setting's field, by the ID of its path.
type settingAt struct {
	setting config.Setting
	at      string
}

// indexOtherPolicies fills in p.ofOtherPolicies.
func (p *Plan) indexOtherPolicies() {
	for _, e := range p.recorded.Edits {
		if p.owns(e) {
			continue
		}
		at := e.At
		if e.Setting.Shape() == config.MapEntry {
			at = at.Parent() // The edit of a node label is at its key, and the setting's field is the map.
		}
		if p.ofOtherPolicies == nil {
			p.ofOtherPolicies = map[settingAt][]record.Edit{}
		}
		field := settingAt{setting: e.Setting, at: at.ID()}
		p.ofOtherPolicies[field] = append(p.ofOtherPolicies[field], e)
	}
}

func (p *Plan) hasEditsOfOtherPolicies() bool { return len(p.ofOtherPolicies) > 0 }

// editsOfOtherPolicies returns the recorded edits of a setting's field that this policy does not own.
func (p *Plan) editsOfOtherPolicies(setting config.Setting, at *fieldpath.Path) []record.Edit {
	if !p.hasEditsOfOtherPolicies() {
		return nil // This saves computing the path's ID.
	}
	return p.ofOtherPolicies[settingAt{setting: setting, at: at.ID()}]
}

// add plans an edit, in this policy's name unless the edit has an owner. Two descriptions of a
// kind can lead to the same field, and then the first edit that has a value wins.
func (p *Plan) add(e record.Edit) {
	if e.Owner == "" {
		e.Owner = p.owner()
	}
	known := p.planned.Find(e)
	if known == nil {
		p.planned.Edits = append(p.planned.Edits, e)
	} else if !known.HasValue() {
		*known = e
	}
}

// imageAt returns the plan of an image, or nil if it is a placeholder or invalid.
func (p *Plan) imageAt(found *site.Image) *Image {
	if len(p.Images) <= maxScanned {
		for _, image := range p.Images {
			if image.Site == found {
				return image
			}
		}
		return nil
	}
	if p.bySite == nil {
		p.bySite = make(map[*site.Image]*Image, len(p.Images))
	}
	for _, image := range p.Images[len(p.bySite):] { // These have been planned since the last call.
		p.bySite[image.Site] = image
	}
	return p.bySite[found]
}
