package yamledit

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"berth.fn/berth/fn/internal/problem"
)

const byteOrderMark = "\uFEFF"

var (
	utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	utf16BE = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
)

// A charset is how a stream's text is stored as bytes.
type charset struct {
	utf16 encoding.Encoding // nil for UTF-8
	bom   string            // any byte order marks before the text
}

// ToUTF8 returns the text that Parse reads in data, without a byte order mark.
// It does not check that the text is valid.
func ToUTF8(data []byte) string {
	text, _, _ := decode(string(data))
	return text
}

// decode returns data as UTF-8 without a byte order mark. It returns the text
// even if that is damaged.
func decode(data string) (string, charset, error) {
	if strings.HasPrefix(data, "\xFF\xFE\x00\x00") || strings.HasPrefix(data, "\x00\x00\xFE\xFF") {
		return data, charset{}, problem.Errorf("the text is UTF-32").Fix("save it as UTF-8")
	}
	c := charset{utf16: detectUTF16(data)}
	text := data
	var err error
	if c.utf16 != nil {
		text, err = c.fromUTF16(data)
	} else {
		err = checkUTF8(data)
	}
	rest := strings.TrimLeft(text, byteOrderMark)
	c.bom = text[:len(text)-len(rest)]
	return rest, c, err
}

// detectUTF16 returns nil for UTF-8. The first two bytes tell the encoding, as in
// section 5.2 of the YAML specification.
func detectUTF16(data string) encoding.Encoding {
	switch {
	case len(data) < 2:
		return nil
	case data[:2] == "\xFF\xFE", data[0] != 0 && data[1] == 0:
		return utf16LE
	case data[:2] == "\xFE\xFF", data[0] == 0 && data[1] != 0:
		return utf16BE
	}
	return nil
}

func (c charset) fromUTF16(data string) (string, error) {
	// The decoder replaces damaged characters without an error, so only a round trip shows them.
	text, _ := c.utf16.NewDecoder().String(data)
	again := string(c.encode(text))
	if again == data {
		return text, nil
	}
	intact, _ := c.utf16.NewDecoder().String(data[:commonPrefix(data, again)])
	return text, errorOnLine(1+countBreaks(intact), "the UTF-16 text is damaged or cut short")
}

func checkUTF8(text string) error {
	if utf8.ValidString(text) {
		return nil
	}
	i := commonPrefix(text, strings.ToValidUTF8(text, "?"))
	return errorOnLine(1+countBreaks(text[:i]), "byte 0x%02X is not UTF-8", text[i]).Fix("save the text as UTF-8")
}

// encode is the inverse of decode.
func (c charset) encode(parts ...string) []byte {
	out := []byte(c.bom + strings.Join(parts, ""))
	if c.utf16 != nil {
		out, _ = c.utf16.NewEncoder().Bytes(out) // UTF-16 can hold any text.
	}
	return out
}
