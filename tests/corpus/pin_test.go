//go:build e2e

package corpus

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"berth.fn/berth/tests/harness"
)

func TestEveryImageIsPinnedOrReported(t *testing.T) {
	const whole, floor = 145, 140
	c := open(t)
	var found, pinned int
	for _, name := range c.names {
		t.Run(name, func(t *testing.T) {
			input := c.text[name]
			output, results := c.render(t, c.policy(), input)

			want, got := documents(t, input), documents(t, output)
			authored, written := references(want), references(got)
			if len(authored) != len(written) {
				t.Fatalf("%d references went in and %d came out", len(authored), len(written))
			}
			found += len(authored)
			for i, ref := range authored {
				if pin := c.pin(ref); written[i].text == pin {
					pinned++
					ref.node.Value = strings.Replace(ref.node.Value, ref.text, pin, 1)
				} else if slices.ContainsFunc(results, func(r result) bool { return strings.Contains(r.Message, strconv.Quote(ref.text)) }) {
					t.Logf("line %d: %s is reported", ref.node.Line, ref.text)
				} else {
					t.Errorf("line %d: %s became %s, and no result names it", ref.node.Line, ref.text, written[i].text)
				}
			}
			if diff := cmp.Diff(withoutRecords(t, want), withoutRecords(t, got)); diff != "" {
				t.Errorf("more than images changed (-want +got):\n%s", diff)
			}
			requireOtherLines(t, input, output, authored)

			if again, _ := c.render(t, c.policy(), output); again != output {
				t.Errorf("a second run changes the output:\n%s", cmp.Diff(output, again))
			}
			if reverted := (harness.Command{Stdin: output}).Run(t, "berth", "revert").Stdout; reverted != input {
				t.Errorf("revert does not restore the input:\n%s", cmp.Diff(input, reverted))
			}
		})
	}
	t.Logf("%d of %d references are pinned", pinned, found)
	if found != whole || pinned < floor {
		t.Errorf("want at least %d of %d", floor, whole)
	}
}

// withoutRecords decodes resources, and drops berth's annotation.
func withoutRecords(t *testing.T, docs []*yaml.Node) []object {
	var resources []object
	for _, doc := range docs {
		resource := decode(t, doc)
		metadata, _ := resource["metadata"].(object)
		annotations, _ := metadata["annotations"].(object)
		if delete(annotations, "berth.fn/applied"); len(annotations) == 0 {
			delete(metadata, "annotations")
		}
		resources = append(resources, resource)
	}
	return resources
}

// requireOtherLines checks that comments and layout survive: each line that
// holds no image, and no empty place for the record, is still there, in order.
func requireOtherLines(t *testing.T, input, output string, refs []imageRef) {
	rest := slices.Collect(strings.Lines(output))
	for line := range strings.Lines(input) {
		if strings.Contains(line, "annotations: {}") || slices.ContainsFunc(refs, func(r imageRef) bool { return strings.Contains(line, r.text) }) {
			continue
		}
		i := slices.Index(rest, line)
		if i < 0 {
			t.Errorf("the line %q is gone", line)
			return
		}
		rest = rest[i+1:]
	}
}
