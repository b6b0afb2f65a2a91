package record

// The record does not repeat what berth wrote, since the resource shows that. It has a checksum of
// each value, by which Undo finds the value again. A value with another checksum is the author's.

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strconv"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// A checksum is the first seven hexadecimal digits of a CRC-32.
type checksum uint32

const (
	checksumDigits = 7
	// noChecksum is that of no value.
	noChecksum = ^checksum(0)
)

func shorten(crc uint32) checksum { return checksum(crc >> 4) }

func sumOfText(text string) checksum { return shorten(crc32.ChecksumIEEE([]byte(text))) }

// sumOfValue does not depend on how the value is spelled, nor on the order of its keys, since
// kustomize and the API server change both.
func sumOfValue(value *yamledit.Node) checksum { return shorten(value.Checksum()) }

func (c checksum) String() string { return fmt.Sprintf("%0*x", checksumDigits, uint32(c)) }

func parseChecksum(text string) (checksum, bool) {
	n, err := strconv.ParseUint(text, 16, 32)
	return checksum(n), err == nil && len(text) == checksumDigits
}

var (
	anyDigest = regexp.MustCompile(`sha[0-9]+:[0-9a-f]+`)
	// anyWord matches a name, a tag or a path, also one that is written as a regular expression.
	anyWord = regexp.MustCompile(`[\w.:/@+\\-]+`)
)

// sumOfOutline covers the keys, the punctuation and the digests of a value, but none of its other
// words. It recognises a post-renderer after a search and replace. If that counted as the author's
// from then on, it would hold its images on their old digests for ever.
func sumOfOutline(value *yamledit.Node) checksum { return sumOfValue(outlineOf(value)) }

func outlineOf(value *yamledit.Node) *yamledit.Node {
	switch value.Kind() {
	case yamledit.Mapping:
		var fields []yamledit.Field
		for key, field := range value.Fields() {
			fields = append(fields, yamledit.Field{Key: key, Value: outlineOf(field)})
		}
		return yamledit.Map(fields...)
	case yamledit.Sequence:
		var items []*yamledit.Node
		for _, item := range value.Items() {
			items = append(items, outlineOf(item))
		}
		return yamledit.List(items...)
	default:
		return yamledit.String(anyWord.ReplaceAllStringFunc(value.Text(), anyDigest.FindString))
	}
}
