// Package compile stores a policy's edits beside each kustomization, in a file of
// built-in transformers, so that stock kustomize deploys them.
//
// A unit's right result is its policy on the build without any generated file. If it
// includes another unit, its own file overrides that one's edits.
//
// An edit is withheld if the transformers cannot make it, if the deployments of one
// folder disagree about it, or if it would do harm in an includer that cannot override
// it. Instead of predicting the first and the last, the package builds with the
// edits and compares. If that fails, it searches for the edits at fault.
package compile

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Unit is a kustomization that is deployed by itself, or a folder without one whose
// files are part of some build, such as the path of a Flux Kustomization.
type Unit struct {
	// Dir must be another folder for each unit.
	Dir string
	// Builds has one build for each deployment of the folder, made with the option
	// Uncompiled, whose File has been updated with the policy's edits. A folder
	// without builds is no unit any more, and loses its generated file.
	Builds []*kustomize.Result
	// Run returns resources as the unit's policy would. It is called only if the unit
	// has Loose files, or includes another and gets no generated file. It must not change
	// the lock, and is called for several units at once.
	Run func(items []*resource.Resource) ([]*yamledit.Node, error)
	// Loose are the manifests of a folder without a kustomization, updated with the
	// policy's edits. Withheld edits are taken out of them, for the caller to save.
	Loose []*files.File
	// Ignored are the builds that include the unit, and are no unit themselves. They
	// limit its edits. Units that are in the same build share the Result.
	Ignored []*kustomize.Result
	// Keep leaves the unit's files as they are. It still limits the edits of the units
	// that it includes.
	Keep bool
	// Failed says that the policy failed on the unit. Its files stay as they are, and
	// so do those of the units that it includes.
	Failed bool
}

// Outcome is what came of compiling one unit.
type Outcome struct {
	// Files are those to save: the generated file, the kustomization, or both. There
	// are none if the unit is up to date, or if it failed.
	Files []*files.File
	// OnlyTidies says that the unit deploys the same without Files being saved, and that no
	// author's change is behind them: see onlyTidies.
	OnlyTidies bool
	// Deployed holds, for each of the unit's builds, the resources as they are deployed
	// once Files are saved. It is nil if the unit failed.
	Deployed [][]*resource.Resource
	// Results has an Unsupported warning for each withheld edit, or the unit's error.
	Results report.Results
	// ForIgnored has the warnings for the edits that are withheld for the sake of an ignored build.
	ForIgnored report.Results
}

// Repository compiles units, and returns an outcome for each. It writes nothing, and
// returns no file that lies outside root.
//
// The units must hold every one that includes another of them. As a rule it takes no
// further build to find that a unit which includes no other is up to date.
func Repository(root string, given []Unit) []Outcome {
	units := link(given)
	each(units, (*unit).open)
	// An included unit goes first, because its edits are part of its includer's input.
	groups, ignored := levels(units), linkIgnored(units)
	for _, level := range groups {
		each(level, (*unit).plan)
		for again := true; again; {
			each(level, (*unit).prove)
			again = protectIncluders(level)
			for _, build := range ignored {
				again = build.protect(level) || again
			}
		}
		for _, u := range level {
			u.checkWritable(files.Resolve(root))
		}
	}
	outcomes := make([]Outcome, len(units))
	for _, level := range groups {
		each(level, (*unit).conclude)
	}
	for i, u := range units {
		if outcomes[i] = u.outcome; u.isStale() {
			outcomes[i].OnlyTidies = u.onlyTidies()
			outcomes[i].Files = u.stored.changesFor(u.content)
		}
	}
	return outcomes
}

// link returns the units with the relations between them.
func link(given []Unit) []*unit {
	units := make([]*unit, len(given))
	byPath := map[string]*unit{}
	for i, g := range given {
		units[i] = &unit{Unit: g, path: files.Resolve(g.Dir)}
		byPath[units[i].path] = units[i]
		// One Flux path without a kustomization includes another below it file by file.
		for _, f := range g.Loose {
			byPath[files.Resolve(f.Path)] = units[i]
		}
	}
	for _, u := range units {
		seen := map[*unit]bool{nil: true, u: true}
		for _, result := range u.Builds {
			u.builds = append(u.builds, &build{unit: u, given: result})
			for _, path := range slices.Concat(result.Included, result.Lists()) {
				if inner := byPath[path]; !seen[inner] {
					seen[inner] = true
					u.includes, inner.includers = append(u.includes, inner), append(inner.includers, u)
				}
			}
		}
	}
	return units
}

// levels groups the units so that each includes only units of earlier groups.
func levels(units []*unit) [][]*unit {
	depths := map[*unit]int{}
	var depth func(u *unit) int
	depth = func(u *unit) int {
		if _, known := depths[u]; !known {
			depths[u] = 0
			for _, inner := range u.includes {
				depths[u] = max(depths[u], depth(inner)+1)
			}
		}
		return depths[u]
	}
	var groups [][]*unit
	for _, u := range units {
		for len(groups) <= depth(u) {
			groups = append(groups, nil)
		}
		groups[depth(u)] = append(groups[depth(u)], u)
	}
	return slices.DeleteFunc(groups, func(group []*unit) bool { return group == nil })
}

// each spreads work over the processors.
func each[T any](items []T, do func(T)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, item := range items {
		group.Go(func() error { do(item); return nil })
	}
	_ = group.Wait() // No goroutine returns an error.
}
