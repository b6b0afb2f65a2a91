package workspace

// This file reads the pins that the units have on disk. They show which entries of a lock somebody has
// retagged, and which tag a new one replaces.

import (
	"slices"

	sdk "github.com/kptdev/krm-functions-sdk/go/fn"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/lockfile"
	"berth.fn/berth/fn/internal/deliver/generated"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/parallel"
	"berth.fn/berth/fn/internal/render/files"
)

// DropRetaggedEntries takes the entries whose tag somebody has changed out of the locks, so that no
// run deploys their digests under the new tags. It reports each. Call it after OpenLocks.
func (w *Workspace) DropRetaggedEntries(severity sdk.Severity) {
	stored := w.storedPins()
	for _, store := range w.locks {
		if store.Lock() == nil {
			continue
		}
		for _, entry := range store.DropRetagged(stored[store]) {
			oldTag := "the tag " + entry.OldTag
			if entry.OldTag == imageref.OtherTag {
				oldTag = "another tag"
			}
			w.results.Addf(severity, report.RetaggedEntry, report.Place{Resource: store.Lock().Resource, Field: "spec.images"},
				"the entry %s is not used, since its digest is that of %s, whose own entry is gone", entry.Key, oldTag).
				Fix("`berth compile` or `berth lock` looks it up again; if a bot has changed the tag, have it pass over the lock")
		}
	}
}

// storedPins returns the pins that the units have from each lock.
func (w *Workspace) storedPins() map[*lockfile.Store][]imageref.Ref {
	lockOf := map[string]string{} // by the resolved path of a unit's folder
	for _, u := range w.units {
		if u.found.Compiled && u.policy != nil {
			lockOf[files.Resolve(u.found.Dir)] = files.Resolve(u.policy.lockPath)
		}
	}
	type source struct {
		store *lockfile.Store
		dir   string
	}
	known := map[*lockfile.Store]record.Known{}
	isRead := map[source]bool{}
	stored := map[*lockfile.Store][]imageref.Ref{}
	for _, u := range w.active() {
		// Where kustomize runs berth, no file says what is deployed at present.
		if !HasLockedImages(u) || u.runsBerth() {
			continue
		}
		store := u.policy.lock
		if known[store] == nil {
			known[store] = record.KnownFrom(store.Lock().Pins())
		}
		pins := append(stored[store], u.recordedPins(known[store])...)
		if u.isAdmission {
			pins = append(pins, u.policy.admission.Pins()...)
		}
		for _, dir := range u.compiledDirs() {
			if isRead[source{store, dir}] {
				continue
			}
			isRead[source{store, dir}] = true
			inFile := generated.Pins(dir, &u.engine.Policy().Spec)
			// An included unit may have a lock of its own. A bot would have retagged that one too.
			hasOtherLock := lockOf[dir] != "" && lockOf[dir] != store.Path
			if !hasOtherLock || isRetagged(lockOf[dir], inFile) {
				pins = append(pins, inFile...)
			}
		}
		stored[store] = pins
	}
	return stored
}

// isRetagged reports whether some pins show that the lock in a file has a retagged entry.
func isRetagged(lockPath string, pins []imageref.Ref) bool {
	store := lockfile.Open(lockPath)
	return !store.Failed() && store.DropRetagged(pins) != nil
}

// ownPins returns the pins in a unit's records and in its own generated file.
func (u *Unit) ownPins(known record.Known) []imageref.Ref {
	pins := u.recordedPins(known)
	if u.found.Compiled {
		pins = append(pins, generated.Pins(u.found.Dir, &u.engine.Policy().Spec)...)
	}
	return pins
}

// recordedPins returns the pins in the records of a unit's resources, as far as their digests are known.
func (u *Unit) recordedPins(known record.Known) []imageref.Ref {
	items := u.items()
	recorded := make([][]imageref.Ref, len(items))
	parallel.Times(len(items), func(i int) { recorded[i] = record.LockedPins(items[i].Node, u.engine.Policy().Name(), known) })
	return slices.Concat(recorded...)
}
