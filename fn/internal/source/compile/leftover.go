package compile

import (
	"slices"
	"strings"
	"sync"

	"berth.fn/berth/fn/internal/core/patch"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// onlyTidies reports whether a stale unit needs no new file. Apart from leftovers, that can be so
// where it takes its pins from a unit that it includes, which has the same digests for now.
func (u *unit) onlyTidies() bool {
	inherits := slices.ContainsFunc(u.builds, func(b *build) bool { return b.look().authored != nil })
	if !inherits && !u.hasOnlyLeftovers() {
		return false
	}
	found, err := u.buildWith(nil)
	return found == nil && err == nil
}

// hasOnlyLeftovers reports whether the generated file is right, apart from transformers that
// move a digest which the manifests no longer have. A bot leaves one behind when it replaces an
// adopted pair of tag and digest. Such a transformer does nothing, and the bot cannot remove it.
func (u *unit) hasOnlyLeftovers() bool {
	old, oldErr := yamledit.Parse(u.stored.generated)
	wanted, err := yamledit.Parse(u.content)
	if oldErr != nil || err != nil || u.stored.current() != u.stored.with {
		return false
	}
	built := sync.OnceValue(u.builtText)
	kept := slices.DeleteFunc(slices.Clone(old.Docs()), func(transformer *yamledit.Node) bool {
		reference := patch.Replaced(transformer)
		return strings.Contains(reference, "@") && !strings.Contains(built(), reference)
	})
	// Names are left out, because they are numbered where two would be equal.
	return len(kept) < len(old.Docs()) && slices.EqualFunc(kept, wanted.Docs(), func(a, b *yamledit.Node) bool {
		return yamledit.Equal(a.With("metadata", nil), b.With("metadata", nil))
	})
}

// builtText returns the resources of all the unit's builds as JSON, before and after the edits.
func (u *unit) builtText() string {
	var text strings.Builder
	for _, b := range u.builds {
		v := b.look()
		for _, r := range v.input.File.Resources {
			text.WriteString(r.Node.JSON())
		}
		for _, n := range v.want {
			text.WriteString(n.JSON())
		}
	}
	return text.String()
}
