package yamledit

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

// A charset is how a stream's text is stored as bytes.
type charset struct {
	wide, bigEndian bool   // UTF-16, and its byte order
	bom             string // any byte order marks before the text
}

// decodeText returns data as UTF-8 without a byte order mark.
func decodeText(data string) (string, charset, error) {
	var c charset
	switch {
	case strings.HasPrefix(data, "\xFF\xFE\x00\x00"), strings.HasPrefix(data, "\x00\x00\xFE\xFF"):
		return "", c, errors.New("the text is UTF-32: save it as UTF-8")
	case len(data) < 2:
	case data[0] == 0xFF && data[1] == 0xFE, data[0] != 0 && data[1] == 0:
		c.wide = true
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0 && data[1] != 0:
		c.wide, c.bigEndian = true, true
	}
	text := data
	if c.wide {
		var err error
		if text, err = c.decodeWide([]byte(data)); err != nil {
			return "", c, err
		}
	}
	if !utf8.ValidString(text) {
		i := firstRune(text, func(r rune, size int) bool { return r == utf8.RuneError && size == 1 })
		return "", c, fmt.Errorf("line %d: byte 0x%02X is not UTF-8: save the text as UTF-8", 1+countBreaks(text[:i]), text[i])
	}
	rest := strings.TrimLeft(text, byteOrderMark)
	c.bom = text[:len(text)-len(rest)]
	return rest, c, nil
}

func (c charset) decodeWide(data []byte) (string, error) {
	var order binary.ByteOrder = binary.LittleEndian
	if c.bigEndian {
		order = binary.BigEndian
	}
	var b strings.Builder
	b.Grow(len(data) / 2)
	for ; len(data) >= 2; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				break
			}
			if r = utf16.DecodeRune(r, rune(order.Uint16(data[2:]))); r == utf8.RuneError {
				break
			}
			data = data[2:]
		}
		b.WriteRune(r)
	}
	if len(data) > 0 {
		return "", fmt.Errorf("line %d: the UTF-16 text is damaged or cut short", 1+countBreaks(b.String()))
	}
	return b.String(), nil
}

// encode is the inverse of decodeText, for a text in parts.
func (c charset) encode(parts ...string) []byte {
	parts = append([]string{c.bom}, parts...)
	if !c.wide {
		size := 0
		for _, part := range parts {
			size += len(part)
		}
		out := make([]byte, 0, size)
		for _, part := range parts {
			out = append(out, part...)
		}
		return out
	}
	text := strings.Join(parts, "")
	var order binary.AppendByteOrder = binary.LittleEndian
	if c.bigEndian {
		order = binary.BigEndian
	}
	out := make([]byte, 0, 2*len(text))
	var units [2]uint16
	for _, r := range text {
		for _, u := range utf16.AppendRune(units[:0], r) {
			out = order.AppendUint16(out, u)
		}
	}
	return out
}

// firstRune returns the position of the first rune that matches, or len(s).
func firstRune(s string, match func(r rune, size int) bool) int {
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		if match(r, size) {
			return i
		}
		i += size
	}
	return len(s)
}
