package plan

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Several policies can edit one image, as those of a base and an overlay do. The image has one
// edit, which belongs to the last of them that had a rule for it. The edit lists the renamings of
// the others as layers, so that each policy starts from the same name and tag on every run.

// start returns the image that the policy's rules apply to.
func (i *Image) start() imageref.Ref { return topOf(i.Authored, i.under) }

func topOf(authored imageref.Ref, layers []record.Layer) imageref.Ref {
	if len(layers) == 0 {
		return authored
	}
	return imageref.Split(layers[len(layers)-1].Image)
}

// buildOn makes the image start from what the policies before this one left in an edit.
func (i *Image) buildOn(prior record.Edit) {
	plan, layers := i.workload.plan, layersOf(prior)
	// The layers from this policy's own on are left over from the last run of a pipeline.
	isLeftOver := func(layer record.Layer) bool {
		return plan.ownsLayer(layer) || slices.Contains(plan.planner.laterPolicies(), layer.Owner)
	}
	if first := slices.IndexFunc(layers, isLeftOver); first >= 0 {
		layers = layers[:first]
	}
	if len(layers) == 0 {
		return
	}
	// A rule that makes the same of the authored image repeats the earlier one, as all rules
	// do after a policy has got a new name. It takes the edit over.
	left := topOf(i.Authored, layers)
	if i.Rule != nil && isSameImage(renamed(i.Authored, i.Rule), left) {
		return
	}
	i.under = layers
	i.Rule, _ = i.workload.ruleFor(left.String(), i.Site.Container)
}

func (p *Plan) ownsLayer(layer record.Layer) bool {
	return p.owns(record.Edit{Owner: layer.Owner, Setting: config.Images})
}

// layersOf returns the renamings in an image's edit, that of its owner included.
func layersOf(e record.Edit) []record.Layer {
	before := topOf(imageref.Split(e.Word.Text), e.Under)
	left := sourceOf(e)
	// A pin has the normalised name, and the author's spelling is to stay.
	for _, spelling := range []imageref.Ref{unmirrored(e), before} {
		if spelling.Repository() == left.Repository() {
			left.Name = spelling.Name
		}
	}
	// Neither a digest that was looked up nor the form digestOnly is a renaming.
	if e.Pin.Image != "" && left.Tag == before.Tag {
		left.Digest = before.Digest
	}
	if left.Tag == "" && left.Digest == before.Digest {
		left.Tag = before.Tag
	}
	if isSameImage(left, before) {
		return e.Under
	}
	return append(slices.Clip(e.Under), record.Layer{Owner: e.Owner, Image: left.String()})
}

func isSameImage(a, b imageref.Ref) bool { return a.Tagged() == b.Tagged() && a.Digest == b.Digest }

// restored returns the edit that the last of some layers makes of an image, without a pin.
func restored(e record.Edit, layers []record.Layer) record.Edit {
	last := layers[len(layers)-1]
	edit := record.Edit{Owner: last.Owner, Setting: e.Setting, At: e.At, Word: e.Word, Value: yamledit.String(last.Image)}
	edit.Under = layers[:len(layers)-1]
	return withSource(edit, imageref.Split(last.Image))
}

// leftToOthers returns what remains of an earlier edit once this policy has undone its part.
// Of its own edit, that is the renamings and the pullFrom of other policies.
func (p *Plan) leftToOthers(e record.Edit) (record.Edit, bool) {
	if !p.owns(e) {
		e.Under = slices.DeleteFunc(slices.Clone(e.Under), p.ownsLayer)
		return e, true
	}
	source := topOf(imageref.Split(e.Word.Text), e.Under)
	mirrored, hasMirror := inMirrorOf(e, source)
	switch {
	case len(e.Under) > 0 && hasMirror:
		rest := restored(e, e.Under)
		rest.Value = yamledit.String(mirrored.String())
		if rest.Owner != e.Mirror.Owner {
			rest.Mirror = &record.Mirror{Owner: e.Mirror.Owner, Was: source.Name}
		}
		return withSource(rest, source), true
	case len(e.Under) > 0:
		return restored(e, e.Under), true
	case hasMirror:
		return record.Edit{Owner: e.Mirror.Owner, Setting: e.Setting, At: e.At, Word: e.Word, Value: yamledit.String(mirrored.String())}, true
	}
	return e, false
}

// sourceOf returns the name and tag of an edit, before any pullFrom.
func sourceOf(e record.Edit) imageref.Ref {
	if e.Pin.Image != "" {
		return imageref.Split(e.Pin.Image)
	}
	ref, authored := unmirrored(e), imageref.Split(e.Word.Text)
	switch {
	case e.Source != "":
		ref.Name = e.Source
	case ref.Mirrors(authored):
		ref.Name = authored.Name
	}
	return ref
}

// withSource has an edit state its source if sourceOf could not tell it otherwise. A newName
// such as example.com/app for the image app looks just like a mirror.
func withSource(e record.Edit, source imageref.Ref) record.Edit {
	if e.Pin.Image == "" && sourceOf(e).Repository() != source.Repository() {
		e.Source = source.Name
	}
	return e
}

// lacksOnlySource reports whether the record has an edit already, but for its source. That
// alone must not make a stored resource out of date.
func (i *Image) lacksOnlySource(e record.Edit) bool {
	prior, edited := i.prior()
	return edited && prior.Source == "" && prior.Owner == e.Owner && prior.Pin == e.Pin && yamledit.Equal(prior.Value, e.Value)
}
