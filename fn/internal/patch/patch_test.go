package patch_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// The tests of the compile package build the transformers with kustomize.

var digest = "sha256:" + strings.Repeat("a", 64)

func parse(t *testing.T, text string) *yamledit.Node {
	t.Helper()
	stream, err := yamledit.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return stream.Docs()[0]
}

func change(t *testing.T, name, before, after string) patch.Change {
	head := "{apiVersion: v1, kind: Pod, metadata: {name: '" + name + "'}, spec: "
	old := parse(t, head+before+"}")
	return patch.Change{Resource: resource.New(old), Edits: patch.Diff(old, parse(t, head+after+"}"))}
}

func want(t *testing.T, entries []*yamledit.Node, text string) {
	t.Helper()
	if diff := cmp.Diff(parse(t, text).JSON(), yamledit.List(entries...).JSON()); diff != "" {
		t.Error(diff)
	}
}

func TestTheEditsOfADiffGiveItsResult(t *testing.T) {
	values := []string{
		"{}", "{a: null}", "{a: 1}", "{a: '1'}", "{a: []}", "{a: [1]}", "{a: [1, 2, 3]}", "{a: [2, 1]}", "{a: [{b: 1}, {c: 2}]}", "{a: [{b: 2}, {}]}",
		"{a: {}}", "{a: {b/~: 1}}", "{metadata: {}}", "{metadata: {annotations: {a: b}}}", "{metadata: {annotations: {c: d}}}",
	}
	for _, before := range values {
		for _, after := range values {
			c := patch.Change{Resource: resource.New(parse(t, before))}
			c.Edits = patch.Diff(c.Resource.Node, parse(t, after))
			if got := c.Result(); !yamledit.Equal(got, parse(t, after)) || before == after && c.Edits != nil {
				t.Errorf("from %s to %s: %s gives %s", before, after, c.Edits, got.JSON())
			}
		}
	}
}

func TestWithoutRecord(t *testing.T) {
	after := parse(t, "{metadata: {annotations: {berth.fn/applied: new}}}")
	for _, before := range []string{"{metadata: {}}", "{metadata: {annotations: {}}}", "{metadata: {annotations: {berth.fn/applied: old}}}"} {
		if got := patch.WithoutRecord(parse(t, before), after); !yamledit.Equal(got, parse(t, before)) {
			t.Errorf("from %s: got %s", before, got.JSON())
		}
	}
}

func TestImagesAreUsedOnlyWhereTheyAreExact(t *testing.T) {
	images, rest := patch.Images([]patch.Change{
		change(t, "a", "{containers: [{name: c, image: 'r.example/a:1'}]}", "{containers: [{name: c, image: 'm.example/a:1@"+digest+"'}]}"),
		change(t, "b", "{containers: [{name: c, image: b}]}", "{containers: [{name: c, image: 'b@"+digest+"'}]}"),
		change(t, "exempt", "{containers: [{name: c, image: b}]}", "{containers: [{name: c, image: b}]}"),
	})
	want(t, images, `[{name: 'r\.example/a:1$', newName: m.example/a, newTag: '1', digest: '`+digest+`'}]`)
	patches, _ := patch.Patches(rest)
	want(t, patches, `
- target: {group: (), kind: Pod, name: b}
  patch: |
    - {op: test, path: /spec/containers/0/name, value: c}
    - {op: test, path: /spec/containers/0/image, value: b}
    - {op: replace, path: /spec/containers/0/image, value: "b@`+digest+`"}
`)
}

func TestPatchesHoldNothingForFluxToSubstitute(t *testing.T) {
	patches, _ := patch.Patches([]patch.Change{change(t, "${a}$$", `{groups: [{id: 'no', run: "${HOME}\n$$"}]}`, `{groups: [{id: 'no', run: $}]}`)})
	want(t, patches, `
- target: {group: (), kind: Pod, name: '\$\{a\}\$\$'}
  patch: |
    - {op: test, path: /spec/groups/0/id, value: "no"}
    - {op: test, path: /spec/groups/0/run, value: "\u0024{HOME}\n\u0024\u0024"}
    - {op: replace, path: /spec/groups/0/run, value: "\u0024"}
`)
}

func TestANamesakeThatNoPatchCanSingleOutIsRefused(t *testing.T) {
	original, canary := change(t, "system:web", "{}", "{a: b}"), change(t, "canary-system:web", "{}", "{}")
	canary.FirstName = "system:web"
	if transformers, refusals := patch.Transformers([]patch.Change{canary, original}); transformers != nil || len(refusals) != 1 || refusals[0].Change != 1 {
		t.Errorf("got %v and %v", transformers, refusals)
	}
}
