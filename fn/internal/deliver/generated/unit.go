package generated

import (
	"errors"
	"maps"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/deliver"
	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
)

// unit is a folder that is deployed by itself, with the state that Deliver keeps for it.
//
// A unit with a kustomization stores its edits in a generated file. A unit without one has its
// manifests edited in place. Either way, Deliver works on a copy of the files in memory:
//
//  1. open reads the files, and sets withoutEdits.
//  2. plan lists what the policy wants in edits, and enables them. An edit is enabled while it is
//     part of the files in memory.
//  3. Trial builds disable and enable edits to find those that do not work, and withhold them for
//     good. After each such change, refresh brings generated and withEdits up to date.
type unit struct {
	*deliver.Unit
	// path is Dir, resolved.
	path string
	// builds has one build for each way in which the folder is deployed.
	builds []*build
	// includes are the units that this unit's builds read, and includers are those that read it.
	includes, includers []*unit
	// onDisk is the kustomization and its generated file as they were read. It is nil for a folder
	// without a kustomization.
	onDisk *stored

	// edits has the state of each edit that the policy wants, whether or not it is enabled.
	edits []*edit
	// changes groups the edits by build and resource if the unit has a kustomization. Otherwise documents does.
	changes   []plannedChange
	documents []looseDocument

	// generated is the generated file for the enabled edits, or nil if no edit is enabled.
	generated []byte
	// lastProven is the latest value of generated that a build has shown to work.
	lastProven []byte
	// withEdits holds the unit's files with the enabled edits, and withoutEdits holds them with no
	// edit. Each leaves out the files that the disk already has in that state.
	withEdits, withoutEdits kustomize.Overlay
}

func newUnit(given *deliver.Unit) *unit {
	u := &unit{Unit: given, path: files.Resolve(given.Dir)}
	for _, result := range given.Builds {
		u.builds = append(u.builds, &build{unit: u, uncompiled: result, edited: result.File.Nodes()})
	}
	return u
}

// mayChange reports whether the unit's files are to be brought up to date.
func (u *unit) mayChange() bool { return !u.Keep && !u.Failed }

// hasKustomization reports whether the unit can have a generated file. Otherwise its manifests are
// edited in place.
func (u *unit) hasKustomization() bool { return u.onDisk != nil }

// isStale reports whether the unit's generated file, or the kustomization's entry for it, has to change.
// withEdits is empty if the disk is up to date.
func (u *unit) isStale() bool {
	return u.mayChange() && u.hasKustomization() && len(u.withEdits) > 0
}

// fail reports an error, and ends the work on the unit. The error is reported for the unit's folder,
// unless it is a *files.Error, which names its own file.
func (u *unit) fail(reason report.Reason, err error) {
	path := u.Dir
	if inFile, ok := errors.AsType[*files.Error](err); ok {
		path = inFile.Path
		err = inFile.Err
	}
	u.Outcome.Results.Errorf(reason, report.InFile(path), "%v", err)
	u.Failed = true
}

// open reads the unit's files, and works out what they would be without any edit.
func (u *unit) open() {
	if u.Failed {
		return
	}
	if err := u.read(); err != nil {
		u.fail(report.InvalidResource, err)
		return
	}
	// No edit is enabled before plan, so this first refresh gives the files without edits.
	u.refresh()
	u.withoutEdits = u.withEdits
}

func (u *unit) read() error {
	for _, b := range u.builds {
		if err := b.uncompiled.Refusal(); err != nil {
			return err
		}
	}
	if files.IsKustomization(u.Dir) {
		var err error
		u.onDisk, err = readStored(u.Dir)
		if err == nil {
			u.onDisk.isShown = u.ShowsGenerated
		}
		return err
	}
	if u.Keep {
		return nil
	}
	return u.readLoose()
}

// refresh updates the unit's files in memory, so that they have exactly the enabled edits.
func (u *unit) refresh() {
	var err error
	if u.hasKustomization() {
		u.generated = u.onDisk.content(u.transformersOrWithhold())
		u.withEdits, err = u.onDisk.overlay(u.generated)
	} else {
		u.withEdits, err = u.applyLooseEdits()
	}
	if err != nil {
		u.fail(report.InvalidResource, err)
	}
}

const remedyByHand = "make the change in the manifest, or run berth as a function"

// transformersOrWithhold returns the transformers for the enabled edits, after withholding each edit
// that no transformer can make.
func (u *unit) transformersOrWithhold() []byte {
	if u.changes == nil {
		return nil
	}
	options := patch.Options{Policy: u.Policy, Stored: slices.Concat(sidesOf(u.onDisk.generated)...)}
	transformers, refusals := patch.Transformers(u.enabledChanges(), options)
	for _, refusal := range refusals {
		c := u.changes[refusal.Change]
		why := refusal.Reason
		if why == patch.ErrDisputed {
			why = problem.Errorf("it is right for %s, but %v", c.deployment, why).Fix("give each deployment an overlay of its own")
		} else if why.Remedy == "" {
			why = why.Fix(remedyByHand)
		}
		c.stateOf(refusal.Edit).withhold(why)
	}
	if refusals != nil && len(u.builds) > 1 {
		return u.transformersOrWithhold() // Another build may share one of those edits.
	}
	return transformers
}

// enabledChanges returns each of u.changes, at the same index, with only its enabled edits.
func (u *unit) enabledChanges() []patch.Change {
	changes := make([]patch.Change, len(u.changes))
	for i, c := range u.changes {
		changes[i] = c.enabledOnly()
	}
	return changes
}

// withIncludedFiles returns an overlay that has own, which is withEdits or withoutEdits, and the files
// of each included unit with that unit's enabled edits.
func (u *unit) withIncludedFiles(own kustomize.Overlay) kustomize.Overlay {
	overlay := kustomize.Overlay{}
	maps.Copy(overlay, own)
	for _, inner := range u.includes {
		if inner.mayChange() {
			maps.Copy(overlay, inner.withEdits)
		}
	}
	return overlay
}
