package record

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"strings"

	"berth.fn/berth/fn/internal/config"
	"berth.fn/berth/fn/internal/imageref"
)

// checksum returns a sum of what a line says that berth wrote. For an image it
// has three parts: name, tag and digest.
//
// Search and replace changes the record along with the field. Without the sum,
// berth would take the new value for its own, and an old digest for that of a
// new tag.
func (l *line) checksum() string {
	if l.Setting != config.Images {
		return crc(string(l.Now))
	}
	now := l.written()
	return crc(now.Name) + "-" + crc(now.Tag) + "-" + crc(now.Digest)
}

func crc(s string) string {
	return hex.EncodeToString(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE([]byte(s))))
}

// written returns a line's image, with the tag that it follows even if it does not show it.
func (l *line) written() imageref.Ref {
	now := imageref.Split(l.value.Text())
	now.Tag = cmp.Or(now.Tag, imageref.Split(l.Image).Tag)
	return now
}

// stillOurs reports whether a line has not been replaced together with its
// field. One whose image has a new name or tag, but the same digest, is mended
// instead to what its editor meant.
func (l *line) stillOurs() bool {
	if l.Sum == "" || l.Sum == l.checksum() {
		return true
	}
	sums := strings.Split(l.Sum, "-")
	now := l.written()
	if l.Setting != config.Images || len(sums) != 3 || sums[2] != crc(now.Digest) {
		return false
	}
	was := imageref.Split(*l.Was)
	// In a mirror, a name that was replaced in both values is the authored one still.
	if sums[0] != crc(now.Name) && !now.Mirrors(was) {
		was.Name = now.Name
	}
	if sums[1] != crc(now.Tag) {
		was.Tag = now.Tag
	}
	if _, err := imageref.Parse(was.String()); err != nil {
		return false
	}
	l.Was, l.replaced = new(was.String()), true
	return true
}
