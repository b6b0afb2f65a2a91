package engine

import (
	"cmp"
	"path"
	"strings"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/core/plan"
	"berth.fn/berth/fn/internal/oci/imageref"
)

// origin is a tag that berth knows to have had some digest.
type origin struct {
	// tagged is what was looked up. It is zero if somebody has changed that since.
	tagged imageref.Ref
	// written and authored are the names after and before berth's edit, if a record has them.
	written, authored string
	// missing says that only a line knows it which this run takes out of the record.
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
func (r *run) origins(pins []*pin) map[string][]origin {
	origins := map[string][]origin{}
	add := func(digest string, o origin) {
		if digest != "" {
			origins[digest] = append(origins[digest], o)
		}
	}
	addRecorded := func(e record.Edit, missing bool) {
		written, digest := imageref.Split(e.Value.Text()), e.Stale
		if e.Pin.Image != "" {
			digest = written.Digest
		}
		add(digest, origin{tagged: imageref.Split(e.Pin.Image), written: written.Name, authored: imageref.Split(e.Word.Text).Name, missing: missing})
	}
	for _, o := range r.objects {
		for _, e := range o.record.Edits {
			addRecorded(e, false)
		}
		for _, m := range o.record.Missing {
			addRecorded(m.Edit, true)
		}
	}

	used := map[string]bool{}
	for _, p := range pins {
		used[p.Pin.Image] = true
	}
	for _, key := range r.Lock.Keys() {
		locked := origin{tagged: imageref.Split(key.Image), unused: !used[key.Image]}
		// An entry that has moved away from the author's digest deploys the registry's.
		locked.adopted = r.Lock.Digest(key) == key.Adopted
		add(r.Lock.Digest(key), locked)
		add(key.Adopted, locked)
	}
	for _, p := range pins {
		switch digest := p.Target.Digest; digest {
		case p.Earlier:
		case p.Adopted:
			add(digest, origin{tagged: imageref.Split(p.Pin.Image), adopted: true})
		default:
			add(digest, origin{tagged: imageref.Split(p.Pin.Image), isNew: true})
		}
	}
	return origins
}

// likeliest returns the first origin from which an image may have been copied.
func (r *run) likeliest(image *plan.Image, origins []origin) (origin, bool) {
	for _, o := range origins {
		switch {
		case o.is(image.Authored):
		case o.isRecorded(), o.unused && r.hasNewTag(image), !mayBeAliases(o.tagged.Tag, image.Authored.Tag):
			return o, true
		}
	}
	return origin{}, false
}

// hasNewTag reports whether a run that edits files in place is the first to lock an image's tag.
// Beside an entry that has lost its last use, that is a change of tag.
func (r *run) hasNewTag(image *plan.Image) bool {
	return r.lockGrows() && r.Scope == Everything && r.Lock.DigestOfTag(lock.Key{Image: image.Target.Tagged()}) == ""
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
	return extends && strings.IndexAny(rest, digits) != 0
}

// is reports whether the origin is a certain image, under its own name or that of a mirror.
func (o origin) is(ref imageref.Ref) bool {
	return o.tagged.Tag == ref.Tag && (o.written == ref.Name || path.Base(o.tagged.Name) == path.Base(ref.Name))
}

// proves reports whether the origin shows that an image's digest is that of its own tag. An
// adopted pair enters the lock unasked, and so is no proof of itself.
func (o origin) proves(image *plan.Image) bool {
	return o.is(image.Authored) && (!o.adopted || image.Adopted == "")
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

// lockPair has the lock say that a tag has had a digest, in an entry that no update moves away
// from that pair.
func (r *run) lockPair(tagged imageref.Ref, digest string) {
	if r.lockGrows() {
		key := lock.Key{Image: tagged.Tagged(), Adopted: digest}
		r.out.LockChanges.Pins[key] = cmp.Or(r.Lock.Digest(key), digest)
	}
}

// lockTag has the lock say that the registry gave an adopted digest for its tag, unless the tag is
// locked to another.
func (r *run) lockTag(image *plan.Image) {
	key := lockKey(image)
	key.Adopted = ""
	if r.lockGrows() && cmp.Or(r.Lock.Digest(key), image.Adopted) == image.Adopted {
		r.out.LockChanges.Pins[key] = image.Adopted
	}
}
