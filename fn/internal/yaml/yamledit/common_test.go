package yamledit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var commonTexts = []string{
	"# c\n--- # c\na: 1\n\n  # c\nb:\n  c: d # c\n---\n---\n- e",
	"a:\n- b\n-\n- - c\n  - d\n-   e: f\n    g:\n-\n  h: i\nj:\n  - k\nl: # c\n",
	"a: [1, -2.5, 0x1F, 1e3, .inf, 1_0, 250m, 2001-01-01, True, yes, ~, null, <<, -x, a:b, a#b, é😀]\n",
	"a: {}\nb: [ ]\nc: { d: [e,f], \"g\": {'h': i j } }\n",
	"\"a\": 'it''s'\n'b c': \"\\\"\\\\\\n\\u00e9\"\n1: ''\nnull: x\n",
	"a: one\n  two  \n\n  - three # c\nb: 'one \n\n\n two'\nc: \"one\ntwo\\n\"\n",
	"a: |\n\n  one\n\n    # two\n   \n  three\n\n# c\nb: |- # c\n x\nc:\n- |\n  y",
}

var uncommonTexts = []string{
	"a: &b c\n", "a: !b c\n", "? a\n", "<<: {a: b}\n", "a: >\n  b\n", "a: |+\n  b\n", "a: |2\n  b\n", "a: |\nb: c\n",
	"a: b\r\n", "a:\tb\n", "a: b\u0085", "a: [b,\n  c]\n", "a: [b,]\n", "a: [b: c]\n", "a: {b}\n", "a: \"\\xff\"\n", "a: \"\\e\"\n",
	"a\n", "a:\n  b\n", "--- a: b\n", "a: b\n...\n", "%YAML 1.1\n---\na: b\n", "a: b " + overrideComment + "\n",
	// Mistakes
	"a: b: c\n", "a: b\n  c: d\n", "a:\n    b: c\n  d: e\n", "a: - b\n", "- a\nb: c\n", "a: 'b\n", "a: 'b' c\n", "a: [b\n", "a: \x01\n",
	"a: 'b\n---\n'\n", strings.Repeat("k", 1025) + ": v\n", strings.Repeat("- ", maxDepth+1) + "a\n", "a: " + strings.Repeat("[", 1e4),
}

// checkCommon reports whether text is common YAML, and if so holds its trees
// against the library's, positions included.
func checkCommon(t *testing.T, text string) bool {
	t.Helper()
	whole := extent{0, len(text)}
	got, err := parseCommon(text, whole, 0, new(usage))
	if errors.Is(err, errUncommon) {
		return false
	}
	want, libraryErr := parseWithLibrary(text, whole, 0, new(usage))
	if err := errors.Join(err, libraryErr); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	if want, got := describe(nil, withoutEmpty(want), false), describe(nil, got, false); !slices.Equal(want, got) {
		t.Fatalf("%q (-library +common):\n%s", text, cmp.Diff(want, got))
	}
	return true
}

// describe appends a line for each node and each below it, with all that a parser says of them.
func describe(lines []string, nodes []*Node, pairs bool) []string {
	for i, n := range nodes {
		flat := *n
		flat.content = content{}
		if pairs && i%2 == 0 {
			flat.span, flat.line = span{}, 0 // Keys are shared.
		}
		lines = describe(append(lines, fmt.Sprintf("%+v with %q and %d", flat, n.text(), len(n.kids()))), n.kids(), n.kind == Mapping)
	}
	return lines
}

func TestCommon(t *testing.T) {
	for _, text := range append(commonTexts, benchItem) {
		if !checkCommon(t, text) {
			t.Errorf("%q was left to the library", text)
		}
	}
	for _, text := range uncommonTexts {
		if checkCommon(t, text) {
			t.Errorf("%.80q was not left to the library", text)
		}
	}
}

// TestCommonAfterTypos tries the texts on either side of the border.
func TestCommonAfterTypos(t *testing.T) {
	typos := append([]string{"", "  ", "\n ", "\n  ", "\n\n", " #", ": ", "- ", "---", "..."}, strings.Split(" \n#:-'\"\\[]{},?|x0", "")...)
	read := 0
	for seed := range 20 * *seeds {
		g := newGenerator(seed)
		text := []rune(pick(g, commonTexts...))
		for range 1 + g.IntN(3) {
			at := g.IntN(len(text))
			text = slices.Replace(text, at, min(at+g.IntN(3), len(text)), []rune(pick(g, typos...))...)
		}
		if checkCommon(t, string(text)) {
			read++
		}
	}
	if read == 0 {
		t.Error("every text was left to the library")
	}
}

func FuzzCommon(f *testing.F) {
	for _, text := range slices.Concat(commonTexts, uncommonTexts) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text, _, err := decode(text); err == nil {
			checkCommon(t, text)
		}
	})
}
