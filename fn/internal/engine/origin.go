package engine

// This file finds the tags that a digest is known to belong to. copied.go asks for them, to tell
// whether app:2@sha256:… is a copy of a pin of app:1 whose tag somebody has changed.
//
// Such a tag is an origin of the digest. For example, sha256:aaa has the origin app:1 if any of these holds:
//
//	a record     says that berth has written app:1@sha256:aaa in some resource
//	the lock     has the entry app:1 with sha256:aaa
//	this run     pins app:1 to sha256:aaa
//
// A digest is adopted if the author wrote it beside the tag, and a rule with `adopt` makes it berth's
// pin. No registry is asked about an adopted digest, so it may itself be a wrong copy.

import (
	"path"
	"strings"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/imageref"
)

// origin is a tag that berth knows to have had some digest.
type origin struct {
	// tagged is the name and the tag that had the digest. It is zero if somebody has since changed
	// them, and no lock tells what they were.
	tagged imageref.Ref
	// nameBeforeEdit and nameAfterEdit differ if berth has renamed the image, as for a mirror. Both
	// are empty unless the origin is from a record.
	nameBeforeEdit, nameAfterEdit string
	// hasLeftResource says that a record lists the pin, but the record's resource no longer has it.
	hasLeftResource bool
	// isUnusedEntry says that the origin is an entry of the lock, whose tag no image of this run has.
	isUnusedEntry bool
	// isNew says that this run is the first to pin the tag.
	isNew bool
	// isUnconfirmed says that the digest is deployed only because it is adopted.
	isUnconfirmed bool
}

// lostPins returns the pins that have left the resources whose records list them, as far as the lock
// or some images tell what they were.
func (r *run) lostPins(images []authoredDigest) []record.Edit {
	var missing []record.Missing
	for _, o := range r.objects {
		missing = append(missing, o.record.Missing...)
	}
	if missing == nil {
		return nil
	}
	known := record.KnownFrom(r.sources.Lock.Pins())
	for _, image := range images {
		known.Add(image.Authored)
	}
	var lost []record.Edit
	for _, m := range missing {
		if pin, ok := m.RecallPin(known); ok {
			lost = append(lost, pin)
		}
	}
	return lost
}

// origins returns, by digest, what the records say that berth pinned, then the lock's entries, and
// then the new pins of this run.
func (r *run) origins(lost []record.Edit) originsByDigest {
	origins := originsByDigest{}
	for _, o := range r.objects {
		for _, e := range o.record.Edits {
			origins.add(recordedDigest(e), recordedOrigin(e))
		}
	}
	for _, e := range lost {
		from := recordedOrigin(e)
		from.hasLeftResource = true
		origins.add(recordedDigest(e), from)
	}
	origins.addLock(r.sources.Lock, r.pins)
	for _, p := range r.pins {
		digest := p.Target.Digest
		if digest == p.Earlier {
			continue // A record has this digest, so its origin has been added above.
		}
		isAdopted := digest == p.Adopted
		origins.add(digest, origin{tagged: imageref.Split(p.Pin.Image), isUnconfirmed: isAdopted, isNew: !isAdopted})
	}
	return origins
}

// originsByDigest lists the origins of each digest, the likeliest first.
type originsByDigest map[string][]origin

func (origins originsByDigest) add(digest string, o origin) {
	if digest != "" {
		origins[digest] = append(origins[digest], o)
	}
}

// addLock adds the entries of a lock. pins are those of the run, and tell which entries are unused.
func (origins originsByDigest) addLock(l *lock.Lock, pins []*Pin) {
	used := map[string]bool{}
	for _, p := range pins {
		used[p.Pin.Image] = true
	}
	for _, key := range l.Keys() {
		digest := l.Digest(key)
		// An entry for an adopted digest has that digest in its key, and the deployed one as its value.
		// They differ once `berth update` has moved the pin. What is deployed then comes from the
		// registry, so it no longer matters whether the author's digest was right.
		locked := origin{tagged: imageref.Split(key.Image), isUnusedEntry: !used[key.Image], isUnconfirmed: digest == key.Adopted}
		origins.add(digest, locked)
		origins.add(key.Adopted, locked)
	}
}

// recordedDigest returns the digest that berth wrote in an edit, or "".
func recordedDigest(e record.Edit) string {
	if !e.Pin.IsSet() {
		return e.Stale
	}
	return imageref.Split(e.Value.Text()).Digest
}

func recordedOrigin(e record.Edit) origin {
	return origin{
		tagged:         imageref.Split(e.Pin.Image),
		nameBeforeEdit: imageref.Split(e.Word.Text).Name,
		nameAfterEdit:  imageref.Split(e.Value.Text()).Name,
	}
}

// likeliest returns the first origin from which an image may have been copied.
func (r *run) likeliest(image *plan.Image, origins []origin) (origin, bool) {
	for _, o := range origins {
		if o.is(image.Authored) {
			continue
		}
		// Tags such as 1.27 and 1.27.3 may well share a digest, so they are suspected only if the
		// pin stands in a record, or if the one tag has taken the place of the other.
		if o.isRecorded() || !mayBeAliases(o.tagged.Tag, image.Authored.Tag) {
			return o, true
		}
		if o.isUnusedEntry && r.hasNewTag(image) {
			return o, true
		}
	}
	return origin{}, false
}

// hasNewTag reports whether a run that edits files in place is the first to lock an image's tag.
// If the lock has app:1.27, which no image uses any more, and app:1.27.3 is new, then somebody has
// replaced the one tag with the other.
func (r *run) hasNewTag(image *plan.Image) bool {
	if !r.suspectsRetagging || !r.sources.lockGrows() {
		return false
	}
	return r.sources.Lock.DigestOfTag(lock.Key{Image: image.Target.Tagged()}) == ""
}

// mayBeAliases reports whether two tags are of a kind that often names one image, as 1.27, 1.27.3
// and latest do. One of them moves on, so the registry cannot tell whether it once had a digest.
func mayBeAliases(a, b string) bool {
	const digits = "0123456789"
	// Two tags of one variant, such as 1.27-alpine and 1.27.3-alpine, are compared by their versions.
	versionA, variantA, _ := strings.Cut(a, "-")
	versionB, variantB, _ := strings.Cut(b, "-")
	if variantA == variantB {
		a, b = versionA, versionB
	}
	if !strings.ContainsAny(a, digits) || !strings.ContainsAny(b, digits) {
		return true
	}
	if len(a) > len(b) {
		a, b = b, a
	}
	rest, extends := strings.CutPrefix(b, a)
	continuesNumber := strings.IndexAny(rest, digits) == 0 // 1.27 is no alias of 1.2.
	return extends && !continuesNumber
}

// is reports whether the origin is a certain image, under its own name or that of a mirror.
func (o origin) is(ref imageref.Ref) bool {
	hasSameName := o.nameAfterEdit == ref.Name || path.Base(o.tagged.Name) == path.Base(ref.Name)
	return hasSameName && o.tagged.Tag == ref.Tag
}

// proves reports whether the origin shows that an image's digest is that of its own tag. An
// adopted digest is locked without a look-up, so its own entry in the lock proves nothing.
func (o origin) proves(image *plan.Image) bool {
	areBothAdopted := o.isUnconfirmed && image.Adopted != ""
	return o.is(image.Authored) && !areBothAdopted
}

func (o origin) isRecorded() bool { return o.nameAfterEdit != "" || o.hasLeftResource }

// authoredName returns the name that a copy of the origin had before berth renamed it.
func (o origin) authoredName(copied imageref.Ref) string {
	if copied.Name == o.nameAfterEdit {
		return o.nameBeforeEdit
	}
	return copied.Name
}

func (o origin) String() string {
	if o.tagged.Name == "" {
		return "an earlier tag"
	}
	return o.tagged.String()
}
