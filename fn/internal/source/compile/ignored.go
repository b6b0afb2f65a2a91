package compile

import (
	"fmt"
	"maps"
	"slices"

	"berth.fn/berth/fn/internal/core/patch"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// ignored is a build that includes some units, and that has no policy and is never written. An
// edit may reach it as it is. But if the build changes the same field, the two do not mix: a
// newName keeps the digest of the old name, and a newTag misses an image that moved to a mirror.
type ignored struct {
	given    *kustomize.Result
	includes []*unit
	// before holds the resources without the edits of those units, once they are needed.
	before map[string]*yamledit.Node
}

// linkIgnored returns the ignored builds that include any of the units.
func linkIgnored(units []*unit) (all []*ignored) {
	known := map[*kustomize.Result]*ignored{}
	for _, u := range units {
		for _, build := range u.Ignored {
			if known[build] == nil {
				known[build] = &ignored{given: build}
				all = append(all, known[build])
			}
			known[build].includes = append(known[build].includes, u)
		}
	}
	return all
}

// protect withholds the edits of some units that do not mix with the build, and reports whether
// there were any.
func (ig *ignored) protect(level []*unit) bool {
	var on []*edit
	for _, u := range ig.includes {
		if u.isCompiled() && slices.Contains(level, u) {
			on = append(on, slices.DeleteFunc(slices.Clone(u.edits), func(e *edit) bool { return !e.on })...)
		}
	}
	if len(on) == 0 {
		return false
	}
	name := ig.given.Dir()
	if d := ig.given.Deployment(); d != nil {
		name = d.String()
	}
	why := fmt.Sprintf("it would change the result of %s, which includes this folder and is hidden or ignored: "+
		"let both deploy an overlay of a common base, or have berth compile it too", name)
	err := search(on, why, ig.mixed)
	if err != nil {
		turn(on, true) // The build fails anyway, so it deploys nothing.
	}
	withheld := slices.DeleteFunc(on, func(e *edit) bool { return e.on })
	for _, e := range withheld {
		e.harmsIgnored = true
	}
	return len(withheld) > 0
}

// rebuild builds with some version of the files of each included unit.
func (ig *ignored) rebuild(version func(*unit) kustomize.Overlay) ([]*resource.Resource, error) {
	overlay := kustomize.Overlay{}
	for _, u := range ig.includes {
		if u.isCompiled() {
			maps.Copy(overlay, version(u))
		}
	}
	result, err := ig.given.Rebuild(overlay)
	if err != nil {
		return nil, err
	}
	return result.File.Resources, nil
}

// mixed returns where the edits that are on replace another string than they were made for.
func (ig *ignored) mixed() (found []difference, err error) {
	if ig.before == nil {
		resources, err := ig.rebuild(func(u *unit) kustomize.Overlay { return u.bare })
		if err != nil {
			return nil, err
		}
		ig.before = map[string]*yamledit.Node{}
		for _, r := range resources {
			ig.before[idOf(r)] = r.Node
		}
	}
	after, err := ig.rebuild(func(u *unit) kustomize.Overlay { return u.overlay })
	if err != nil {
		return nil, err
	}
	expected, names := ig.replaced(), firstNames(after)
	for _, r := range after {
		before := ig.before[idOf(r)]
		if before == nil {
			continue
		}
		for _, e := range patch.Diff(before, patch.WithoutRecord(before, r.Node)) {
			// The hash in a name follows from the content.
			isName := names[e.Value.Text()] != ""
			isExpected := slices.ContainsFunc(r.Names(), func(name string) bool { return expected[replacementOf(r.Kind, name, e)] })
			if e.At.Node.IsString() && !isName && !isExpected {
				found = append(found, difference{r, e.At.String(), e.Value.JSON()})
			}
		}
	}
	return found, nil
}

// replacement is a string in a resource that an edit replaces.
type replacement struct{ kind, name, field, old string }

func replacementOf(kind, name string, e patch.Edit) replacement {
	return replacement{kind, name, e.At.String(), e.At.Node.Text()}
}

// replaced returns what the policies replace in the included units themselves.
func (ig *ignored) replaced() map[replacement]bool {
	found := map[replacement]bool{}
	for _, u := range ig.includes {
		for _, doc := range u.loose {
			for _, e := range patch.Diff(doc.authored(), doc.edited) {
				found[replacementOf(doc.Resource.Kind, doc.Resource.Name, e)] = true
			}
		}
		if u.stored == nil {
			continue
		}
		for _, b := range u.Builds {
			for _, c := range b.Changes(b.File.Nodes()) {
				for _, e := range c.Edits {
					found[replacementOf(c.Resource.Kind, c.FirstName, e)] = true
				}
			}
		}
	}
	return found
}
