package record

// Replacing 1.27 with 1.28 throughout a file changes the record along with the field. berth would
// then believe that it had written the new value, and would keep the digest of 1.27 for 1.28. So
// each line has a checksum of the value that berth wrote. If the checksum does not match, the new
// value counts as the author's.

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
)

// checksum returns the checksum of the line's present value. An image gets one each for its name,
// its tag and its digest, joined by dashes, so that a mismatch shows which of them has changed.
func (l *line) checksum() string {
	if l.Setting != config.Images {
		return crcOfBytes(l.Now)
	}
	now := l.imageWithTag()
	return crc(now.Name) + "-" + crc(now.Tag) + "-" + crc(now.Digest)
}

// sumsPerImage is the number of parts in the checksum of an image.
const sumsPerImage = 3

func crc(s string) string { return crcOfBytes([]byte(s)) }

func crcOfBytes(data []byte) string {
	return hex.EncodeToString(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(data)))
}

// imageWithTag returns the line's image. If berth wrote the image without a tag (form:
// digestOnly), the result has the tag that was looked up.
func (l *line) imageWithTag() imageref.Ref {
	now := imageref.Split(l.value.Text())
	now.Tag = cmp.Or(now.Tag, imageref.Split(l.Pin.Image).Tag)
	return now
}

// isIntact reports whether the line's value is still the one that berth wrote. A line without a
// checksum counts as intact.
func (l *line) isIntact() bool { return l.Sum == "" || l.Sum == l.checksum() }

// authoredAfterRenaming is for a line that is not intact. It reports whether the line is an image
// with a new name or tag that still has berth's old digest. If so, it returns the image that
// counts as authored: app:2, if app:1@sha256:a has become app:2@sha256:a.
func (l *line) authoredAfterRenaming() (string, bool) {
	sums := strings.Split(l.Sum, "-")
	if l.Setting != config.Images || len(sums) != sumsPerImage {
		return "", false
	}
	now := l.imageWithTag()
	hasNewName := sums[0] != crc(now.Name)
	hasNewTag := sums[1] != crc(now.Tag)
	hasNewDigest := sums[2] != crc(now.Digest)
	if hasNewDigest {
		return "", false // A digest that somebody writes over berth's is the author's.
	}
	authored := imageref.Split(*l.Was) // line.read has checked that an image's line has Was.
	// With pullFrom, Now has the mirror's name. If that name still corresponds to Was, the
	// replacement has already changed both.
	if hasNewName && !now.Mirrors(authored) {
		authored.Name = now.Name
	}
	if hasNewTag {
		authored.Tag = now.Tag
	}
	if authored.Digest != now.Digest {
		authored.Digest = "" // The author's digest, which berth had replaced, is of the old image too.
	}
	image := authored.String()
	if _, err := imageref.Parse(image); err != nil {
		return "", false
	}
	return image, true
}
