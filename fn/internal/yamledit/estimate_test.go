package yamledit

import (
	"runtime"
	"strings"
	"testing"
)

func TestEstimateValues(t *testing.T) {
	for text, want := range map[string]int{
		"a: 1\nb:\n- c\n- d: e\n":                5,
		"- - - a":                                3,
		`{"a":[1,2,{}],"b":"c, d: [e]"}`:         5,
		"a: &x [b, 'c, d',] # e, f: g\n":         3,
		"a: b, [c] - d http://e\n":               1,
		"a: it's\nb: 'c'\n":                      2,
		"a: |\n  b: [c, d]\n\n  - e\nf: g\n":     2,
		"- a: >-\n    {\"b\":1,\"c\":2}\n  d: e": 3,
		"a: |":                                   1,
		"a\n---\nb\n---\n":                       2,
	} {
		if got, _ := estimateValues(text, maxValues); got != want {
			t.Errorf("%q has %d values, want %d", text, got, want)
		}
	}
}

func TestTooManyValuesAreRefusedWithoutATree(t *testing.T) {
	for _, data := range [][]byte{
		[]byte("[" + strings.Repeat("0,", maxValues+1) + "0]"),
		[]byte("items:\n" + strings.Repeat("- []\n", maxValues+1)),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse(data)
		runtime.ReadMemStats(&after)
		if err == nil || !strings.HasSuffix(err.Error(), "the input holds more than 12000000 values") {
			t.Errorf("%.10q: got %v", data, err)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > 2*uint64(len(data)) {
			t.Errorf("%.10q: refusing %d bytes took %d", data, len(data), used)
		}
	}
}
