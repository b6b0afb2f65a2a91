package workspace

import (
	"fmt"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/chart"
	"berth.fn/berth/fn/internal/core/patch"
	"berth.fn/berth/fn/internal/source/compile"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// No run takes an edit away unless the policy or the manifests ask for that. Wherever berth leaves
// out an edit that the policy wants, it warns. So an edit is lost if the stored files have it, the
// new ones lack it, and there is such a warning about its place.

// obstacleReasons are those of the warnings that say why an edit is left out.
var obstacleReasons = []report.Reason{
	report.Unsupported, report.NotFound, report.Unauthorized, report.RateLimited, report.Unreachable, report.InvalidResponse, report.NotLocked,
}

// versions is one resource as its author wrote it, as the stored files deploy it, and as the new ones would.
type versions struct{ authored, stored, next *yamledit.Node }

// refuseLostEdits fails a unit whose new files would lose an edit. deployed has the resources of
// each of its builds, and withheld are the warnings from compiling it.
func (w *Workspace) refuseLostEdits(u *unit, deployed [][]*resource.Resource, withheld report.Results) {
	reported := map[string]bool{}
	for _, in := range u.inputs {
		obstacles := obstaclesOf(u, slices.Concat(in.out.Results, in.out.Ignored, withheld))
		var found map[string]versions
		if in.builds == nil {
			found = versionsInPlace(in, obstacles)
		} else if len(deployed) > 0 {
			found, deployed = versionsCompiled(u, in, deployed[0], obstacles), deployed[1:]
		}
		for _, o := range obstacles {
			v, known := found[idOf(o.Resource)]
			place := idOf(o.Resource) + " " + o.Field
			if known && !reported[place] && v.loses(in, o) {
				reported[place] = true
				u.results.Errorf(report.LostEdit, o.Place, lostEdit, o.Message,
					"give that edit up, by running this once with a policy that leaves it out, as a rule with pin: false does")
			}
		}
	}
}

// refuseLostDeployments fails a unit whose generated file pins an image that only a deployer sets
// which berth does not follow. The new file is made without that deployer, and would lack the pin.
func (w *Workspace) refuseLostDeployments(u *unit) {
	if u.generated == nil {
		return
	}
	seen := map[string]bool{}
	for _, in := range u.inputs {
		for _, image := range in.out.Images {
			seen[image.Authored] = true
		}
	}
	for _, deployment := range u.found.Unfollowed {
		options := w.kustomizeOptions()
		options.Deployment = deployment
		build, err := kustomize.Build(u.name, options)
		if err != nil {
			continue // The deployer is probably for another repository.
		}
		stored := compile.Stored(build)
		for i, r := range build.File.Resources {
			for _, e := range patch.Diff(r.Node, stored(i).Node) {
				if e.At.Field() == "image" && !seen[e.At.Node.Text()] {
					u.results.Errorf(report.LostEdit, report.Place{Resource: r, Field: e.At.String()}, lostEdit,
						fmt.Sprintf("only %s sets %q, and berth does not follow it: check its source, the git remotes and what includes it", deployment, e.At.Node.Text()),
						"give all stored edits up with `berth revert -R -w "+u.name+"`, which changes any Job that has one")
				}
			}
		}
	}
}

const lostEdit = "an edit that is stored here would be lost, so the files stay as they are: %s; or %s"

// obstaclesOf returns the warnings about edits that the policy wants and does not get.
func obstaclesOf(u *unit, results report.Results) report.Results {
	return slices.DeleteFunc(results, func(r report.Result) bool {
		if r.Severity != report.Warning || r.Resource == nil || r.Harmful {
			return true
		}
		// A release is also reported where the policy does not ask for its chart.
		isUnseenChart := r.Reason == report.ImplicitImage && chart.IsRelease(r.Resource) && u.engine.Policy().Spec.Charts.Render
		return !isUnseenChart && !slices.Contains(obstacleReasons, r.Reason)
	})
}

func idOf(r *resource.Resource) string { return r.Group + " " + r.String() }

func concerned(obstacles report.Results) map[string]bool {
	ids := map[string]bool{}
	for _, o := range obstacles {
		ids[idOf(o.Resource)] = true
	}
	return ids
}

// versionsInPlace returns the versions of the resources in an input's files that have an obstacle.
func versionsInPlace(in *input, obstacles report.Results) map[string]versions {
	found, ids := map[string]versions{}, concerned(obstacles)
	var add func(stored, next []*resource.Resource)
	add = func(stored, next []*resource.Resource) {
		for i, r := range stored {
			if r.IsList() {
				add(r.Members(), next[i].Members())
			}
			if !ids[idOf(r)] || r.Node == next[i].Node {
				continue
			}
			// The run has failed already if the record cannot be read.
			undone, _ := record.Undo(r.Node)
			found[idOf(r)] = versions{undone.Authored, r.Node, next[i].Node}
		}
	}
	for _, f := range in.files {
		add(f.Resources, f.Current())
	}
	return found
}

// versionsCompiled is the same for the resources of a build.
func versionsCompiled(u *unit, in *input, deployed []*resource.Resource, obstacles report.Results) map[string]versions {
	if u.generated == nil || len(obstacles) == 0 {
		return nil
	}
	found, ids := map[string]versions{}, concerned(obstacles)
	next := map[string]*yamledit.Node{}
	for _, r := range deployed {
		next[idOf(r)] = r.Node
	}
	stored := compile.Stored(in.builds[0])
	for i, r := range in.items {
		if ids[idOf(r)] {
			found[idOf(r)] = versions{r.Node, stored(i).Node, next[idOf(r)]}
		}
	}
	return found
}

// loses reports whether an obstacle costs the resource one of its stored edits.
func (v versions) loses(in *input, obstacle report.Result) bool {
	if chart.IsRelease(obstacle.Resource) {
		return v.losesPostRenderer(in, obstacle)
	}
	next := fieldpath.NewEditor(v.next)
	return slices.ContainsFunc(patch.Diff(v.authored, patch.WithoutRecord(v.authored, v.stored)), func(e patch.Edit) bool {
		stored := e.Value
		if e.Appends {
			stored = yamledit.List(e.Value)
		}
		return isAbout(obstacle, e.At) && versions{e.At.Node, stored, next.Get(e.At)}.isDropped()
	})
}

// isDropped reports whether the next version of one field lacks what berth has stored in it.
// A value that takes the place of berth's, such as a new digest, is no loss.
func (v versions) isDropped() bool {
	switch v.stored.Kind() {
	case yamledit.Sequence:
		return slices.ContainsFunc(v.stored.Items(), func(entry *yamledit.Node) bool {
			return !slices.ContainsFunc(v.next.Items(), func(other *yamledit.Node) bool { return yamledit.Equal(entry, other) })
		})
	case yamledit.Mapping:
		for key, value := range v.stored.Fields() {
			if (versions{v.authored.Get(key), value, v.next.Get(key)}).isDropped() {
				return true
			}
		}
		return false
	default:
		const digest = "@sha256:"
		return yamledit.Equal(v.next, v.authored) || strings.Count(v.next.Text(), digest) < strings.Count(v.stored.Text(), digest)
	}
}

// losesPostRenderer reports whether a release loses berth's entry, or a pin of the chart's
// resource that the obstacle is about.
func (v versions) losesPostRenderer(in *input, obstacle report.Result) bool {
	entries := func(release *yamledit.Node) []*yamledit.Node { return release.Get("spec").Get("postRenderers").Items() }
	stored := entries(v.stored)
	if len(stored) <= len(entries(v.authored)) {
		return false
	}
	if len(entries(v.next)) < len(stored) {
		return true
	}
	for _, image := range in.out.Images {
		isConcerned := obstacle.Embedded != nil && idOf(image.Resource) == idOf(obstacle.Embedded) && image.Container == obstacle.Container
		if isConcerned && !strings.Contains(image.Image, "@") && patch.Pins(stored[len(stored)-1], image.Authored) {
			return true
		}
	}
	return false
}

// isAbout reports whether an obstacle is in a field, or in the map that has the field as an entry,
// such as a node selector. One about a whole spec says nothing of the edits in it.
func isAbout(obstacle report.Result, at *fieldpath.Path) bool {
	holder := at.Parent()
	isEntry := holder.Field() != "" && holder.Field() != "spec" && holder.String() == obstacle.Field
	return isEntry || report.Results{obstacle}.Concern(at.String())
}
