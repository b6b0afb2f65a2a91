package catalog

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"berth.fn/berth/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestCases(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	if files == nil {
		t.Fatal("there are no cases")
	}
	for _, file := range files {
		for _, c := range readCases(t, file) {
			t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar")+"/"+c.name, func(t *testing.T) {
				t.Parallel()
				out := c.renderWith(t, asBinary, c.input())
				if faults := c.faults(t, out); faults != nil {
					t.Fatal(strings.Join(faults, "\n"))
				}
				if out.Status != 0 {
					return // The case expects these errors, and nothing is printed.
				}
				if diff := cmp.Diff(out.Stdout, c.render(t, out.Stdout).Stdout); diff != "" {
					t.Errorf("a second run changes the output:\n%s", diff)
				}
				reverted := inProcess(t, out.Stdout, "revert")
				if reverted.Status != 0 {
					t.Fatalf("revert exits with status %d:\n%s", reverted.Status, reverted.Stderr)
				}
				if diff := cmp.Diff(c.input(), reverted.Stdout); diff != "" {
					t.Errorf("revert does not restore the input:\n%s", diff)
				}
				checkAdvice(t, c, out)
				checkAgreement(t, out)
			})
		}
	}
}

// checkAdvice pastes the config of each Uncovered warning into the policy. Each
// alone must pin its image and lose no pin, and all together must give exactly
// the expected output with every such image pinned.
func checkAdvice(t *testing.T, c testCase, first outcome) {
	t.Helper()
	all := c
	for _, r := range first.results {
		if r.Tags.Reason != "Uncovered" {
			continue
		}
		_, advice, _ := strings.Cut(r.Message, "add to the policy's spec: ")
		var config map[string][]any
		if err := yaml.Unmarshal([]byte(advice), &config); err != nil || config == nil {
			t.Fatalf("cannot read the config in %q: %v", r.Message, err)
		}
		all = all.with(config)

		quoted, _ := strconv.QuotedPrefix(r.Message)
		image, _ := strconv.Unquote(quoted)
		out := c.with(config).render(t, c.input())
		for _, pinned := range append(c.images("PIN"), image) {
			if !strings.Contains(out.Stdout, pin(pinned)) {
				t.Errorf("with %s, %s is not pinned:\n%s", advice, pinned, out.Stderr)
			}
		}
	}
	if c.images("WARN") == nil {
		return
	}
	out := all.render(t, c.input())
	if diff := difference(t, c.output("PIN", "WARN"), out.Stdout); diff != "" || strings.Contains(out.Stderr, "Uncovered") {
		t.Errorf("with all advice taken (-want +got):\n%s%s", diff, out.Stderr)
	}
}
