package engine

// This file finds the tags that a digest is known to belong to. copied.go asks for them, to tell
// whether app:2@sha256:… is a copy of a pin of app:1 whose tag somebody has changed.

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
	// tagged is what was looked up. It is zero if somebody has changed that since.
	tagged imageref.Ref
	// written and authored are the names after and before berth's edit, if a record has them.
	written, authored string
	// missing says that it is known only from a line that this run takes out of the record.
	missing bool
	// unused says that the lock has it, and no image of this run does.
	unused bool
	// isNew says that this run is the first to pin it.
	isNew bool
	// adopted says that only an author's word stands behind it, and no registry's.
	adopted bool
}

// origins returns, by digest, what the records say that berth pinned, then the lock's entries, and
// then the new pins of this run.
func (r *run) origins() originsByDigest {
	origins := originsByDigest{}
	for _, o := range r.objects {
		for _, e := range o.record.Edits {
			origins.add(recordedDigest(e), recordedOrigin(e))
		}
		for _, m := range o.record.Missing {
			from := recordedOrigin(m.Edit)
			from.missing = true
			origins.add(recordedDigest(m.Edit), from)
		}
	}
	origins.addLock(r.sources.Lock, r.pins)
	for _, p := range r.pins {
		digest := p.Target.Digest
		if digest == p.Earlier {
			continue // It comes from a record.
		}
		isAdopted := digest == p.Adopted
		origins.add(digest, origin{tagged: imageref.Split(p.Pin.Image), adopted: isAdopted, isNew: !isAdopted})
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
		// An entry that has moved away from the author's digest deploys the registry's.
		locked := origin{tagged: imageref.Split(key.Image), unused: !used[key.Image], adopted: digest == key.Adopted}
		origins.add(digest, locked)
		origins.add(key.Adopted, locked)
	}
}

// recordedDigest returns the digest that berth wrote in an edit, or "".
func recordedDigest(e record.Edit) string {
	if e.Pin.Image == "" {
		return e.Stale
	}
	return imageref.Split(e.Value.Text()).Digest
}

func recordedOrigin(e record.Edit) origin {
	return origin{
		tagged:   imageref.Split(e.Pin.Image),
		written:  imageref.Split(e.Value.Text()).Name,
		authored: imageref.Split(e.Word.Text).Name,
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
		if o.unused && r.hasNewTag(image) {
			return o, true
		}
	}
	return origin{}, false
}

// hasNewTag reports whether a run that edits files in place is the first to lock an image's tag.
// Beside an entry that has lost its last use, that is a change of tag.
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
	hasSameName := o.written == ref.Name || path.Base(o.tagged.Name) == path.Base(ref.Name)
	return hasSameName && o.tagged.Tag == ref.Tag
}

// proves reports whether the origin shows that an image's digest is that of its own tag. An
// adopted pair enters the lock unasked, and so is no proof of itself.
func (o origin) proves(image *plan.Image) bool {
	areBothAdopted := o.adopted && image.Adopted != ""
	return o.is(image.Authored) && !areBothAdopted
}

func (o origin) isRecorded() bool { return o.written != "" }

// authoredName returns the name that a copy of the origin had before berth renamed it.
func (o origin) authoredName(copied imageref.Ref) string {
	if copied.Name == o.written {
		return o.authored
	}
	return copied.Name
}

func (o origin) String() string {
	if o.tagged.Name == "" {
		return "an earlier tag"
	}
	return o.tagged.String()
}
