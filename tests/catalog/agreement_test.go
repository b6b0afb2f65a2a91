package catalog

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/kio"

	"berth.fn/berth/tests/harness"
)

// refusal matches a message which says that a setting is not written, and captures a node label.
var refusal = regexp.MustCompile(`cannot set \w+ here|changes nothing here|is not pinned: |label (\S+)=\S* is withheld`)

// TestNoResultDisagreesWithAnEdit asks for every setting in the manifests of every case, with
// discover, from the spec and from a component.
func TestNoResultDisagreesWithAnEdit(t *testing.T) {
	settings := map[string]any{
		"pullPolicy":       "IfNotPresent",
		"tolerations":      []any{map[string]any{"key": "new"}},
		"nodeSelector":     map[string]any{"pool": "new"},
		"imagePullSecrets": []any{map[string]any{"name": "new"}},
	}
	component := map[string]any{"name": "everything", "optional": true}
	for key, value := range settings {
		component[key] = value
	}
	files, _ := filepath.Glob("testdata/*.txtar")
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			for _, c := range readCases(t, file) {
				input := c.input()
				c = c.with(map[string][]any{"components": {component}})
				c.Spec["discover"], c.Spec["images"] = true, []any{}
				for key, value := range settings {
					c.Spec[key] = value
				}
				checkAgreement(t, c.render(t, input))
			}
		})
	}
}

// checkAgreement fails if a result says of a field that it is left alone, and berth has written it.
func checkAgreement(t *testing.T, out outcome) {
	t.Helper()
	for _, r := range out.results {
		said := refusal.FindStringSubmatch(r.Message)
		if said == nil {
			continue
		}
		for _, e := range editsOf(t, out.Stdout, r.ResourceRef.Kind, r.ResourceRef.Name) {
			isWritten := e.Path == r.Field.Path || e.Noun == "node label" && strings.HasPrefix(e.Path, r.Field.Path)
			switch {
			case said[0] == "changes nothing here":
				isWritten = true
			case said[0] == "is not pinned: ":
				isWritten = isWritten && e.Verb == "pinned"
			case said[1] != "":
				isWritten = isWritten && strings.Contains(strings.TrimPrefix(e.Path, r.Field.Path), said[1])
			default:
				// A field that does not exist is reported at the part that lacks it.
				isWritten = isWritten && !strings.Contains(r.Message, "no such field")
			}
			if isWritten {
				t.Errorf("%s/%s gets its %s at %s, despite %s", r.ResourceRef.Kind, r.ResourceRef.Name, e.Noun, e.Path, r)
			}
		}
	}
}

// editsOf returns the record of a resource in a stream.
func editsOf(t *testing.T, stream, kind, name string) []harness.Edit {
	t.Helper()
	reader := kio.ByteReader{Reader: strings.NewReader(stream), OmitReaderAnnotations: true}
	resources, err := reader.Read()
	if err != nil {
		t.Fatal(err)
	}
	var edits []harness.Edit
	for _, r := range resources {
		if r.GetKind() == kind && r.GetName() == name {
			edits = append(edits, harness.Edits(r.GetAnnotations()["berth.fn/applied"])...)
		}
	}
	return edits
}
