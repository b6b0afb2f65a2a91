package lock

// Renovate takes the field "image" of an entry for an image to update, and so does a search and
// replace. Both change the tag and leave the digest, which then seems to be that of the new tag. The
// files that berth has written show otherwise: they still have the digest under the old tag.

import (
	"slices"

	"berth.fn/berth/fn/internal/imageref"
)

// Pins returns the name, the tag and the digest of each entry. l may be nil.
func (l *Lock) Pins() []imageref.Ref {
	var pins []imageref.Ref
	for _, key := range l.Keys() {
		pin := imageref.Split(key.Image)
		pin.Digest = l.Digest(key)
		pins = append(pins, pin)
	}
	return pins
}

// Retagged is an entry whose tag somebody has changed.
type Retagged struct {
	Key
	// OldTag is the tag that its digest belongs to. It may be imageref.OtherTag.
	OldTag string
}

// WithoutRetagged returns the lock without the entries whose tag somebody has changed, and those
// entries. stored are the pins in the files that berth has written, of which only the tags and the
// digests count.
func (l *Lock) WithoutRetagged(stored []imageref.Ref) (*Lock, []Retagged) {
	tags := tagsByDigest(stored)
	next := l.clone()
	var retagged []Retagged
	for _, key := range l.Keys() {
		for _, tag := range l.formerTags(key, tags) {
			// Two tags may name one image, but then the lock has an entry for each.
			if l.entriesBeside(key, tag) == nil {
				retagged = append(retagged, Retagged{Key: key, OldTag: tag})
				delete(next.entries, key)
				next.changed = true
				break
			}
		}
	}
	return next, retagged
}

// Witnesses returns the entries without which [Lock.WithoutRetagged] would drop a used one. If app:1.0
// becomes app:1.0.1 and both name one image, that is the entry of app:1.0, until the files are written again.
func (l *Lock) Witnesses(used Changes, stored []imageref.Ref) []Key {
	tags := tagsByDigest(stored)
	var witnesses []Key
	for key := range used.Pins {
		for _, tag := range l.formerTags(key, tags) {
			witnesses = append(witnesses, l.entriesBeside(key, tag)...)
		}
	}
	return witnesses
}

// tagsByDigest returns the known tags of some pins, each once.
func tagsByDigest(pins []imageref.Ref) map[string][]string {
	tags := map[string][]string{}
	for _, pin := range pins {
		if pin.Tag != "" && !slices.Contains(tags[pin.Digest], pin.Tag) {
			tags[pin.Digest] = append(tags[pin.Digest], pin.Tag)
		}
	}
	return tags
}

// formerTags returns the tags under which an entry's digest is stored, unless its own is among them.
func (l *Lock) formerTags(k Key, stored map[string][]string) []string {
	tags := stored[l.Digest(k)]
	if slices.Contains(tags, imageref.Split(k.Image).Tag) {
		return nil
	}
	return tags
}

// entriesBeside returns the entries with a tag that have the repository or the digest of another entry.
func (l *Lock) entriesBeside(k Key, tag string) []Key {
	name := imageref.Split(k.Image).Name
	var found []Key
	for other := range l.entries {
		ref := imageref.Split(other.Image)
		if ref.Tag == tag && (ref.Name == name || l.Digest(other) == l.Digest(k)) {
			found = append(found, other)
		}
	}
	return found
}
