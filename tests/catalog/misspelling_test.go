package catalog

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"berth.fn/berth/tests/harness"
)

// TestCatalogIsCovered proves that the cases leave no part of the catalog
// untried: catalog/NAME.yaml is tested by testdata/NAME.txtar.
func TestCatalogIsCovered(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(harness.Root(), "fn/internal/engine/site/catalog/*.yaml"))
	if files == nil {
		t.Fatal("there is no catalog")
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".yaml")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cases := readCases(t, filepath.Join("testdata", name+".txtar"))
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			var catalog struct {
				Kinds    yaml.Node
				Embedded []struct{ Arg string }
			}
			if err := yaml.Unmarshal(data, &catalog); err != nil {
				t.Fatal(err)
			}
			for _, e := range catalog.Embedded {
				pinned := regexp.MustCompile(regexp.QuoteMeta(e.Arg) + `\W+\S+@PIN`)
				if e.Arg != "" && !slices.ContainsFunc(cases, func(c testCase) bool { return pinned.MatchString(c.text) }) {
					t.Errorf("no case pins the flag %s", e.Arg)
				}
			}
			requireEachKind(t, &catalog.Kinds, cases)
			misspellEach(t, &catalog.Kinds, cases)
		})
	}
}

func requireEachKind(t *testing.T, kinds *yaml.Node, cases []testCase) {
	var entries []struct {
		Group, Kind string
		Versions    []string
	}
	if err := kinds.Decode(&entries); err != nil {
		t.Fatal(err)
	}
	for _, e := range entries {
		apiVersion := strings.TrimPrefix(e.Group+"/"+cmp.Or(append(e.Versions, "v*")...), "/")
		pattern := regexp.QuoteMeta("\napiVersion: " + apiVersion + "\nkind: " + e.Kind + "\n")
		start := regexp.MustCompile(strings.ReplaceAll(pattern, `\*`, ".*"))
		if !slices.ContainsFunc(cases, func(c testCase) bool { return start.MatchString(c.text) }) {
			t.Errorf("no case has a %s %s", apiVersion, e.Kind)
		}
	}
}

// misspellEach misspells each path of the catalog's entries in turn, and puts the result in
// the policy, where it replaces them. Some case must then fail.
func misspellEach(t *testing.T, kinds *yaml.Node, cases []testCase) {
	cases = slices.DeleteFunc(cases, func(c testCase) bool { return c.Spec["kinds"] != nil })
	fails := func(c testCase) bool {
		var entries []any
		if err := kinds.Decode(&entries); err != nil {
			t.Fatal(err)
		}
		return c.faults(t, c.with(map[string][]any{"kinds": entries}).render(t, c.input())) != nil
	}
	scalars := spellings(kinds)
	if scalars != nil && slices.ContainsFunc(cases, fails) {
		t.Fatal("the catalog's entries act differently when a policy holds them")
	}
	for _, scalar := range scalars {
		right := scalar.Value
		for _, end := range lastWords.FindAllStringSubmatchIndex(right, -1) {
			scalar.Value = right[:end[3]] + "x" + right[end[3]:]
			if i := slices.IndexFunc(cases, fails); i < 0 {
				t.Errorf("line %d: no case fails when %s is misspelt as %s", scalar.Line, right, scalar.Value)
			} else {
				cases[0], cases[i] = cases[i], cases[0] // It will probably catch the next one too.
			}
		}
		scalar.Value = right
	}
}

// lastWords matches each alternative in a path, and its last word. If those
// lead somewhere, so do the words before them.
var lastWords = regexp.MustCompile(`(\w)(?:[,}]|\W*$)`)

// notPaths are the fields that misspellEach skips. They hold messages, or name the kind, and
// with a misspelt kind the catalog's own entry would apply.
var notPaths = []string{"why", "implicit", "name", "defaultImage", "group", "kind", "versions"}

// spellings returns the scalars of catalog entries that manifests have to agree with.
func spellings(n *yaml.Node) []*yaml.Node {
	if n.Kind == yaml.ScalarNode && n.Tag == "!!str" {
		return []*yaml.Node{n}
	}
	var found []*yaml.Node
	for i, child := range n.Content {
		if n.Kind != yaml.MappingNode || i%2 == 1 && !slices.Contains(notPaths, n.Content[i-1].Value) {
			found = append(found, spellings(child)...)
		}
	}
	return found
}
