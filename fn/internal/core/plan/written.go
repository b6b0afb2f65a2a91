package plan

import (
	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Written returns the reference that the resource will hold.
func (i *Image) Written() imageref.Ref {
	if e, _ := i.edit(); e.Value != nil {
		return imageref.Split(e.Value.Text())
	}
	return i.Authored
}

// Source returns where the written image comes from: its name before any
// mirror, with its tag and its digest.
func (i *Image) Source() imageref.Ref {
	source := i.Target
	if theirs, ok := i.ofOthers(); ok {
		source = sourceOf(theirs)
	}
	source.Digest = i.Written().Digest
	return source
}

// field returns an edit of the image that writes nothing.
func (i *Image) field() record.Edit {
	return record.Edit{Setting: config.Images, At: i.Site.At, Word: i.Site.Word}
}

func (i *Image) prior() (record.Edit, bool) {
	if e := i.workload.plan.prior.Find(i.field()); e != nil {
		return *e, true
	}
	return record.Edit{}, false
}

// ofOthers returns another policy's edit of an image that this policy has no rule for.
func (i *Image) ofOthers() (record.Edit, bool) {
	if i.Rule != nil {
		return record.Edit{}, false
	}
	prior, edited := i.prior()
	if !edited {
		return prior, false
	}
	return i.workload.plan.leftToOthers(prior)
}

// edit returns the image's edit after this run. It reports false if no rule matches and the
// reference stays as authored. An edit without a value means that a rule matches and leaves
// the reference unchanged.
func (i *Image) edit() (record.Edit, bool) {
	plan := i.workload.plan
	switch prior, edited := i.prior(); {
	case i.kept != nil:
		return *i.kept, i.kept.Value != nil
	case i.Failed:
		return prior, edited
	case i.followsPin:
		return i.moved(prior), true
	}
	if theirs, ok := i.ofOthers(); ok {
		return i.mirrored(theirs), true
	}

	e, ref := i.field(), i.Target
	e.Owner, e.Pin = plan.owner(), i.Pin
	if i.Update != config.Scheduled {
		e.Update = i.Update
	}
	if i.reauthored {
		e.Authored = i.Authored.String()
	}
	switch {
	case i.withheld && i.under != nil:
		return restored(e, i.under), true
	case i.withheld:
		return e, true
	case i.Pin.Image != "" && ref.Digest == "":
		ref, e.Pin, e.Update = i.start(), record.Pin{}, "" // The look-up failed, and the rule allows that.
	case ref.Digest != "" && i.Site.DropsTag(i.Rule, ref.Digest):
		ref.Tag = ""
	}
	source := ref
	ref, e.Mirror = i.pulledAs(source)
	if e.Mirror != nil && source == i.Authored && !i.confirmed {
		// The mirror is all that there is to the edit, so the edit is the other policy's.
		return record.Edit{Owner: e.Mirror.Owner, Setting: e.Setting, At: e.At, Word: e.Word, Value: yamledit.String(ref.String())}, true
	}
	if ref != i.Authored || i.confirmed {
		e.Value, e.Under = yamledit.String(ref.String()), i.under
	}
	if i.Adopted != "" && ref.Digest == i.Adopted && (i.held || ref == i.Authored) {
		e.Pin, e.Update = record.Pin{}, "" // The next run knows by this that the digest is to stay.
	}
	if e.Value != nil && !i.lacksOnlySource(e) {
		e = withSource(e, source)
	}
	return e, e.Value != nil || i.Rule != nil
}

// moved returns an earlier edit with the image's new digest, and nothing else new.
func (i *Image) moved(e record.Edit) record.Edit {
	if ref := imageref.Split(e.Value.Text()); i.Target.Digest != "" {
		ref.Digest = i.Target.Digest
		e.Value = yamledit.String(ref.String())
	}
	if i.Adopted != "" && i.Target.Digest != i.Adopted && e.Pin.Image == "" {
		if e.Pin = i.Pin; i.Update != config.Scheduled {
			e.Update = i.Update
		}
	}
	return e
}

// losesLatest returns the edit that takes the tag latest off the image, if one does.
func (i *Image) losesLatest() (record.Edit, bool) {
	e, _ := i.edit()
	written := i.Written()
	return e, e.Value != nil && written.Tag == "" && written.Digest != "" && i.Source().Tag == imageref.DefaultTag
}
