package report

import (
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

func TestLines(t *testing.T) {
	pod := &resource.Resource{Origin: resource.Origin{File: "a.yaml"}, Kind: "Pod", Namespace: "n", Name: "a"}
	var results Results
	results.Warnf(Uncovered.AsCause(), Place{Resource: pod, Field: "spec.x"}, "café\n\x1b[2J")
	results.Infof(Skipped, Place{}, "not asked for")
	results.Infof(Summary, Place{}, "%s, %s", Count(1, "image"), Count(0, "edit"))
	if results.Failed() {
		t.Error("a warning is a failure")
	}
	results.Errorf(NotFound, Place{}, "gone")
	if !results.Failed() {
		t.Error("an error is no failure")
	}
	want := []string{`warning Uncovered: a.yaml: Pod/n/a: spec.x: café\n\x1b[2J`, "1 image, 0 edits", "error NotFound: gone"}
	if diff := cmp.Diff(want, results.Lines(Summary)); diff != "" {
		t.Error(diff)
	}
}

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"caf\xe9 \uFFFD é": `caf\xe9 ` + "\uFFFD é",
		"###[[error]":      `###\x5b[error]`,
		"a[0] ## [b]":      "a[0] ## [b]",
	} {
		if got := Printable(text); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestAdviceHasNoWorkflowCommand(t *testing.T) {
	for _, text := range []string{`ignore: [{name: "a\n::error::b\n"}]`, `ignore: [{name: "##[error]"}]`, `ignore: ["\e[2J\u202e\U000E0041"]`} {
		var results Results
		results.Advisef(Uncovered.AsCause(), Place{}, parse(t, text), "cause")
		advice := results.adviceBlock()
		if regexp.MustCompile(`(?m)^\s*::|##\[|[^ -~\n]`).MatchString(advice) || !yamledit.Equal(parse(t, advice), parse(t, text)) {
			t.Errorf("%s is printed as %s", text, advice)
		}
	}
}

func TestEveryReasonHasAMeaning(t *testing.T) {
	for _, reason := range Reasons {
		if meanings[reason] == "" {
			t.Errorf("%s has no entry in meanings", reason)
		}
	}
}

func TestConcern(t *testing.T) {
	results := Results{{Place: Place{Field: "spec.verify[1].match"}}}
	for field, want := range map[string]bool{"spec.verify": true, "spec.verify[1]": true, "spec.verify[1].match": true, "spec.verify[0]": false, "spec.ver": false} {
		if got := results.Concern(field); got != want {
			t.Errorf("%s: got %t", field, got)
		}
	}
}

func TestIntoReplacesOnlyBerthsResults(t *testing.T) {
	stream, err := yamledit.Parse("[{message: old, tags: {reason: Summary}}, {message: theirs}]")
	if err != nil {
		t.Fatal(err)
	}
	pod := &resource.Resource{Origin: resource.Origin{File: "a.yaml", Index: 1}, APIVersion: "v1", Kind: "Pod", Name: "a"}
	var results Results
	results.Errorf(NotFound, Place{Resource: pod, Field: "spec"}, "gone")
	got, err := results.Into(stream.Docs()[0])
	want := `[{"message":"theirs"},{"message":"gone","severity":"error","resourceRef":{"apiVersion":"v1","kind":"Pod","name":"a"},` +
		`"field":{"path":"spec"},"file":{"path":"a.yaml","index":1},"tags":{"cause":"NotFound","reason":"NotFound"}}]`
	if err != nil || got.JSON() != want {
		t.Errorf("got %s, %v, want %s", got.JSON(), err, want)
	}
}

func parse(t *testing.T, text string) *yamledit.Node {
	t.Helper()
	stream, err := yamledit.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return stream.Docs()[0]
}

func TestDistinctComparesData(t *testing.T) {
	at := func(unit string) Place {
		return Place{Unit: unit, Resource: &resource.Resource{Origin: resource.Origin{File: "apps/web/a.yaml"}, Kind: "Pod", Name: "a"}}
	}
	var results Results
	results.Warnf(Conflict.AsCause(), at("apps"), "cause").Fix("remedy")
	results.Warnf(Conflict.AsCause(), at("apps/web"), "cause").Fix("remedy") // The file tells both units.
	results.Warnf(Conflict.AsCause(), at("prod"), "cause").Fix("remedy")
	results.Warnf(Conflict.AsCause(), at("apps"), "cause").Fix("another remedy")
	want := []string{
		"warning Conflict: apps/web/a.yaml: Pod/a: cause: remedy",
		"warning Conflict: prod: apps/web/a.yaml: Pod/a: cause: remedy",
		"warning Conflict: apps/web/a.yaml: Pod/a: cause: another remedy",
	}
	if diff := cmp.Diff(want, results.Distinct().Lines()); diff != "" {
		t.Error(diff)
	}
}

func TestCondensedKeepsTheCauseAndTheRemedy(t *testing.T) {
	var results Results
	for _, unit := range []string{"a", "b"} {
		advice := parse(t, "embedded: [{env: "+unit+"_IMAGE, select: {name: '1'}}]")
		results.Advisef(Uncovered.AsCause(), Place{Unit: unit}, advice, "cause").Fix("add")
		results.Errorf(NotFound, Place{Unit: unit}, "gone")
	}
	if got, want := results[0].Message(), `cause: add: embedded: [{env: a_IMAGE, select: {name: "1"}}]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	condensed := results.Condensed("--results lists each")
	want := []string{"warning Uncovered: a: cause: add what stands below (2 times, also in b)", "error NotFound: a: gone", "error NotFound: b: gone"}
	if diff := cmp.Diff(want, condensed.Lines()); diff != "" {
		t.Error(diff)
	}
	if first := condensed[0]; first.Cause != "cause" || first.Remedy != "add" {
		t.Errorf("the cause is %q and the remedy %q", first.Cause, first.Remedy)
	}
}
