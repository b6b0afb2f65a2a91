package yamledit

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"berth.fn/berth/fn/internal/problem"
)

func TestParse(t *testing.T) {
	for _, tc := range []struct{ name, in, want string }{
		{"nothing", "# c\n---\n---\n", ""},
		{"types", "[a, '1', 0x10, 1.50, True, ~, yes, 2001-01-01, !!str 1, !!int x]", `["a","1",16,1.50,true,null,"yes","2001-01-01","1","x"]`},
		{"explicit null", "~\n---\na", `null "a"`},
		{"merges", "- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {w: 0, <<: [*a, *b], v: 3, x: 3}", `[{"x":1,"y":1},{"y":2,"z":2},{"w":0,"x":3,"y":1,"z":2,"v":3}]`},
		{"quoted merge key", `"<<": a`, `{"<<":"a"}`},
		{"template", "a: {{ b }}", `{"a":{"{ b }":null}}`},
		{"JSON", "\t{\"a\"\n:\"\\ud83d\\ude00\\/\"}[1e400]", `{"a":"😀/"} [1e400]`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var got []string
			for _, doc := range mustParse(t, tc.in).Docs() {
				got = append(got, doc.JSON())
			}
			if got := strings.Join(got, " "); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
		})
	}
}

func TestParseErrors(t *testing.T) {
	laughs := "a0: &a0 [x]\n"
	chain := laughs
	for i := 1; i <= maxDepth; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
		chain += fmt.Sprintf("a%d: &a%[1]d [*a%d]\n", i, i-1)
	}
	for _, tc := range []struct{ name, in, want string }{
		{"first line", "a: b: c", "line 1: mapping values are not allowed in this context"},
		{"scanner", "a: 1\nb: @\n", "line 2: found character that cannot start any token"},
		{"grammar", "a: 1\nb: [c\n", "line 2: did not find expected ',' or ']'"},
		{"control character", "a: 1\nb: \x01", "line 2: control characters are not allowed"},
		{"Latin-1", "a: 1\nb: caf\xe9\n", "line 2: byte 0xE9 is not UTF-8: save the text as UTF-8"},
		{"UTF-32", "\xff\xfe\x00\x00", "the text is UTF-32: save it as UTF-8"},
		{"half a surrogate pair", "\xff\xfe\x00\xd8", "line 1: the UTF-16 text is damaged or cut short"},
		{"damaged UTF-16", "a\x00\n\x00\x00\xdcb\x00\n\x00", "line 2: the UTF-16 text is damaged or cut short"},
		{"odd length", "a\x00\n\x00b", "line 2: the UTF-16 text is damaged or cut short"},
		{"unknown anchor", "a: 1\nb: *c", "line 2: an alias has no anchor before it: add the anchor, or quote the value if it is text"},
		{"cycle", "a: &a\n  b: *a", "line 2: an alias stands inside its own anchor"},
		{"merged scalar", "<<: a", "line 1: a merge key needs a map or a list of maps, not a scalar"},
		{"two merges", "<<: {}\n<<: {}", "line 2: a map has a second merge key: write <<: [*a, *b]"},
		{"deep JSON", strings.Repeat("[", 1e6), "line 1: values are nested more than 500 deep"},
		{"deep YAML", strings.Repeat("- ", 600), "line 1: values are nested more than 500 deep"},
		{"very deep YAML", "a: " + strings.Repeat("[", 2e4), "line 1: values are nested more than 500 deep"},
		{"deep aliases", chain, "line 500: values are nested more than 500 deep"},
		{"many aliases", laughs, "line 20: aliases expand to more than 4000000 values"},
		{"long aliases", "- &a " + strings.Repeat("x", 1<<17) + strings.Repeat("\n- *a", 1000), "line 978: aliases expand to more than 4000000 values"},
		{"huge document", "a: [" + strings.Repeat("b,", maxIndicators), "line 1: more than 2000000 keys and list entries must be read at once: split the document"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if _, err := Parse([]byte(tc.in)); err == nil || err.Error() != tc.want {
				t.Errorf("got %v, want %s", err, tc.want)
			}
		})
	}
}

func TestSizeLimits(t *testing.T) {
	if _, err := Parse(make([]byte, MaxInput+1)); err == nil || !strings.Contains(err.Error(), "256 MiB") {
		t.Errorf("input past MaxInput: %v", err)
	}
	for _, text := range []string{"[1, 2, 3]", "- a\n- b\n- c", "- &a a\n- b\n- c"} {
		var used usage
		used.values.Store(maxValues - 2)
		if _, err := parsePiece(text, extent{0, len(text)}, 0, &used); err == nil {
			t.Errorf("%q was read with room for two values", text)
		}
	}
}

func TestPunctuationInStringsIsNoEntry(t *testing.T) {
	table := strings.Repeat("b,", maxIndicators+1)
	if got := mustParse(t, "a: |-\n  "+table+"\n").Docs()[0].Get("a").Text(); got != table {
		t.Errorf("got %d bytes, want %d", len(got), len(table))
	}
}

func TestParseEmbedded(t *testing.T) {
	aliases := func(levels int) string {
		text := "a0: &a0 [x]\n"
		for i := range levels {
			text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
		}
		return text
	}
	for _, tc := range []struct {
		text    string
		docs    int
		problem string
	}{
		{"a: b\n---\nc: d", 2, ""},
		{"a: b: c", 0, ""},
		{aliases(4), 1, ""},
		{aliases(8), 0, "line 1: aliases expand to more than 10 values for each byte"},
		{strings.Repeat("[", 600), 0, "line 1: values are nested more than 500 deep"},
	} {
		docs, err := ParseEmbedded(tc.text)
		if len(docs) != tc.docs || (err != nil || tc.problem != "") && fmt.Sprint(err) != tc.problem {
			t.Errorf("%.40q: got %d documents, %v", tc.text, len(docs), err)
		}
	}
}

func TestUTF16(t *testing.T) {
	for _, c := range []charset{
		{utf16: utf16LE, bom: byteOrderMark}, {utf16: utf16BE, bom: byteOrderMark}, {utf16: utf16LE}, {utf16: utf16BE},
	} {
		s := mustParse(t, string(c.encode("a: é😀\r\n")))
		got := spliced(t, s, []*Node{s.Docs()[0].With("b", x)})
		if want := string(c.encode("a: é😀\r\nb: x\r\n")); got != want {
			t.Errorf("%+v: got %q, want %q", c, got, want)
		}
	}
	if got := (charset{utf16: utf16LE, bom: byteOrderMark}).encode("😀"); string(got) != "\xff\xfe\x3d\xd8\x00\xde" {
		t.Errorf("got % x", got)
	}
}

func TestSplit(t *testing.T) {
	for _, tc := range []struct {
		name, in string
		inPieces bool
	}{
		{"documents", "a: 1\n---\n---\nb: 2\n", true},
		{"items", "kind: List\nitems: # c\n- a: |+\n    b\n\n# c\n- &d e\nrest: 1\n---\nf: 2\n", true},
		{"indented items", "items:\r\n  - a\r\n  - b\r\n---\r\nitems:\r\n- c", true},
		{"alias across items", "items:\n- &a b\n- *a\n", false},
		{"anchor defined again", "a: &a 1\nitems:\n- &a 2\nb: *a\n", false},
		{"dash in a string", "items:\n- \"a\n- b\"\n", false},
		{"items in a string", "a: \"\nitems:\n- b\n\"\n", false},
		{"merge beside items", "items:\n- a\n<<: {b: 1}\n", false},
		{"directive", "a: 1\n...\n%TAG !e! tag:e,2000:\n---\n!e!b c\n", false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			pieces := split(tc.in, 1)
			ok := parsePieces(tc.in, pieces) == nil
			if ok {
				_, ok = join(tc.in, pieces)
			}
			if ok != tc.inPieces || len(pieces) < 2 {
				t.Errorf("read in %d pieces: %t, want %t", len(pieces), ok, tc.inPieces)
			}
			checkPieces(t, mustParse(t, tc.in))
		})
	}
}

func TestErrorsHoldTheirLineAndRemedy(t *testing.T) {
	for text, want := range map[string]problem.Error{
		"a: 1\nb: c: d\n":                  {Line: 2},
		"a: 1\n\nb: *c\n":                  {Line: 3, Remedy: "add the anchor, or quote the value if it is text"},
		"a: 1\nb: \xff\n":                  {Line: 2, Remedy: "save the text as UTF-8"},
		"a: 1\nb: {<<: {}, <<: {}}\n":      {Line: 2, Remedy: "write <<: [*a, *b]"},
		"\n" + strings.Repeat("[", 10_000): {Line: 2},
	} {
		_, err := Parse(text)
		got, ok := errors.AsType[*problem.Error](err)
		if !ok || got.Line != want.Line || got.Remedy != want.Remedy {
			t.Errorf("%.30q: got %#v, want the line %d and the remedy %q", text, err, want.Line, want.Remedy)
		}
	}
}
