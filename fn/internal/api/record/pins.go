package record

// A record has only the checksums of a pin. This file tells which pin that was without the help of the
// resource, which may have lost it, by trying the images that are known from elsewhere.

import (
	"cmp"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Known holds names, tags and digests by their checksums.
type Known map[checksum]string

// KnownFrom returns the parts of some references.
func KnownFrom(images []imageref.Ref) Known {
	known := Known{}
	for _, image := range images {
		known.Add(image)
	}
	return known
}

// Add adds the parts of a reference.
func (k Known) Add(image imageref.Ref) { k.add(image.Name, image.Tag, image.Digest) }

func (k Known) add(parts ...string) {
	for _, part := range parts {
		k[sumOfText(part)] = part
	}
}

// tagOf returns the tag that the digest of a line was looked up for, or "" if that is not known.
func (k Known) tagOf(l *imageLine) string {
	if sumOfText(l.forTag) == l.sums.tag {
		return l.forTag
	}
	return k[l.sums.tag]
}

// RecallPin returns a missing pin as it was, if its digest is known. If its tag is not, the edit has
// no Pin, and has the digest as a Stale one.
func (m Missing) RecallPin(known Known) (Edit, bool) {
	l := &m.line.image
	written := imageref.Ref{Name: known[l.sums.name], Digest: known[l.sums.digest]}
	tag := known.tagOf(l)
	switch {
	case !l.isPinned || written.Digest == "":
		return Edit{}, false
	case tag == "":
		e := m.line.editOfImage(written)
		e.Pin, e.Stale = Pin{}, written.Digest
		return e, true
	case l.forTag == "":
		written.Tag = tag
	}
	// Under another name the tag is most likely that of the same image, as it is spelled elsewhere.
	return m.line.editOfImage(written), written.Name != ""
}

// LockedPins returns the tags and digests of the pins in a resource's record that belong in a
// policy's lock, whether or not the resource still has them. It passes over those whose digest is
// not known, and a record that is damaged, since Undo reports that.
//
// A tag that neither is known nor stands in the resource is imageref.OtherTag. One that a search and
// replace has changed in the record is left out.
func LockedPins(root *yamledit.Node, policy string, known Known) []imageref.Ref {
	text := fieldpath.Text(annotations(root).Key(Annotation).Node)
	if text == "" {
		return nil
	}
	s, _ := decode(text)
	var pins []imageref.Ref
	for _, l := range s.lines {
		if l.policy != policy || l.image.update == config.EveryRun {
			continue
		}
		if l.image.isPinned {
			pins = append(pins, imageref.Ref{Tag: cmp.Or(known.tagOf(&l.image), imageref.OtherTag), Digest: known[l.image.sums.digest]})
		}
		for _, p := range l.pins {
			pin := imageref.Ref{Digest: known[p.digestSum]}
			if p.IsIntact() {
				pin.Tag = imageref.Split(p.Image).Tag
			}
			pins = append(pins, pin)
		}
	}
	pins = slices.DeleteFunc(pins, func(pin imageref.Ref) bool { return pin.Digest == "" })
	nameOtherTags(pins, root)
	return pins
}

// nameOtherTags replaces imageref.OtherTag by the tag that the resource has beside the digest.
func nameOtherTags(pins []imageref.Ref, root *yamledit.Node) {
	if !slices.ContainsFunc(pins, func(pin imageref.Ref) bool { return pin.Tag == imageref.OtherTag }) {
		return
	}
	undone, _ := Undo(root) // The record has been decoded already.
	tags := map[string]string{}
	for _, e := range undone.Edits {
		if e.Pin.IsSet() {
			tags[imageref.Split(e.Value.Text()).Digest] = imageref.Split(e.Pin.Image).Tag
		}
	}
	for i, pin := range pins {
		if pin.Tag == imageref.OtherTag {
			pins[i].Tag = cmp.Or(tags[pin.Digest], pin.Tag)
		}
	}
}
