package plan

import (
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/oci/imageref"
)

// HasAuthoredDigest reports whether the image keeps a digest that stands beside its tag, and
// that the record says nothing about.
func (i *Image) HasAuthoredDigest() bool {
	if i.Authored.Tag == "" || i.Authored.Digest == "" || i.Target.Digest != i.Authored.Digest || i.Site.Withheld != "" || i.Failed {
		return false
	}
	_, edited := i.prior()
	return !edited
}

// WithoutDigest returns the plan that the image would have if its author had written this name
// and its tag alone. It returns nil if the policy would not look that up.
func (i *Image) WithoutDigest(name string) *Image {
	ref := imageref.Ref{Name: name, Tag: i.Authored.Tag}
	rule, _ := i.workload.ruleFor(ref.String(), i.Site.Container)
	if bare := i.workload.planImage(i.Site, ref, rule); bare.Pin.Image != "" {
		bare.reauthored, bare.Movable = true, true
		return bare
	}
	return nil
}

// WasCopy reports whether the plan comes from WithoutDigest.
func (i *Image) WasCopy() bool { return i.reauthored }

// Confirm has the record say that the image's digest is the author's. Without that, a later run
// could take it for a copy of berth's pin of another tag.
func (i *Image) Confirm() { i.confirmed = i.Rule.Pins() }

// adopt makes the author's digest berth's pin. As long as it has not moved there is nothing to
// edit, so an update may have to make the first edit of the image.
func (i *Image) adopt(prior record.Edit, edited bool) {
	own := edited && i.workload.plan.owns(prior)
	i.Adopted, i.Movable, i.Reinstated = i.Target.Digest, !edited || own, own && prior.Pin.Image == ""
}

// Hold keeps an adopted digest although the lock has moved away from it, and has the record say
// so. It lasts until an update moves the pin.
func (i *Image) Hold() { i.held, i.confirmed, i.Earlier = true, true, i.Adopted }

// IsConfirmation reports whether an edit comes from Confirm or Hold, and so changes nothing.
func IsConfirmation(e record.Edit) bool { return e.Word.Text != "" && e.Value.Text() == e.Word.Text }
