package plan

import (
	"strings"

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

// sourceOf returns the name and tag of another policy's edit, before any pullFrom.
func sourceOf(e record.Edit) imageref.Ref {
	if e.Pin.Image != "" {
		return imageref.Split(e.Pin.Image)
	}
	ref := unmirrored(e)
	if authored := imageref.Split(e.Word.Text); ref.Mirrors(authored) {
		ref.Name = authored.Name
	}
	return ref
}

// unmirrored returns the image as the owner of an edit wrote it.
func unmirrored(e record.Edit) imageref.Ref {
	ref := imageref.Split(e.Value.Text())
	if e.Mirror != nil {
		ref.Name = e.Mirror.Was
	}
	return ref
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
	case i.withheld:
		return e, true
	case i.Pin.Image != "" && ref.Digest == "":
		ref, e.Pin, e.Update = i.Authored, record.Pin{}, "" // The look-up failed, and the rule allows that.
	case ref.Digest != "" && i.Site.DropsTag(i.Rule, ref.Digest):
		ref.Tag = ""
	}
	if ref = plan.planner.policy.Spec.Registries.PullFrom(ref); ref != i.Authored || i.confirmed {
		e.Value = yamledit.String(ref.String())
	}
	if i.Adopted != "" && ref.Digest == i.Adopted && (i.held || ref == i.Authored) {
		e.Pin, e.Update = record.Pin{}, "" // The next run knows by this that the digest is to stay.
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

// mirrored applies this policy's pullFrom to another policy's edit. pullFrom applies to all
// images, so it renames the edit without taking it over, which would lose the other policy's
// pin.
func (i *Image) mirrored(e record.Edit) record.Edit {
	plan := i.workload.plan
	e = plan.withoutMirror(e)
	theirs := unmirrored(e)
	for _, from := range []imageref.Ref{sourceOf(e), theirs} {
		to := plan.planner.policy.Spec.Registries.PullFrom(from)
		if to.Name == from.Name || i.Site.Withheld != "" {
			continue
		}
		if e.Mirror = nil; plan.owner() != "" && to.Name != theirs.Name {
			e.Mirror = &record.Mirror{Owner: plan.owner(), Was: theirs.Name}
		}
		theirs.Name = to.Name
		e.Value = yamledit.String(theirs.String())
		break
	}
	return e
}

// withoutMirror takes this policy's earlier pullFrom off another's edit.
func (p *Plan) withoutMirror(e record.Edit) record.Edit {
	if policy := p.planner.policy; e.Mirror != nil && e.Mirror.Owner == policy.Name() && !policy.IsShortForm() {
		e.Value, e.Mirror = yamledit.String(unmirrored(e).String()), nil
	}
	return e
}

// leftToOthers returns what remains of an earlier edit once this policy has undone its part.
// Of its own edit that is another policy's pullFrom, which then applies to the authored image.
func (p *Plan) leftToOthers(e record.Edit) (record.Edit, bool) {
	if !p.owns(e) {
		return e, true
	}
	if e.Mirror == nil {
		return e, false
	}
	// The mirror was chosen for the image as this policy renamed it. It serves the authored
	// image too if that is on the same host.
	ref := imageref.Split(e.Word.Text)
	host, path := ref.Location()
	for _, renamed := range []imageref.Ref{sourceOf(e), unmirrored(e)} {
		renamedHost, renamedPath := renamed.Location()
		if mirror, ok := strings.CutSuffix(imageref.Split(e.Value.Text()).Name, "/"+renamedPath); ok && renamedHost == host {
			ref.Name = mirror + "/" + path
			return record.Edit{Owner: e.Mirror.Owner, Setting: e.Setting, At: e.At, Word: e.Word, Value: yamledit.String(ref.String())}, true
		}
	}
	return e, false
}

// losesLatest returns the edit that takes the tag latest off the image, if one does.
func (i *Image) losesLatest() (record.Edit, bool) {
	e, _ := i.edit()
	written := i.Written()
	return e, e.Value != nil && written.Tag == "" && written.Digest != "" && i.Source().Tag == imageref.DefaultTag
}
