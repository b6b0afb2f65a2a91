package plan

// Several policies can edit one image, as those of a base and an overlay do. The image still has a
// single edit, which belongs to the last policy that had a rule for it. That edit lists in Under
// what each earlier policy made of the image with newName, newTag or digest. These are its layers.
// They let each policy start from the same name and tag on every run.
//
// Say that the author wrote app:1, policy A has newTag: 2, and policy B pins:
//
//	after              owner   value            layers
//	A runs             A       app:2            none
//	B runs             B       app:2@sha256:…   A: app:2
//	B drops its rule   A       app:2            none

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// ruleInput returns the image that this policy's rules apply to. For B above, that is app:2.
func (i *Image) ruleInput() imageref.Ref { return afterLayers(i.Authored, i.under) }

// afterLayers returns the image of the last layer, or the authored image if there are no layers.
func afterLayers(authored imageref.Ref, layers []record.Layer) imageref.Ref {
	if len(layers) == 0 {
		return authored
	}
	return imageref.Split(layers[len(layers)-1].Image)
}

// buildOn makes the image start from what earlier policies have made of it in its recorded edit.
// It sets i.under, and replaces i.Rule with the rule that matches the renamed image.
func (i *Image) buildOn(recorded record.Edit) {
	layers := i.workload.plan.layersOfEarlierPolicies(recorded)
	if len(layers) == 0 {
		return
	}
	input := afterLayers(i.Authored, layers)
	if i.Rule != nil && isSameImage(renamed(i.Authored, i.Rule), input) {
		// This policy's rule repeats the earlier renaming, so it needs no layers and takes the
		// edit over. That is how a policy keeps its edits when it gets a new name.
		return
	}
	i.under = layers
	i.Rule = i.workload.ruleFor(input.String(), i.Site.Container)
}

// layersOfEarlierPolicies returns the layers of the policies that run before this one. When a
// pipeline runs on its own output, the edit also has layers from this policy and from later ones.
func (p *Plan) layersOfEarlierPolicies(recorded record.Edit) []record.Layer {
	layers := allLayers(recorded)
	for i, layer := range layers {
		if p.ownsLayer(layer) || slices.Contains(p.pkg.laterPolicies(), layer.Owner) {
			return layers[:i]
		}
	}
	return layers
}

func (p *Plan) ownsLayer(layer record.Layer) bool {
	return p.owns(record.Edit{Owner: layer.Owner, Setting: config.Images})
}

// allLayers returns the layers of an edit, followed by one for the edit's owner if that policy has
// renamed the image too.
func allLayers(e record.Edit) []record.Layer {
	input := afterLayers(imageref.Split(e.Word.Text), e.Under)
	output := renamedByOwner(e, input)
	if isSameImage(output, input) {
		return e.Under
	}
	return append(slices.Clip(e.Under), record.Layer{Owner: e.Owner, Image: output.String()})
}

// renamedByOwner returns what the newName, newTag and digest of an edit's owner have made of input.
// It leaves out what is no renaming: a mirror, a digest that was looked up, and the form digestOnly.
func renamedByOwner(e record.Edit, input imageref.Ref) imageref.Ref {
	output := sourceOf(e)
	// The source can be normalised, as docker.io/library/nginx is for nginx. The layer gets the
	// input's spelling of the same repository, or else the one that the owner wrote.
	for _, spelling := range []imageref.Ref{asOwnerWrote(e), input} {
		if spelling.Repository() == output.Repository() {
			output.Name = spelling.Name
		}
	}
	if e.Pin.IsSet() && output.Tag == input.Tag {
		output.Digest = input.Digest // The owner has only looked the tag up.
	}
	if output.Tag == "" && output.Digest == input.Digest {
		output.Tag = input.Tag // The owner has only dropped the tag, for the form digestOnly.
	}
	return output
}

// isSameImage reports whether two references are equal once they are normalised.
func isSameImage(a, b imageref.Ref) bool { return a.Tagged() == b.Tagged() && a.Digest == b.Digest }

// editOfLastLayer returns an edit of the same field as e, in which the policy of the last layer
// writes that layer's image. There must be at least one layer.
func editOfLastLayer(e record.Edit, layers []record.Layer) record.Edit {
	last := layers[len(layers)-1]
	edit := unpinnedEdit(e, last.Owner, last.Image)
	edit.Under = layers[:len(layers)-1]
	return withSource(edit, imageref.Split(last.Image))
}

// remainderOf returns what remains of a recorded edit once this policy has undone its part. It
// reports false if nothing remains.
func (p *Plan) remainderOf(e record.Edit) (record.Edit, bool) {
	if !p.owns(e) {
		// Another policy's edit stays, and only loses this policy's layer.
		e.Under = slices.DeleteFunc(slices.Clone(e.Under), p.ownsLayer)
		return e, true
	}
	// This policy's own edit goes, but other policies may have given it layers, a mirror or both.
	source := afterLayers(imageref.Split(e.Word.Text), e.Under)
	mirrored, hasMirror := inMirrorOf(e, source)
	hasLayers := len(e.Under) > 0
	switch {
	case hasLayers && hasMirror:
		remainder := editOfLastLayer(e, e.Under)
		remainder.Value = yamledit.String(mirrored.String())
		if remainder.Owner != e.Mirror.Owner {
			remainder.Mirror = &record.Mirror{Owner: e.Mirror.Owner, Was: source.Name}
		}
		return withSource(remainder, source), true
	case hasLayers:
		return editOfLastLayer(e, e.Under), true
	case hasMirror:
		return unpinnedEdit(e, e.Mirror.Owner, mirrored.String()), true
	}
	return e, false
}

// sourceOf returns the source of an edit's image, which is its name and tag before any pullFrom.
// The source of m.io/library/nginx:1 is nginx:1, possibly spelled docker.io/library/nginx:1.
func sourceOf(e record.Edit) imageref.Ref {
	if e.Pin.IsSet() {
		return imageref.Split(e.Pin.Image) // berth looks an image up by its source.
	}
	source, authored := asOwnerWrote(e), imageref.Split(e.Word.Text)
	switch {
	case e.Source != "":
		source.Name = e.Source
	case source.Mirrors(authored):
		source.Name = authored.Name // A name that ends in the authored one is taken for its mirror.
	}
	return source
}

// withSource returns the edit with Source set, if sourceOf would otherwise guess wrong. For example,
// the newName example.com/library/app looks just like a mirror of the image app.
func withSource(e record.Edit, source imageref.Ref) record.Edit {
	if !e.Pin.IsSet() && sourceOf(e).Repository() != source.Repository() {
		e.Source = source.Name
	}
	return e
}

// isRecordedWithoutSource reports whether the record has the same edit already, with no Source.
// The edit then stays without one, so that Source alone never makes a stored resource out of date.
func (i *Image) isRecordedWithoutSource(e record.Edit) bool {
	recorded, isRecorded := i.recordedEdit()
	if !isRecorded || recorded.Source != "" {
		return false
	}
	return recorded.Owner == e.Owner && recorded.Pin == e.Pin && yamledit.Equal(recorded.Value, e.Value)
}
