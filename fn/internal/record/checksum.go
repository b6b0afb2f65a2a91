package record

import (
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"strings"

	"berth.fn/berth/fn/internal/config"
	"berth.fn/berth/fn/internal/imageref"
)

// checksum returns a sum of what a line says that berth wrote: one for the
// value, and after a dash one for an image's digest.
//
// Search and replace changes the record along with the field. Without the sum,
// berth would take the new value for its own, and an old digest for that of a
// new tag.
func (l *line) checksum() string {
	sum := func(s string) string {
		return hex.EncodeToString(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE([]byte(s))))
	}
	if l.Setting != config.Images {
		return sum(string(l.Now))
	}
	name, digest, pinned := strings.Cut(l.value.Text(), "@")
	if !pinned {
		return sum(name)
	}
	return sum(name+" "+l.Image) + "-" + sum(digest)
}

// stillOurs reports whether a line has not been replaced together with its
// field. One whose image has a new tag and berth's old digest is mended instead,
// so that the tag is looked up.
func (l *line) stillOurs() bool {
	if l.Sum == "" {
		return true
	}
	sum := l.checksum()
	if sum == l.Sum || l.Setting != config.Images {
		return sum == l.Sum
	}
	_, stored, _ := strings.Cut(l.Sum, "-")
	if _, digest, _ := strings.Cut(sum, "-"); digest != stored {
		return false
	}
	was, now := imageref.Split(*l.Was), imageref.Split(l.value.Text())
	if now.Digest == was.Digest {
		return now.Tag == was.Tag
	}
	if now.Tag != "" && l.Image != "" && now.Tag != imageref.Split(l.Image).Tag {
		l.Was = new(imageref.Ref{Name: was.Name, Tag: now.Tag}.String())
	}
	l.Pin = Pin{}
	return true
}
