package patch

import (
	"maps"
	"slices"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Merges is like Patches, for resources that may have changed in any way by the
// time they are patched. It returns targeted merge patches, which test nothing
// and do nothing if their resource is gone.
//
// Such a patch cannot replace a string only while it is unchanged, and it would
// create a list element that is gone. So it is refused both kinds of edit, for the
// given reason. A list that it adds to is written whole.
func Merges(changes []Change, reason *problem.Error) (entries []*yamledit.Node, refusals []Refusal) {
	t := newTargeter(changes, byCurrentName)
	byPatch := map[string][]int{} // the changes that need each text
	for i, c := range changes {
		var fields *yamledit.Node
		for _, e := range c.Edits {
			needsTest := e.place.elements() != nil || e.At.Node.IsString()
			if needsTest {
				refusals = append(refusals, Refusal{Change: i, Edit: e, Reason: reason})
				continue
			}
			obstacle := t.mergeObstacle(i)
			if obstacle != nil {
				refusals = append(refusals, Refusal{Change: i, Edit: e, Reason: obstacle})
				continue
			}
			fields = e.place.setIn(fields, e.place.after)
		}
		if fields != nil {
			text := formatMergePatch(c.Resource.APIVersion, c.Resource.Kind, fields)
			byPatch[text] = append(byPatch[text], i)
		}
	}
	for _, text := range slices.Sorted(maps.Keys(byPatch)) {
		for _, chosen := range t.cover(byPatch[text]) {
			entries = append(entries, patchEntry(chosen, text))
		}
	}
	return entries, refusals
}

// mergeObstacle returns why a resource must not get a merge patch, or nil.
func (t *targeter) mergeObstacle(change int) *problem.Error {
	if mayLoseElements(t.changes[change].Resource.Node) {
		return dropsElement
	}
	exclusive, found := t.exclusiveTarget(change)
	if !found || exclusive.byAnnotation { // Setting the annotations would take a JSON patch.
		return hasNamesake
	}
	return nil
}

// mayLoseElements reports whether a merge patch may drop an element of some list.
// kustomize merges even the lists that a patch does not name, and keeps one element
// for each merge key. For env that is the last, which is also the one that counts.
func mayLoseElements(n *yamledit.Node) bool {
	for key, value := range n.Fields() {
		if repeatsMergeKey(key, value.Items()) || mayLoseElements(value) {
			return true
		}
	}
	return slices.ContainsFunc(n.Items(), mayLoseElements)
}

// repeatsMergeKey reports whether kustomize takes two elements of the list with this name for one.
func repeatsMergeKey(list string, items []*yamledit.Node) bool {
	switch list {
	case "hostAliases":
		return repeats(items, "ip")
	case "ports":
		// kustomize tells ports apart by their protocol only if that is stated.
		if slices.ContainsFunc(items, lacksProtocol) {
			return repeats(items, "containerPort")
		}
		return repeats(items, "containerPort", "protocol")
	}
	return false
}

func lacksProtocol(port *yamledit.Node) bool { return port.Get("protocol").Text() == "" }

// repeats reports whether a map has the first of some keys, and agrees in all of them with an
// earlier map.
func repeats(items []*yamledit.Node, keys ...string) bool {
	for i, item := range items {
		if item.Get(keys[0]) == nil {
			continue
		}
		for _, earlier := range items[:i] {
			if agreeIn(keys, item, earlier) {
				return true
			}
		}
	}
	return false
}

func agreeIn(keys []string, a, b *yamledit.Node) bool {
	for _, key := range keys {
		if a.Get(key).Text() != b.Get(key).Text() {
			return false
		}
	}
	return true
}

// formatMergePatch returns the text of a patch that sets some fields.
func formatMergePatch(apiVersion, kind string, fields *yamledit.Node) string {
	// kustomize demands a name, though the target decides.
	metadata := fields.Get("metadata").With("name", yamledit.String("any"))
	document := yamledit.Map(
		textField("apiVersion", apiVersion),
		textField("kind", kind),
		yamledit.Field{Key: "metadata", Value: metadata},
	)
	for key, value := range fields.Fields() {
		if key != "metadata" {
			document = document.With(key, value)
		}
	}
	return string(yamledit.Encode(document))
}
