package compile

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/patch"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// unit is a Unit on its way through Repository.
type unit struct {
	Unit
	path                string
	builds              []*build
	includes, includers []*unit
	// stored is nil for a Flux path without a kustomization.
	stored *stored

	// edits holds all that the policy wants. They belong to shared, or else to loose.
	edits  []*edit
	shared []plannedChange
	loose  []looseDocument

	// content is the generated file with the edits that are on, and overlay holds the
	// unit's files with them. bare holds the files with no edit. proven is the last
	// content that built as it should.
	content, proven []byte
	overlay, bare   kustomize.Overlay

	outcome Outcome
}

// edit is one of the policy's edits, which can be withheld.
type edit struct {
	unit *unit
	report.Place
	// name is the name that the resource has in its file.
	name string
	// value is equal for edits that tend to succeed or fail together, such as all
	// pins of one image.
	value string
	// on says that the edit is in the unit's files.
	on bool
	// withheld gives the cause and the remedy, once the edit is off for good.
	withheld string
	// harmsIgnored says that it is withheld for the sake of an ignored build.
	harmsIgnored bool
}

// plannedChange is a change with the state of each of its edits.
type plannedChange struct {
	patch.Change
	states []*edit
}

// current returns the change with the edits that are on.
func (c plannedChange) current() patch.Change {
	change := c.Change
	change.Edits = nil
	for i, e := range c.Edits {
		if c.states[i].on {
			change.Edits = append(change.Edits, e)
		}
	}
	return change
}

func (e *edit) withhold(why string) { e.on, e.withheld = false, why }

// isCompiled reports whether the unit's files may change.
func (u *unit) isCompiled() bool { return !u.Keep && !u.Failed }

// fail ends the work on a unit, if there is an error, and reports whether there is.
func (u *unit) fail(reason report.Reason, err error) bool {
	if err == nil {
		return false
	}
	path := u.Dir
	if e, ok := errors.AsType[*files.Error](err); ok {
		path, err = e.Path, e.Err
	}
	u.outcome.Results.Errorf(reason, report.InFile(path), "%v", err)
	u.Failed = true
	return true
}

// open reads the unit's files, and starts them off without any edit.
func (u *unit) open() {
	for _, b := range u.Builds {
		if !u.Failed {
			u.fail(report.InvalidResource, b.Refusal())
		}
	}
	var err error
	switch {
	case u.Failed:
		return
	case files.IsKustomization(u.Dir):
		u.stored, err = read(u.Dir)
	case !u.Keep:
		err = u.openLoose()
	}
	if !u.fail(report.InvalidResource, err) {
		u.refresh()
		u.bare = u.overlay
	}
}

func (u *unit) newEdit(r *resource.Resource, name, field, value string) *edit {
	e := &edit{unit: u, Place: report.Place{Resource: r, Field: field}, name: name, value: value}
	u.edits = append(u.edits, e)
	return e
}

// refresh brings the unit's files, in memory, into line with the edits that are on.
func (u *unit) refresh() {
	var err error
	if u.stored == nil {
		u.overlay, err = u.editLoose()
		u.fail(report.InvalidResource, err)
		return
	}
	changes := make([]patch.Change, len(u.shared))
	for i, c := range u.shared {
		changes[i] = c.current()
	}
	transformers, refusals := patch.Transformers(changes)
	for _, r := range refusals {
		c := u.shared[r.Change]
		c.states[slices.Index(c.Edits, r.Edit)].withhold(r.Reason + ": " + byHand)
	}
	if refusals != nil {
		u.refresh()
		return
	}
	u.content = u.stored.content(transformers)
	u.overlay, err = u.stored.overlay(u.content)
	u.fail(report.InvalidResource, err)
}

const byHand = "make the change in the manifest, or run berth as a function"

// surroundings returns the files of the units that this one includes, and its own.
func (u *unit) surroundings(own kustomize.Overlay) kustomize.Overlay {
	overlay := kustomize.Overlay{}
	maps.Copy(overlay, own)
	for _, inner := range u.includes {
		if inner.isCompiled() {
			maps.Copy(overlay, inner.overlay)
		}
	}
	return overlay
}

// isStale reports whether the unit's generated file or its entry has to change.
func (u *unit) isStale() bool {
	return u.isCompiled() && u.stored != nil && !u.stored.holds(u.content)
}

// checkWritable fails a unit that has to change, but must not.
func (u *unit) checkWritable(root string) {
	if !u.isStale() {
		return
	}
	i := slices.IndexFunc(u.includers, func(outer *unit) bool { return outer.Failed })
	switch {
	case i >= 0:
		u.fail(report.InvalidResource, fmt.Errorf("it cannot be compiled while %s fails, which includes it: mend that first", u.includers[i].Dir))
	case u.stored.isAuthors():
		u.fail(report.WriteFailed, &files.Error{Path: u.stored.generatedPath(), Err: errors.New("berth did not write this file, and needs its name: rename it")})
	default:
		u.fail(report.WriteFailed, u.stored.checkWritable(root))
	}
}

// conclude fills the outcome in.
func (u *unit) conclude() {
	var deployed [][]*resource.Resource
	for _, b := range u.builds {
		if u.Failed {
			return
		}
		resources, err := b.deployed()
		u.fail(report.InvalidResource, err)
		deployed = append(deployed, resources)
	}
	if u.Failed {
		return
	}
	u.outcome.Deployed = deployed
	for _, e := range u.edits {
		results := &u.outcome.Results
		if e.harmsIgnored {
			results = &u.outcome.ForIgnored
		}
		if e.withheld != "" {
			results.Warnf(report.Unsupported, e.Place, "%s is withheld, because %s", abbreviated(e.value), e.withheld)
		}
	}
	for _, b := range u.Builds {
		for _, name := range b.MergedImages {
			u.outcome.Results.Warnf(report.Conflict, report.InFile(u.Dir), "both the kustomization and %s set the image %q, which Flux merges only after version 2.8, "+
				"so an older one deploys another image than berth pins: set both its name and its tag in the Flux Kustomization", b.Deployment(), name)
		}
	}
	for _, b := range u.builds {
		u.outcome.Results = append(u.outcome.Results, b.undoneRenamings()...)
	}
	if u.stored == nil && !u.Keep {
		u.reportOverridden()
	}
}

// abbreviated names an edit by its value, unless that is a whole file or a removal.
func abbreviated(value string) string {
	if len(value) > 200 || value == "null" {
		return "the edit"
	}
	return value
}
