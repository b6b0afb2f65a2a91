package plan

// This file turns the plan for an image into its edit. For the authored nginx:1, the edit could have
// the value m.io/library/nginx:2@sha256:…, after a newTag, a look-up and a pullFrom. The name and
// tag before the pullFrom, nginx:2, are the image's source.
//
// The plan changes as the engine resolves, fails or confirms the image, so the edit is worked out
// anew whenever it is asked for.

import (
	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Written returns the reference that the resource will hold.
func (i *Image) Written() imageref.Ref {
	e, _ := i.edit()
	if !e.HasValue() {
		return i.Authored
	}
	return imageref.Split(e.Value.Text())
}

// Source returns where the written image comes from: its name before any
// mirror, with its tag and its digest.
func (i *Image) Source() imageref.Ref {
	source := i.Target
	if e, ok := i.editOfOtherPolicy(); ok {
		source = sourceOf(e)
	}
	source.Digest = i.Written().Digest
	return source
}

// emptyEdit returns an edit that says only where the image is. It serves as a key for record.Set,
// and as the start of a real edit.
func (i *Image) emptyEdit() record.Edit {
	return record.Edit{Setting: config.Images, At: i.Site.At, Word: i.Site.Word}
}

// recordedEdit returns the edit that an earlier run made to the image, under any policy.
func (i *Image) recordedEdit() (record.Edit, bool) {
	if e := i.workload.plan.recorded.Find(i.emptyEdit()); e != nil {
		return *e, true
	}
	return record.Edit{}, false
}

// editOfOtherPolicy returns what other policies have made of an image that this policy has no rule
// for. It reports false if this policy has a rule, or no other policy has edited the image.
func (i *Image) editOfOtherPolicy() (record.Edit, bool) {
	if i.Rule != nil {
		return record.Edit{}, false
	}
	recorded, isRecorded := i.recordedEdit()
	if !isRecorded {
		return record.Edit{}, false
	}
	return i.workload.plan.remainderOf(recorded)
}

// edit returns the image's edit after this run, or reports false if it has none. If a rule matches
// and leaves the reference as authored, the edit has no value. It still displaces the edit of
// another policy.
func (i *Image) edit() (record.Edit, bool) {
	if i.deployedEdit != nil {
		// A cluster would refuse the new edit, so the image stays as it is deployed.
		return *i.deployedEdit, i.deployedEdit.HasValue()
	}
	if i.Failed {
		return i.recordedEdit() // The image stays as it was in the input.
	}
	if i.followsPin {
		// The pin stays another policy's, and only its digest may move.
		recorded, _ := i.recordedEdit()
		return i.withNewDigest(recorded), true
	}
	if e, ok := i.editOfOtherPolicy(); ok {
		return i.mirrorOverOtherPolicy(e), true // This policy adds at most its pullFrom.
	}
	if i.isWithheld {
		// This policy may not change the image, but what earlier policies have renamed stays.
		if len(i.under) > 0 {
			return editOfLastLayer(i.emptyEdit(), i.under), true
		}
		return i.editWithoutValue(), true
	}
	e := i.editOfThisPolicy()
	return e, e.HasValue() || i.Rule != nil
}

// editWithoutValue returns this policy's edit of the image, with its owner and its Pin but no value.
func (i *Image) editWithoutValue() record.Edit {
	e := i.emptyEdit()
	e.Owner = i.workload.plan.owner()
	i.setPinOf(&e)
	if i.wasCopy {
		e.Authored = i.Authored.String() // Undo is not to bring the copied digest back.
	}
	return e
}

// setPinOf has an edit say what its digest was looked up for, and when that digest moves.
func (i *Image) setPinOf(e *record.Edit) {
	e.Pin = i.Pin
	if i.Update != config.Scheduled {
		e.Update = i.Update
	}
}

// editOfThisPolicy returns the edit that the rule and the policy's pullFrom call for.
func (i *Image) editOfThisPolicy() record.Edit {
	e := i.editWithoutValue()
	source := i.Target
	lookupFailed := i.Pin.IsSet() && source.Digest == ""
	if lookupFailed {
		// A rule with onError: warn tolerates that, and leaves the image as this policy found it.
		source = i.ruleInput()
		e.Pin, e.Update = record.Pin{}, ""
	} else if source.Digest != "" && i.Site.DropsTag(i.Rule, source.Digest) {
		source.Tag = ""
	}

	written, otherMirror := i.mirrorSource(source)
	changesNothingItself := source == i.Authored && !i.confirmed
	if otherMirror != nil && changesNothingItself {
		// Another policy's mirror is the only change, so the edit is that policy's.
		return unpinnedEdit(e, otherMirror.Owner, written.String())
	}
	e.Mirror = otherMirror
	if written != i.Authored || i.confirmed {
		e.Value = yamledit.String(written.String())
		e.Under = i.under
	}
	keepsAdopted := i.Adopted != "" && written.Digest == i.Adopted
	if keepsAdopted && (i.held || written == i.Authored) {
		// An edit without a Pin tells the next run that the adopted digest is to stay.
		e.Pin, e.Update = record.Pin{}, ""
	}
	if e.HasValue() && !i.isRecordedWithoutSource(e) {
		e = withSource(e, source)
	}
	return e
}

// unpinnedEdit returns an edit of the same field as e, in which owner writes an image that it has
// not looked up.
func unpinnedEdit(e record.Edit, owner, image string) record.Edit {
	return record.Edit{Owner: owner, Setting: e.Setting, At: e.At, Word: e.Word, Value: yamledit.String(image)}
}

// withNewDigest returns an edit with the image's resolved digest in place of the one that it has.
// The name, the tag and the owner stay.
func (i *Image) withNewDigest(e record.Edit) record.Edit {
	if i.Target.Digest != "" {
		ref := imageref.Split(e.Value.Text())
		ref.Digest = i.Target.Digest
		e.Value = yamledit.String(ref.String())
	}
	leavesAdopted := i.Adopted != "" && i.Target.Digest != i.Adopted
	if leavesAdopted && !e.Pin.IsSet() {
		i.setPinOf(&e) // The digest is no longer the author's, but one that berth has looked up.
	}
	return e
}

// editThatDropsLatest returns the image's edit, and reports whether that replaces the tag latest
// with a bare digest.
func (i *Image) editThatDropsLatest() (record.Edit, bool) {
	e, _ := i.edit()
	if !e.HasValue() {
		return e, false
	}
	written := imageref.Split(e.Value.Text())
	isDigestOnly := written.Tag == "" && written.Digest != ""
	return e, isDigestOnly && i.Source().Tag == imageref.DefaultTag
}
