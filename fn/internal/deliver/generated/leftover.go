package generated

// A generated file can be stale and still deploy the expected result. `berth check` lets two such
// cases pass, so that it does not fail a change whose author, often a bot, cannot run `berth compile`:
//
//   - The file has leftovers, which are transformers that no longer match anything.
//   - The unit gets the right edits from a unit that it includes.

import (
	"slices"
	"strings"
	"sync"

	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// onlyTidies reports whether a stale unit deploys the expected result as it is on disk, so that saving
// its files would only tidy them. Finding out takes a build, which it makes only in the two cases above.
func (u *unit) onlyTidies() bool {
	inherits := slices.ContainsFunc(u.builds, func(b *build) bool { return b.currentView().overridesIncluded() })
	if !inherits && !u.hasOnlyLeftovers() {
		return false
	}
	var noOverlay kustomize.Overlay
	return u.compareWithPlan(noOverlay).isClean()
}

// hasOnlyLeftovers reports whether the generated file is right, apart from leftovers.
//
// A leftover is a transformer for a digest that the manifests no longer have, and so does nothing.
// For example, an author writes app:1@sha256:a, and `berth update` adds a transformer that moves
// it to a newer digest. Then a bot replaces the author's reference with app:2@sha256:b.
func (u *unit) hasOnlyLeftovers() bool {
	if !u.onDisk.listsGenerated() {
		return false
	}
	builtText := sync.OnceValue(u.builtText)
	old := transformersOf(u.onDisk.generated)
	var kept []*yamledit.Node
	for _, transformer := range old {
		reference := patch.Replaced(transformer)
		isLeftover := strings.Contains(reference, "@") && !strings.Contains(builtText(), reference)
		if !isLeftover {
			kept = append(kept, transformer)
		}
	}
	return len(kept) < len(old) && slices.EqualFunc(kept, transformersOf(u.generated), isSameTransformer)
}

// builtText returns the resources of all the unit's builds as JSON, before and after the edits.
func (u *unit) builtText() string {
	var text strings.Builder
	for _, b := range u.builds {
		v := b.currentView()
		for _, r := range v.input.File.Resources {
			text.WriteString(r.Node.JSON())
		}
		for _, n := range v.want {
			text.WriteString(n.JSON())
		}
	}
	return text.String()
}
