package generated

import (
	"maps"
	"slices"

	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// ignoredBuild is a build that includes some units, but that berth does not compile, because it is hidden
// or listed in .krmignore. It has no policy and is never written, but may be deployed all the same.
//
// The edits of the included units reach such a build, which is fine unless the build changes the same
// field. Then the two clash. For example, a unit pins app:1 and the ignored build has a "newName" for
// app, so the new name is deployed with the digest of the old name. Such an edit is withheld.
type ignoredBuild struct {
	uncompiled *kustomize.Result
	includes   []*unit
	// before holds the resources without the edits of those units, by their IDs. It is nil until
	// findClashes needs it.
	before map[string]*yamledit.Node
}

// linkIgnored returns the ignored builds that include any of the units.
func linkIgnored(units []*unit) []*ignoredBuild {
	var all []*ignoredBuild
	byResult := map[*kustomize.Result]*ignoredBuild{}
	for _, u := range units {
		for _, result := range u.Ignored {
			build := byResult[result]
			if build == nil {
				build = &ignoredBuild{uncompiled: result}
				byResult[result] = build
				all = append(all, build)
			}
			build.includes = append(build.includes, u)
		}
	}
	return all
}

// protect withholds the edits of some units that clash with the build.
func (ig *ignoredBuild) protect(level []*unit) {
	var edits []*edit
	for _, u := range ig.includes {
		if u.mayChange() && slices.Contains(level, u) {
			edits = append(edits, enabledAmong(u.edits)...)
		}
	}
	if len(edits) == 0 {
		return
	}
	why := problem.Errorf("it would change the result of %s, which includes this folder and is hidden or ignored", ig.name()).
		Fix("let both deploy an overlay of a common base, or have berth compile it too")
	if err := withholdFailing(edits, why, ig.findClashes); err != nil {
		enable(edits) // The build fails even without the edits, so it deploys nothing that they could harm.
	}
	for _, e := range edits {
		e.harmsIgnored = !e.enabled
	}
}

func (ig *ignoredBuild) name() string {
	if ig.uncompiled.Deployment() != nil {
		return ig.uncompiled.Deployment().String()
	}
	return ig.uncompiled.Dir()
}

// buildWith returns the build's output when each included unit has the files that filesOf returns.
func (ig *ignoredBuild) buildWith(filesOf func(*unit) kustomize.Overlay) ([]*resource.Resource, error) {
	overlay := kustomize.Overlay{}
	for _, u := range ig.includes {
		if u.mayChange() {
			maps.Copy(overlay, filesOf(u))
		}
	}
	result, err := rebuild(ig.uncompiled, overlay)
	if err != nil {
		return nil, err
	}
	return result.File.Resources, nil
}

// findClashes builds with and without the enabled edits. It returns the fields in which an edit
// replaces a string other than the string that the edit was made for.
func (ig *ignoredBuild) findClashes() trialResult {
	if ig.before == nil {
		resources, err := ig.buildWith(func(u *unit) kustomize.Overlay { return u.withoutEdits })
		if err != nil {
			return trialResult{err: err}
		}
		ig.before = map[string]*yamledit.Node{}
		for _, r := range resources {
			ig.before[r.ID()] = r.Node
		}
	}
	after, err := ig.buildWith(func(u *unit) kustomize.Overlay { return u.withEdits })
	if err != nil {
		return trialResult{err: err}
	}

	var found []difference
	intended := ig.intended()
	names := firstNames(after)
	for _, r := range after {
		before := ig.before[r.ID()]
		if before == nil {
			continue
		}
		for _, e := range patch.Diff(before, patch.WithoutRecord(before, r.Node)) {
			// The hash in a generated name follows from the content, so an edit may change it.
			isName := names.has(e.Value.Text())
			isIntended := slices.ContainsFunc(r.Names(), func(name string) bool { return intended[replacementOf(r.Kind, name, e)] })
			if e.At.Node.IsString() && !isName && !isIntended {
				found = append(found, differenceOf(r, e))
			}
		}
	}
	return trialResult{differences: found}
}

// replacement is a string in a resource that an edit replaces.
type replacement struct{ kind, name, field, old string }

func replacementOf(kind, name string, e patch.Edit) replacement {
	return replacement{kind: kind, name: name, field: e.At.String(), old: e.At.Node.Text()}
}

// intended returns what the policies replace in the included units themselves.
func (ig *ignoredBuild) intended() map[replacement]bool {
	found := map[replacement]bool{}
	add := func(kind, name string, edits []patch.Edit) {
		for _, e := range edits {
			found[replacementOf(kind, name, e)] = true
		}
	}
	for _, u := range ig.includes {
		if !u.hasKustomization() {
			for _, doc := range u.documents {
				add(doc.resource.Kind, doc.resource.Name, patch.Diff(doc.authored(), doc.edited))
			}
			continue
		}
		for _, b := range u.builds {
			for _, c := range b.uncompiled.Changes(b.edited) {
				add(c.Resource.Kind, c.FirstName, c.Edits)
			}
		}
	}
	return found
}
