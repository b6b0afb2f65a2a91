package problem_test

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"berth.fn/berth/fn/internal/problem"
)

func TestWrappingKeepsTheRemedyApart(t *testing.T) {
	inner := problem.Errorf("the key is unreadable: %w", fs.ErrPermission).Fix("change its mode to %o", 0o600).OnLine(3)
	outer := problem.Errorf("%q cannot be verified: %w", "app:1", inner)

	const cause = `"app:1" cannot be verified: the key is unreadable: permission denied`
	if outer.Cause != cause || outer.Remedy != "change its mode to 600" || outer.Line != 3 {
		t.Errorf("got %#v", outer)
	}
	if outer.Error() != cause+": change its mode to 600" {
		t.Errorf("it prints as %q", outer)
	}
	if !errors.Is(outer, fs.ErrPermission) {
		t.Error("it does not lead to the error that it wraps")
	}
}

func TestHidingSearchesOnlyArguments(t *testing.T) {
	hide := strings.NewReplacer("tag", "***", "7", "*").Replace
	inner := problem.Errorf("the tag %q is gone", "tag").Fix("choose a tag other than %03d", 7)
	edited := problem.Errorf("no tag")
	edited.Cause += " like tag"
	for want, err := range map[string]*problem.Error{
		`the tag "***" is gone: choose a tag other than 00*`:             inner,
		`a tag: the tag "***" is gone: choose a tag other than 00*`:      problem.Errorf("a %s: %w", problem.Words("tag"), inner),
		`the tag "***" is gone: choose a tag other than 00*; or tag ***`: inner.FixAlso("or tag %s", "tag"),
		"a tag: no ***":       problem.Errorf("a tag: %w", errors.New("no tag")),
		"a ***: name the ***": {Cause: "a tag", Remedy: "name the tag"},
		"no *** like ***":     edited,
	} {
		if got := err.Hiding(hide).Error(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestJoinListsEachCauseAndRemedyOnce(t *testing.T) {
	missing := func(name string) *problem.Error { return problem.Errorf("%s is missing", name).Fix("add it") }
	joined := problem.Join(", and ", []*problem.Error{missing("a"), missing("b"), missing("a"), problem.Errorf("it floats").Fix("pin %s", "a")})
	const want = "* is missing, and b is missing, and it floats: add it, and pin *"
	if got := joined.Hiding(strings.NewReplacer("a", "*").Replace).Error(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
