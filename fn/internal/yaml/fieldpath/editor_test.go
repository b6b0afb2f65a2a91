package fieldpath

import (
	"math/rand/v2"
	"testing"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Find leaves an editor without a focus, so one that calls it after each edit has no use of that.
func TestTheFocusChangesNoResult(t *testing.T) {
	from := root(t)
	var paths []*Path
	for _, text := range []string{"**", "text[doc=0].**", "text[doc=1].**"} {
		for _, at := range pattern(t, text).Find(from, nil) {
			paths = append(paths, at.Key("new"), at.Key("new").Key("inner"))
			if at.kind == keyPath || at.kind == itemPath {
				paths = append(paths, at)
			}
		}
	}
	values := []*yamledit.Node{nil, yamledit.Int(1), yamledit.NullAs("~"), yamledit.Map(), from.Node.Get("list")}

	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		focused, plain := NewEditor(from.Node), NewEditor(from.Node)
		for range 8 {
			at := paths[random.IntN(len(paths))]
			if random.IntN(3) == 0 {
				if got, want := focused.Get(at), plain.Get(at); !yamledit.Equal(got, want) {
					t.Fatalf("seed %d: %s holds %s, want %s", seed, at, got.JSON(), want.JSON())
				}
				continue
			}
			value := values[random.IntN(len(values))]
			focused.Set(at, value)
			plain.Set(at, value)
			plain.Find(Pattern{})
		}
		got, gotErr := focused.Done()
		want, wantErr := plain.Done()
		if got.JSON() != want.JSON() || (gotErr == nil) != (wantErr == nil) {
			t.Fatalf("seed %d: got %s and %v, want %s and %v", seed, got.JSON(), gotErr, want.JSON(), wantErr)
		}
	}
}
