package record

// This file reads version 1 of the record, which berth no longer writes. Each line after the first is
// one edit as a JSON object, with the value that berth wrote:
//
//	v1
//	{"policy":"p","setting":"pullPolicy","path":"spec.containers[name=a].imagePullPolicy","now":"Always","created":1,"sum":"…"}
//
// A search and replace changes such a line along with the resource. "sum" shows that it has.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const version1 = "v1"

type v1Header struct {
	Annotations *string `json:"annotations"`
	resource.Former
}

type v1Line struct {
	Policy  string          `json:"policy"`
	Setting config.Setting  `json:"setting"`
	Path    string          `json:"path"`
	Was     *string         `json:"was"`
	Now     json.RawMessage `json:"now"`
	Nth     int             `json:"nth"`
	Created int             `json:"created"`
	Null    *string         `json:"null"`
	Pin
	Update config.UpdatePolicy `json:"update"`
	Mirror *Mirror             `json:"mirror"`
	Pins   []v1ChartPin        `json:"pins"`
	Renaming
	Account string `json:"account"`
	// Sum is a CRC-32 of Now. An image has one each for its name, its tag and its digest. A line
	// without a Sum is not checked.
	Sum string `json:"sum"`
}

type v1ChartPin struct {
	Pin
	Adopted string `json:"adopted"`
	Digest  string `json:"digest"`
	// Sum is a CRC-32 of the image and the digest.
	Sum string `json:"sum"`
}

type v1Reader struct{ *stored }

func (r v1Reader) readHeader(options string) error {
	if options == "" {
		return nil
	}
	var h v1Header
	err := unmarshal(options, &h)
	r.header = header{annotations: h.Annotations, former: h.Former}
	return err
}

func (r v1Reader) readLine(text string) error {
	var old v1Line
	if err := unmarshal(text, &old); err != nil {
		return err
	}
	if old.Setting.Shape() == 0 || old.Setting == config.Images && old.Was == nil {
		return errIncomplete
	}
	value := valueOf(old.Now)
	if value == nil || !suits(value, old.Setting) {
		return errors.New("its new value does not suit its setting")
	}
	l := old.toLine(value)
	if err := l.finish(); err != nil {
		return err
	}
	r.lines = append(r.lines, l)
	return nil
}

func (old *v1Line) toLine(value *yamledit.Node) line {
	l := line{policy: old.Policy, setting: old.Setting, path: old.Path}
	if old.Setting == config.Images {
		e := Edit{Value: value, Word: imageref.Word{Text: *old.Was}, Pin: old.Pin, Update: old.Update, Mirror: old.Mirror, Renaming: old.Renaming}
		l.image = newImageLine(e, old.Nth)
		if old.Sum != "" {
			l.image.sums = v1ImageSums(old.Sum)
		}
		return l
	}

	l.was, l.created, l.null, l.account = old.Was, old.Created, old.Null, old.Account
	l.setValue(value)
	if old.Sum != "" && old.Sum != v1Sum(old.Now) {
		l.sum, l.outline = noChecksum, noChecksum
	}
	for _, p := range old.Pins {
		pin := NewChartPin(p.Pin, p.Adopted, p.Digest)
		if p.Sum != v1Sum([]byte(p.Image+"@"+p.Digest)) {
			pin.imageSum = sumOfText("") // The image has been replaced, and no checksum of the old one is known.
		}
		l.pins = append(l.pins, pin)
	}
	l.pins = SortChartPins(l.pins)
	return l
}

func v1Sum(data []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(data)) }

// v1ImageSums shortens the checksums of an image, which cover the same as they do today.
func v1ImageSums(text string) imageSums {
	var name, tag, digest uint32
	if _, err := fmt.Sscanf(text, "%8x-%8x-%8x", &name, &tag, &digest); err != nil {
		return imageSums{name: noChecksum, tag: noChecksum, digest: noChecksum}
	}
	return imageSums{name: shorten(name), tag: shorten(tag), digest: shorten(digest)}
}

// unmarshal decodes one JSON object, and refuses unknown keys and any text after the object.
func unmarshal[T any](text string, into *T) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return errors.New("text follows the JSON object")
	}
	return nil
}

// valueOf returns a JSON string or object as a node, and nil for anything else.
func valueOf(raw json.RawMessage) *yamledit.Node {
	if bytes.HasPrefix(raw, []byte(`"`)) {
		var text string
		if err := json.Unmarshal(raw, &text); err == nil {
			return yamledit.String(text)
		}
	}
	if bytes.HasPrefix(raw, []byte("{")) {
		if stream, err := yamledit.Parse(raw); err == nil {
			return stream.Docs()[0]
		}
	}
	return nil
}
