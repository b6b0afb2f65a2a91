package record

// The line of an image says only how the author's reference differs from the one in the resource.
// For most pins that is nothing but the digest, which goes without saying.
//
//	the author wrote   the resource has                     the line has
//	nginx:1            nginx:1@sha256:a                     isPinned
//	nginx              nginx:latest@sha256:a                isPinned, tagWas ""
//	nginx:1            nginx@sha256:a                       isPinned, forTag 1
//	nginx:1            m.io/library/nginx:1@sha256:a        isPinned, copyOf nginx, inMirror m.io
//	nginx:1            proxy:2                              nameWas nginx, tagWas 1

import (
	"cmp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

type imageLine struct {
	// sums has a checksum for each part of the reference, so that a mismatch shows which has changed.
	sums imageSums
	// nth counts the equal images that come before this one in the edited string.
	nth int

	// isPinned says that berth has looked the digest up. copyOf and forTag are the name and the tag
	// that it was looked up for, where the resource has another name, or no tag.
	isPinned       bool
	copyOf, forTag string
	platform       string
	// These are the parts in which the authored reference differs from the one that was looked up.
	nameWas, tagWas, digestWas *string
	// inMirror is what berth has put before the authored path. A search and replace of a mirror
	// changes it along with the image, which then is still berth's.
	inMirror string

	// These are as in Edit.
	update   config.UpdatePolicy
	mirror   *Mirror
	renaming Renaming
}

type imageSums struct{ name, tag, digest checksum }

// sameDigest stands for the digest that the resource shows.
const sameDigest = "same"

func newImageLine(e Edit, nth int) imageLine {
	written := imageref.Split(e.Value.Text())
	authored := splitAuthored(cmp.Or(e.Authored, e.Word.Text))
	l := imageLine{nth: nth, isPinned: e.Pin.IsSet(), platform: e.Pin.Platform, update: e.Update, mirror: e.Mirror}
	if l.isPinned {
		l.setPin(imageref.Split(e.Pin.Image), authored, written)
	}
	l.sums = l.sumsOf(written)

	source := l.source(written)
	l.nameWas = ifOther(authored.Name, source.Name)
	l.tagWas = ifOther(authored.Tag, source.Tag)
	l.digestWas = ifOther(authored.Digest, source.Digest)
	if l.digestWas != nil && authored.Digest == written.Digest {
		l.digestWas = new(sameDigest)
	}
	if written.Name != authored.Name && written.Mirrors(authored) {
		_, path := authored.Location()
		l.inMirror = strings.TrimSuffix(written.Name, "/"+path)
	}

	l.renaming.Source = e.Source
	for _, layer := range e.Under {
		if written.Digest != "" {
			layer.Image = strings.Replace(layer.Image, "@"+written.Digest, "@"+sameDigest, 1)
		}
		l.renaming.Under = append(l.renaming.Under, layer)
	}
	return l
}

// splitAuthored returns parts that give the text again. What is no reference, such as "app:", counts as a name.
func splitAuthored(text string) imageref.Ref {
	ref := imageref.Split(text)
	if ref.String() != text || ref.Digest == sameDigest {
		return imageref.Ref{Name: text}
	}
	return ref
}

func (l *imageLine) setPin(pin, authored, written imageref.Ref) {
	if pin.Tag != written.Tag {
		l.forTag = pin.Tag
	}
	switch pin.Name {
	case written.Repository():
	case authored.Repository():
		l.copyOf = authored.Name
	default:
		l.copyOf = pin.Name
	}
}

func ifOther(value, usual string) *string {
	if value == usual {
		return nil
	}
	return &value
}

// withDigest returns a reference with a digest in place of sameDigest.
func withDigest(image, digest string) string {
	ref := imageref.Split(image)
	if ref.Digest != sameDigest {
		return image
	}
	ref.Digest = digest
	return ref.String()
}

// sumsOf covers forTag too, since a search and replace of that tag changes nothing but the record.
func (l *imageLine) sumsOf(found imageref.Ref) imageSums {
	return imageSums{name: sumOfText(found.Name), tag: sumOfText(cmp.Or(found.Tag, l.forTag)), digest: sumOfText(found.Digest)}
}

// wrote reports whether a reference is the one that berth wrote.
func (l *imageLine) wrote(found imageref.Ref) bool { return l.sumsOf(found) == l.sums }

// source returns what the digest of the written reference was looked up for, in the author's spelling.
// If nothing was, it returns the written reference.
func (l *imageLine) source(written imageref.Ref) imageref.Ref {
	if !l.isPinned {
		return written
	}
	return imageref.Ref{Name: cmp.Or(l.copyOf, written.Name), Tag: cmp.Or(l.forTag, written.Tag)}
}

// authored returns what the author had in place of the written reference.
func (l *imageLine) authored(written imageref.Ref) imageref.Ref {
	ref := l.source(written)
	if l.nameWas != nil {
		ref.Name = *l.nameWas
	}
	if l.tagWas != nil {
		ref.Tag = *l.tagWas
	}
	if l.digestWas != nil {
		ref.Digest = *l.digestWas
	}
	if ref.Digest == sameDigest {
		ref.Digest = written.Digest
	}
	return ref
}

// hasAuthored reports whether a reference is the one that the author had.
func (l *imageLine) hasAuthored(ref imageref.Ref) bool {
	// The authored reference is made of the line's own parts, and of parts of the written one.
	// Those of the written one have to match their checksums.
	own := l.authored(imageref.Ref{Name: "?", Tag: "?", Digest: "?"})
	matches := func(part, own string, sum checksum) bool {
		return part == own || own == "?" && sumOfText(part) == sum
	}
	return matches(ref.Name, own.Name, l.sums.name) && matches(ref.Tag, own.Tag, l.sums.tag) && matches(ref.Digest, own.Digest, l.sums.digest)
}

// hasOwnDigest reports whether a reference has the digest that berth has added.
func (l *imageLine) hasOwnDigest(found imageref.Ref) bool {
	return found.Digest != "" && sumOfText(found.Digest) == l.sums.digest && l.authored(found).Digest != found.Digest
}

// hasOwnName reports whether a reference has the name that berth has put in place of the author's.
func (l *imageLine) hasOwnName(found imageref.Ref) bool {
	authored := l.authored(found)
	_, path := authored.Location()
	return authored.Name != found.Name && (sumOfText(found.Name) == l.sums.name || found.Name == l.inMirror+"/"+path)
}

// editOfImage returns the line's edit, given the reference that berth wrote. It lacks its place.
func (l *line) editOfImage(written imageref.Ref) Edit {
	e := Edit{
		Owner:   l.policy,
		Setting: l.setting,
		Value:   yamledit.String(written.String()),
		Word:    imageref.Word{Text: l.image.authored(written).String()},
		Update:  l.image.update,
		Mirror:  l.image.mirror,
	}
	if l.image.isPinned {
		e.Pin = Pin{Image: l.image.source(written).Tagged(), Platform: l.image.platform}
	}
	e.Source, e.Under = l.image.renaming.Source, slices.Clone(l.image.renaming.Under)
	for i, layer := range e.Under {
		e.Under[i].Image = withDigest(layer.Image, written.Digest)
	}
	return e
}

// editOfChangedImage is editOfImage for a reference whose name or tag somebody has changed. Their
// part counts as authored: app:2, if app:1@sha256:a has become app:2@sha256:a. The digest is marked
// as stale. It returns false if nothing would be left that is an image.
func (l *line) editOfChangedImage(found imageref.Ref) (Edit, bool) {
	authored := l.image.authored(found)
	if !l.image.hasOwnName(found) {
		authored.Name = found.Name
	}
	sums := l.image.sumsOf(found)
	if sums.tag != l.image.sums.tag {
		authored.Tag = cmp.Or(found.Tag, l.image.forTag)
		if authored.Tag == "" {
			return Edit{}, false // A digest without a tag is the author's.
		}
	}
	e := l.editOfImage(found)
	e.Renaming = Renaming{} // What other policies made of the old image says nothing about a new one.
	if authored.Digest != found.Digest {
		authored.Digest = "" // A digest that the author had, and berth replaced, is of the old image too.
		e.Stale = found.Digest
	}
	e.Word.Text = authored.String()
	_, err := imageref.Parse(e.Word.Text)
	return e, err == nil
}
