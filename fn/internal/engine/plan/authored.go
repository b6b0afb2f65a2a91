package plan

// A manifest may have a digest beside its tag already, as in app:2@sha256:…. There are three cases:
//
//   - The author chose the digest, and it stays.
//   - The rule has adopt: true. The digest then becomes berth's pin, which berth update moves.
//   - Somebody copied berth's pin of app:1 and changed only the tag. The cluster goes by the digest
//     and would run app:1, so berth plans the image again without the digest.
//
// Package engine tells the first case from the last, and calls the methods in this file.

import (
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/imageref"
)

// HasAuthoredDigest reports whether the author wrote a tag and a digest, the plan keeps that
// digest, and the record has no edit of the image. It is false for an image that berth cannot edit.
func (i *Image) HasAuthoredDigest() bool {
	hasPair := i.Authored.Tag != "" && i.Authored.Digest != ""
	if !hasPair || i.Target.Digest != i.Authored.Digest {
		return false
	}
	_, isRecorded := i.recordedEdit()
	return !isRecorded && i.Site.Withheld == nil && !i.Failed
}

// WithoutDigest returns the plan that the image would have if its author had written name:tag with
// no digest. It returns nil if the policy would not look that image up.
func (i *Image) WithoutDigest(name string) *Image {
	ref := imageref.Ref{Name: name, Tag: i.Authored.Tag}
	rule := i.workload.ruleFor(ref.String(), i.Site.Container)
	bare := i.workload.planImage(i.Site, ref, rule)
	if !bare.Pin.IsSet() {
		return nil
	}
	bare.wasCopy = true
	bare.Movable = true
	return bare
}

// WasCopy reports whether the plan comes from WithoutDigest.
func (i *Image) WasCopy() bool { return i.wasCopy }

// Confirm has the record say that the image's digest is the author's, if the rule pins. Without
// that, a later run could take the digest for a copy of berth's pin of another tag.
func (i *Image) Confirm() { i.confirmed = i.Rule.Pins() }

// isAdoptable reports whether the rule asks to adopt the author's digest, and the image has one.
func (i *Image) isAdoptable() bool {
	if !i.Rule.Pins() || !i.Rule.Adopt || i.Site.Withheld != nil {
		return false
	}
	// A digest that differs from the author's comes from a rule, and is meant to stay.
	hasAuthorsDigest := i.Target.Digest != "" && i.Target.Digest == i.Authored.Digest
	hasTagToLookUp := i.ruleInput().Tag != ""
	return hasAuthorsDigest && hasTagToLookUp
}

// adopt makes the author's digest berth's pin.
func (i *Image) adopt() {
	recorded, isRecorded := i.recordedEdit()
	isOwned := isRecorded && i.workload.plan.owns(recorded)
	i.Adopted = i.Target.Digest
	// An adopted digest needs no edit until it moves, so an image without an edit is movable too.
	i.Movable = !isRecorded || isOwned
	// An edit without a Pin, such as one from Confirm or Hold, says that the digest is to stay.
	i.Reinstated = isOwned && !recorded.Pin.IsSet()
}

// Hold keeps an adopted digest although the lock has a newer one for it, and has the record say
// so. The digest stays until an update moves the pin.
func (i *Image) Hold() {
	i.held = true
	i.confirmed = true
	i.Earlier = i.Adopted
}

// IsHeld reports whether Hold has been called.
func (i *Image) IsHeld() bool { return i.held }

// IsConfirmation reports whether an edit replaces an image with itself. Confirm and Hold lead to
// such edits, which exist only for their line in the record.
func IsConfirmation(e record.Edit) bool { return e.Word.Text != "" && e.Value.Text() == e.Word.Text }
