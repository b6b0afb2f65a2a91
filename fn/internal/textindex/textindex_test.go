package textindex

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
)

func TestCandidates(t *testing.T) {
	var index Index
	if got := index.Candidates("a"); got != nil {
		t.Errorf("an empty index gives %v", got)
	}
	long := strings.Repeat("z", 2*maxLength)
	for rule, demands := range [][]Demand{{{"abc"}}, nil, {{"ab"}}, {{"c", "d"}}, {{"ab"}, {"e"}}, {{long}}} {
		index.Add(rule, demands...)
	}
	for _, tc := range []struct {
		subjects []string
		want     []int
	}{
		{[]string{""}, []int{1}},
		{[]string{"aab"}, []int{1, 2}},
		{[]string{"a", "bd", "e"}, []int{1, 3, 4}},
		{[]string{"-abcd", long}, []int{0, 1, 2, 3, 5}},
	} {
		if got := index.Candidates(tc.subjects...); !slices.Equal(got, tc.want) {
			t.Errorf("%.20q: got %v, want %v", tc.subjects, got, tc.want)
		}
	}
}

func demandsOf(t *testing.T, expression string) []Demand {
	t.Helper()
	re, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		t.Fatal(err)
	}
	return Demands(re)
}

func TestAThousandExpressionsLeaveFewCandidates(t *testing.T) {
	for _, shape := range []string{"web-%d-app", ".*-%d-app", "web-%d-app|worker-%[1]d", "(web|worker)-%d-app", "^web-(%d-app|x%[1]d)$", "we[bt]-%d-.+"} {
		var index Index
		for rule := range 1000 {
			index.Add(rule, demandsOf(t, fmt.Sprintf(shape, rule))...)
		}
		if got := index.Candidates("web-500-app"); !slices.Contains(got, 500) || len(got) > 4 {
			t.Errorf("%s: got %v, want 500 and three more at most", shape, got)
		}
	}
}

func TestNoMatchIsLost(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	var expression func(depth int) string
	expression = func(depth int) string {
		if depth == 0 {
			return pick("a", "b", "ab", "é", "", ".", "[ab]", "(?i:a)")
		}
		return "(" + expression(depth-1) + pick("", "", "|") + expression(depth-1) + ")" + pick("", "", "", "?", "*", "+", "{0,2}")
	}
	var index Index
	var rules []*regexp.Regexp
	for rule := range 500 {
		text := expression(1 + rule%3)
		rules = append(rules, regexp.MustCompile("^"+text+"$"))
		index.Add(rule, demandsOf(t, text)...)
	}
	for range 200 {
		subject := ""
		for range random.IntN(6) {
			subject += pick("a", "b", "A", "é")
		}
		candidates := index.Candidates(subject)
		for rule, re := range rules {
			if re.MatchString(subject) && !slices.Contains(candidates, rule) {
				t.Fatalf("%s matches %q, but is no candidate", re, subject)
			}
		}
	}
}
