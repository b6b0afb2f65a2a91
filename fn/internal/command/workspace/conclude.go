package workspace

import (
	"slices"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/lockfile"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Results are what there is to say of a workspace.
type Results struct {
	// OfUnits are in the order of the units. Others concern no single unit.
	OfUnits, Others report.Results
}

// All returns the results in the order in which they are printed, each once.
func (r Results) All() report.Results { return slices.Concat(r.OfUnits, r.Others).Distinct() }

// Results gathers the results of all stages so far.
func (w *Workspace) Results() Results {
	failed := map[*repository.Unit]bool{}
	for _, u := range w.units {
		failed[u.found] = u.failed()
	}
	results := Results{Others: slices.Clone(w.results)}
	for _, u := range w.units {
		if u.role != bystander {
			results.OfUnits = append(results.OfUnits, u.allResults(failed[u.found.PartOf])...)
		}
	}
	for _, store := range w.locks {
		if store.IsUnfinished {
			results.Others.Errorf(report.NotLocked, report.Place{}, "the lock is not complete, but keeps the %s that this run found", report.Count(store.Added(), "digest")).
				Fix("run `berth lock` again, and it goes on from there")
		}
	}
	return results
}

// allResults returns what there is to say of a unit. outerFailed says that the unit is part of
// another one, which has failed.
//
// An input that repeats another would say everything twice. So only its errors are kept, and even
// those only if the input that it repeats has none.
func (u *Unit) allResults(outerFailed bool) report.Results {
	repeatedFailed := outerFailed
	for _, in := range u.inputs {
		if !in.repeats && in.out.Results.Failed() {
			repeatedFailed = true
		}
	}
	results, _ := u.judge(u.unseen)
	for _, in := range u.inputs {
		if !in.repeats {
			results = append(results, in.out.Results...)
		} else if !repeatedFailed {
			results = append(results, in.out.Results.Errors()...)
		}
	}
	results = append(results, u.results...)
	if u.role == includer {
		results = results.Errors()
	}
	for i := range results {
		results[i].Unit = u.name
	}
	return results
}

// eachListed calls a function for the inputs under the paths, leaving out those that repeat another.
func (w *Workspace) eachListed(do func(*Unit, *input)) {
	for _, u := range w.units {
		for _, in := range u.inputs {
			if u.role == asked && !in.repeats {
				do(u, in)
			}
		}
	}
}

// Resources returns those under the paths as they were read, in groups that are deployed together.
func (w *Workspace) Resources() [][]*resource.Resource {
	var resources [][]*resource.Resource
	w.eachListed(func(_ *Unit, in *input) { resources = append(resources, in.items) })
	return resources
}

// Unbuilt returns the resources of the whole repository as they stand in its files.
func (w *Workspace) Unbuilt() []*resource.Resource { return w.repository.Resources() }

// RendersCharts reports whether the build of a repository's unit has helmCharts.
func (w *Workspace) RendersCharts(unit string) bool {
	return w.repository.RendersCharts(files.Resolve(unit))
}

// IsHelmOutput reports whether the manifests of a plain command are all as `helm template` prints them.
func (w *Workspace) IsHelmOutput() bool {
	if w.IsRepository() || len(w.units) == 0 {
		return false
	}
	manifests := w.units[0].files()
	return manifests != nil && !slices.ContainsFunc(manifests, func(f *files.File) bool { return !f.IsHelmOutput() })
}

// CountUnits returns how many units under the paths deploy something of their own, or fail.
func (w *Workspace) CountUnits() int {
	count := 0
	for _, u := range w.units {
		hasOwn := slices.ContainsFunc(u.inputs, func(in *input) bool { return !in.repeats })
		if u.role == asked && (hasOwn || u.failed()) {
			count++
		}
	}
	return count
}

// Images returns the images under the paths as the latest stage has left them, and the places that
// berth cannot see into. Every list and every count is made of these.
func (w *Workspace) Images() []engine.Image {
	var images []engine.Image
	var results report.Results
	for _, u := range w.units {
		if u.role != asked {
			continue
		}
		images = append(images, u.images()...)
		for _, r := range slices.Concat(u.allResults(false), u.allIgnored()) {
			r.Unit = u.name
			results = append(results, r)
		}
	}
	return append(images, engine.UnseenPlaces(results)...)
}

// images returns those of all inputs. What several clusters build or render alike is there once.
func (u *Unit) images() []engine.Image {
	type identity struct {
		resource, release, field, image string
		status                          engine.Status
	}
	var images []engine.Image
	// A text may name one image twice, so only another copy of the resource repeats an entry.
	listedFrom := map[identity]*resource.Resource{}
	for _, in := range u.inputs {
		for _, image := range in.out.Images {
			isLeftToLayers := image.Image == "" && u.hasOnlyLayers() // They have said what they cannot see.
			if in.repeats || isLeftToLayers {
				continue
			}
			id := identity{resource: image.Resource.ID(), field: image.Field, image: image.Image, status: image.Status()}
			if release := image.Resource.Release; release != nil {
				id.release = release.ID()
			}
			if from := listedFrom[id]; from == nil || from == image.Resource {
				listedFrom[id] = image.Resource
				image.Unit = u.name
				images = append(images, image)
			}
		}
	}
	return images
}

// Locks says what the locks that are to be saved hold now, and what has moved in them.
func (w *Workspace) Locks() lockfile.Summary {
	var summary lockfile.Summary
	for _, store := range w.locksToSave() {
		summary.Include(store, w.rewrittenUnits(store))
	}
	return summary
}

// rewrittenUnits returns the units of one lock whose files are going to change.
func (w *Workspace) rewrittenUnits(store *lockfile.Store) []lockfile.Rewritten {
	known := record.KnownFrom(store.Pins())
	var rewritten []lockfile.Rewritten
	for _, u := range w.active() {
		if u.policy == nil || u.policy.lock != store || !u.changesFiles() {
			continue
		}
		r := lockfile.Rewritten{Stored: u.ownPins(known), Uses: u.uses}
		for _, in := range u.inputs {
			r.Images = append(r.Images, in.out.Images...)
		}
		rewritten = append(rewritten, r)
	}
	return rewritten
}
