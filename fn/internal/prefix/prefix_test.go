package prefix

import (
	"slices"
	"testing"
)

func TestCandidates(t *testing.T) {
	var index Index
	if got := index.Candidates("a"); got != nil {
		t.Errorf("an empty index gives %v", got)
	}
	for rule, prefix := range []string{"abc", "", "ab", "b", "ab"} {
		index.Add(prefix, rule)
	}
	for _, tc := range []struct {
		subjects []string
		want     []int
	}{
		{[]string{""}, []int{1}},
		{[]string{"ab"}, []int{1, 2, 4}},
		{[]string{"ba", "abcd"}, []int{0, 1, 2, 3, 4}},
	} {
		if got := index.Candidates(tc.subjects...); !slices.Equal(got, tc.want) {
			t.Errorf("%q: got %v, want %v", tc.subjects, got, tc.want)
		}
	}
	if got := index.Count("ab"); got != 2 {
		t.Errorf("ab is demanded %d times, want 2", got)
	}
}
