package postrenderer

import (
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// entry is a post-renderer that turns the rendered resources of a release into the wanted ones, as
// far as that can safely be done. Images go into kustomize's field images where they can, and all
// other edits into patches:
//
//	kustomize:
//	  images: [{name: nginx, digest: "sha256:…"}]
//	  patches: [{patch: "…", target: {kind: Deployment, name: web}}]
type entry struct {
	release *chart.Release
	// changes has the wanted edits of each resource.
	changes []patch.Change

	images, patches []*yamledit.Node
	withheld        []patch.Refusal
}

func newEntry(release *chart.Release, rendered, wanted []*yamledit.Node) *entry {
	e := &entry{release: release}
	for i, node := range rendered {
		e.changes = append(e.changes, patch.Change{Resource: resource.New(node), Edits: patch.Diff(node, wanted[i])})
	}
	images, rest := patch.Images(e.reachableChanges())
	e.images = images
	// These have no edits, but the target of a patch must not match them.
	for _, hook := range release.Hazards.IdleHooks {
		if release.Reaches(hook) {
			rest = append(rest, patch.Change{Resource: hook})
		}
	}
	e.writePatches(rest)
	return e
}

// node returns what goes at the end of spec.postRenderers, or nil if there is nothing to do.
func (e *entry) node() *yamledit.Node {
	if len(e.images) == 0 && len(e.patches) == 0 {
		return nil
	}
	kustomize := yamledit.Map()
	if e.images != nil {
		kustomize = kustomize.With("images", yamledit.List(e.images...))
	}
	if e.patches != nil {
		kustomize = kustomize.With("patches", yamledit.List(e.patches...))
	}
	return sortedKeys(yamledit.Map().With("kustomize", kustomize))
}

// resources returns each resource as the entry leaves it.
func (e *entry) resources() []*yamledit.Node {
	nodes := make([]*yamledit.Node, len(e.changes))
	for i, wanted := range e.changes {
		made := patch.Change{Resource: wanted.Resource}
		for _, edit := range wanted.Edits {
			if !e.withholds(i, edit) {
				made.Edits = append(made.Edits, edit)
			}
		}
		nodes[i] = made.Result()
	}
	return nodes
}

func (e *entry) withhold(change int, reason *problem.Error, edits ...patch.Edit) {
	for _, edit := range edits {
		e.withheld = append(e.withheld, patch.Refusal{Change: change, Edit: edit, Reason: reason})
	}
}

func (e *entry) withholds(change int, edit patch.Edit) bool {
	return slices.ContainsFunc(e.withheld, func(w patch.Refusal) bool { return w.Change == change && w.Edit == edit })
}

// reachableChanges withholds the changes that no post-renderer can make, and returns the others.
// Each that is withheld leaves an empty change behind, so that the positions stay.
func (e *entry) reachableChanges() []patch.Change {
	// kustomize drops a resource that is marked as local config, so such a chart gets no post-renderer.
	hasLocal := slices.ContainsFunc(e.changes, func(c patch.Change) bool {
		return e.release.Reaches(c.Resource) && c.Resource.IsMarkedLocal()
	})
	reachable := make([]patch.Change, len(e.changes))
	for i, change := range e.changes {
		reachable[i] = patch.Change{Resource: &resource.Resource{}}
		switch {
		case !e.release.Reaches(change.Resource):
			e.withhold(i, keptFromHooks, change.Edits...)
		case hasLocal:
			e.withhold(i, dropsLocal, change.Edits...)
		default:
			reachable[i] = change
		}
	}
	return reachable
}

// writePatches writes the patches for the edits that no entry of images makes.
func (e *entry) writePatches(changes []patch.Change) {
	var wildcards []*yamledit.Node
	for i, change := range changes {
		change.Edits = e.safeEdits(i, change)
		hasRandomName := strings.Contains(change.Resource.Name, chart.Unknown)
		if !hasRandomName {
			changes[i] = change
			continue
		}
		// The target of its patch needs a wildcard. Such a target is never shared with other
		// resources, since it could match a resource of another kind.
		changes[i].Edits = nil
		if matchesAnother(changes, change.Resource) {
			e.withhold(i, changesAlways, change.Edits...)
		} else {
			wildcards = append(wildcards, e.wildcardPatches(change)...)
		}
	}
	shared, refusals := e.asPatches(changes...)
	e.withheld = append(e.withheld, refusals...)
	e.patches = slices.Concat(shared, wildcards)
}

// wildcardPatches returns the patches for one resource, with a pattern as the name of their target.
func (e *entry) wildcardPatches(change patch.Change) []*yamledit.Node {
	patches, _ := e.asPatches(change) // safeEdits has withheld what would be refused.
	name := yamledit.String(namePattern(change.Resource.Name))
	for i, p := range patches {
		patches[i] = p.With("target", p.Get("target").With("name", name))
	}
	return patches
}

// asPatches returns JSON patches. If the cluster may render something else, on which those would
// fail, it returns merge patches.
func (e *entry) asPatches(changes ...patch.Change) ([]*yamledit.Node, []patch.Refusal) {
	if e.release.Floats != nil {
		return patch.Merges(changes, floating)
	}
	return patch.Patches(changes)
}

// safeEdits writes a patch for each edit of one resource alone, and withholds the edit if there is
// an objection to that patch. It returns the others.
func (e *entry) safeEdits(position int, change patch.Change) []patch.Edit {
	var safe []patch.Edit
	for _, edit := range change.Edits {
		alone, refusals := e.asPatches(patch.Change{Resource: change.Resource, Edits: []patch.Edit{edit}})
		if refusals != nil {
			e.withhold(position, refusals[0].Reason, edit)
			continue
		}
		reason := objection(e.release, alone[0].Get("patch").Text(), change.Resource, edit)
		if reason != nil {
			e.withhold(position, reason, edit)
			continue
		}
		safe = append(safe, edit)
	}
	return safe
}

// namePattern returns a regular expression for a name, in which any text may stand for Unknown.
func namePattern(name string) string {
	return strings.ReplaceAll(regexp.QuoteMeta(name), regexp.QuoteMeta(chart.Unknown), ".*")
}

// matchesAnother reports whether the pattern for a resource's name also fits
// another resource of its kind.
func matchesAnother(changes []patch.Change, own *resource.Resource) bool {
	pattern := regexp.MustCompile("^" + namePattern(own.Name) + "$")
	return slices.ContainsFunc(changes, func(c patch.Change) bool {
		return c.Resource != own && c.Resource.Kind == own.Kind && pattern.MatchString(c.Resource.Name)
	})
}

// sortedKeys orders keys as kustomize does, so that the record of the entry is
// the same before and after a build.
func sortedKeys(n *yamledit.Node) *yamledit.Node {
	switch n.Kind() {
	case yamledit.Mapping:
		var fields []yamledit.Field
		for key, value := range n.Fields() {
			fields = append(fields, yamledit.Field{Key: key, Value: sortedKeys(value)})
		}
		slices.SortFunc(fields, func(a, b yamledit.Field) int { return strings.Compare(a.Key, b.Key) })
		return yamledit.Map(fields...)
	case yamledit.Sequence:
		items := slices.Clone(n.Items())
		for i := range items {
			items[i] = sortedKeys(items[i])
		}
		return yamledit.List(items...)
	}
	return n
}
