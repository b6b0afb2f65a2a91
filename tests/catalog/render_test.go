package catalog

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"berth.fn/berth/fn/cli"
	"berth.fn/berth/tests/harness"
)

type result struct {
	Message     string
	Field       struct{ Path string }
	Tags        struct{ Reason string }
	ResourceRef struct{ Kind, Name string } `yaml:"resourceRef"`
}

func (r result) String() string { return r.Tags.Reason + " " + r.Field.Path + ": " + r.Message }

// matches holds the result against "Reason field", which ": words" of the
// message may follow.
func (r result) matches(want string) bool {
	place, words, _ := strings.Cut(want, ": ")
	return place == r.Tags.Reason+" "+r.Field.Path && strings.Contains(r.Message, words)
}

type outcome struct {
	harness.Output
	results []result
}

// berth is a way to run the command line.
type berth func(t *testing.T, stdin string, args ...string) harness.Output

// asBinary runs the built program.
func asBinary(t *testing.T, stdin string, args ...string) harness.Output {
	t.Helper()
	return harness.Command{Stdin: stdin}.Try(t, "berth", args...)
}

// inProcess runs the same code as the binary, without the time that it takes to start one.
func inProcess(t *testing.T, stdin string, args ...string) harness.Output {
	var stdout, stderr strings.Builder
	status := cli.Run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return harness.Output{Stdout: stdout.String(), Stderr: stderr.String(), Status: status}
}

// render runs the case's policy on manifests, in process.
func (c testCase) render(t *testing.T, manifests string) outcome {
	t.Helper()
	return c.renderWith(t, inProcess, manifests)
}

func (c testCase) renderWith(t *testing.T, run berth, manifests string) outcome {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]any{"berth.yaml": c.policy(), "berth.lock.yaml": c.lock()} {
		data, err := yaml.Marshal(content)
		if err := errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	resultsFile := filepath.Join(dir, "results.yaml")
	out := run(t, manifests, "render", "--config", filepath.Join(dir, "berth.yaml"), "--results", resultsFile)
	var list struct{ Results []result }
	data, err := os.ReadFile(resultsFile)
	if err := errors.Join(err, yaml.Unmarshal(data, &list)); err != nil {
		t.Fatalf("%v\n%s", err, out.Stderr)
	}
	return outcome{out, slices.DeleteFunc(list.Results, func(r result) bool { return r.Tags.Reason == "Summary" })}
}

// faults lists how an outcome differs from what the case expects.
func (c testCase) faults(t *testing.T, out outcome) []string {
	t.Helper()
	var faults []string
	rest := slices.Clone(out.results)
	take := func(want string, matches func(result) bool) {
		if i := slices.IndexFunc(rest, matches); i >= 0 {
			rest = slices.Delete(rest, i, i+1)
		} else {
			faults = append(faults, "missing result: "+want)
		}
	}
	for _, want := range c.Results {
		take(want, func(r result) bool { return r.matches(want) })
	}
	for _, image := range c.images("WARN") {
		take("Uncovered "+image, func(r result) bool {
			return r.Tags.Reason == "Uncovered" && strings.HasPrefix(r.Message, fmt.Sprintf("%q", image))
		})
	}
	for _, r := range rest {
		faults = append(faults, "unexpected result: "+r.String())
	}
	if diff := difference(t, c.output("PIN"), out.Stdout); out.Status == 0 && diff != "" {
		faults = append(faults, "output (-want +got):\n"+diff)
	}
	return faults
}

// difference compares two streams as data, berth's record aside.
func difference(t *testing.T, want, got string) string {
	t.Helper()
	return cmp.Diff(parse(t, want), parse(t, got))
}

func parse(t *testing.T, stream string) []any {
	t.Helper()
	var docs []any
	for decoder := yaml.NewDecoder(strings.NewReader(stream)); ; {
		var doc any
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return docs
		} else if err != nil {
			t.Fatalf("%v in\n%s", err, stream)
		}
		docs = append(docs, comparableForm(doc))
	}
}

// comparableForm drops the record, and parses the resources that are text, so
// that the layout of what is added to those does not matter either.
func comparableForm(value any) any {
	switch v := value.(type) {
	case map[string]any:
		if annotations, ok := v["annotations"].(map[string]any); ok {
			if delete(annotations, "berth.fn/applied"); len(annotations) == 0 {
				delete(v, "annotations")
			}
		}
		for key := range v {
			v[key] = comparableForm(v[key])
		}
	case []any:
		for i := range v {
			v[i] = comparableForm(v[i])
		}
	case string:
		var resource map[string]any
		if !strings.Contains(v, "\n---") && yaml.Unmarshal([]byte(v), &resource) == nil && resource["apiVersion"] != nil {
			return struct{ Text any }{comparableForm(resource)}
		}
	}
	return value
}
