package patch

// This file makes few patches out of many sections. Equal sections become one, with a target for
// all their resources. Then the sections that go to the same resources become one patch.

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// manyNames is how many differently named sections it takes to use their unnamed
// form. A pull policy for the one container of 300 Deployments then needs one patch.
// Below that number, the edit may well depend on the container's name.
const manyNames = 4

// sharedPatch is some operations, and the changes that they are for.
type sharedPatch struct {
	purpose    string
	operations []operation
	changes    []int
}

// share returns the patches for the sections, which must be in the order of their changes.
func (t *targeter) share(sections []section) []transformer {
	var patches []transformer
	for _, shared := range joinByResources(joinEqual(withFewerNames(sections))) {
		for _, chosen := range t.cover(shared.changes) {
			patches = append(patches, transformer{purpose: shared.purpose, target: chosen, operations: shared.operations})
		}
	}
	slices.SortFunc(patches, comparePatches)
	return patches
}

// keyOf returns a text that two lists of operations share only if they are equal.
func keyOf(operations []operation) string { return formatPatch(operations, plainDollars) }

// withFewerNames gives those sections their unnamed form that many others have too.
func withFewerNames(sections []section) []section {
	unnamedKeys := make([]string, len(sections))
	namedForms := map[string]map[string]bool{} // by the unnamed form
	for i, s := range sections {
		if s.unnamed == nil {
			continue
		}
		key := keyOf(s.unnamed)
		unnamedKeys[i] = key
		if namedForms[key] == nil {
			namedForms[key] = map[string]bool{}
		}
		namedForms[key][keyOf(s.operations)] = true
	}
	sections = slices.Clone(sections)
	for i, key := range unnamedKeys {
		if len(namedForms[key]) >= manyNames {
			sections[i].operations = sections[i].unnamed
		}
	}
	return sections
}

// joinEqual returns one patch for all sections with the same operations, sorted by those.
func joinEqual(sections []section) []sharedPatch {
	byOperations := map[string]sharedPatch{}
	for _, s := range sections {
		key := keyOf(s.operations)
		changes := append(byOperations[key].changes, s.change)
		byOperations[key] = sharedPatch{purpose: s.purpose, operations: s.operations, changes: changes}
	}
	var patches []sharedPatch
	for _, key := range slices.Sorted(maps.Keys(byOperations)) {
		patches = append(patches, byOperations[key])
	}
	return patches
}

// joinByResources joins the patches that are for the same resources, under the purpose of the first.
func joinByResources(patches []sharedPatch) []sharedPatch {
	var joined []sharedPatch
	positions := map[string]int{}
	for _, p := range patches {
		resources := fmt.Sprint(p.changes)
		i, known := positions[resources]
		if known {
			joined[i].operations = slices.Concat(joined[i].operations, p.operations)
			continue
		}
		positions[resources] = len(joined)
		joined = append(joined, p)
	}
	return joined
}

// comparePatches gives patches an order that does not depend on that of the resources. It makes
// the costlier comparisons only where it has to.
func comparePatches(a, b transformer) int {
	byName := slices.Compare(a.target.names, b.target.names)
	if byName != 0 {
		return byName
	}
	byTarget := strings.Compare(a.target.node().JSON(), b.target.node().JSON())
	if byTarget != 0 {
		return byTarget
	}
	return strings.Compare(keyOf(a.operations), keyOf(b.operations))
}
