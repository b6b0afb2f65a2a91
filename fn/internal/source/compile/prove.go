package compile

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/kustomize"
)

// prove builds the unit with its generated file, and withholds the edits that do not
// come out as they should.
func (u *unit) prove() {
	if !u.isCompiled() || u.content == nil || bytes.Equal(u.content, u.proven) || u.proofHolds() {
		return
	}
	err := search(u.edits, "kustomize's built-in transformers cannot make this change here: "+byHand, func() ([]difference, error) {
		return u.buildWith(u.surroundings(u.overlay))
	})
	u.fail(report.InvalidResource, err)
	u.proven = u.content
}

// buildWith builds the unit with some files in place of those on disk, and returns where the
// result lacks the edits that are on.
func (u *unit) buildWith(overlay kustomize.Overlay) (found []difference, err error) {
	for _, b := range u.builds {
		want, err := b.look().input.Output(b.edited())
		if err != nil {
			return nil, err
		}
		got, err := b.given.Rebuild(overlay)
		if err != nil {
			return nil, err
		}
		found = append(found, differences(got.File.Resources, want)...)
	}
	return found, nil
}

// proofHolds reports whether the build that proved the file on disk is still good for it. That is
// so if the same file follows from all that its transformers meet today.
func (u *unit) proofHolds() bool {
	if u.isStale() || slices.ContainsFunc(u.includes, (*unit).isStale) {
		return false
	}
	return !slices.ContainsFunc(u.builds, func(b *build) bool { return !b.look().input.ShowsInputOf(u.content) })
}

// protectIncluders withholds the edits of some units that do harm in a unit which
// includes them, and reports whether there were any.
func protectIncluders(level []*unit) bool {
	var outers []*unit
	edits := map[*unit][]*edit{}
	for _, u := range level {
		includers := u.includers
		if u.loose != nil {
			includers = append([]*unit{u}, includers...) // Flux includes the loose files in a kustomization of its own.
		}
		for _, outer := range includers {
			if !u.isCompiled() || outer.Failed || len(u.edits) == 0 {
				continue
			}
			if edits[outer] == nil {
				outers = append(outers, outer)
			}
			edits[outer] = append(edits[outer], u.edits...)
		}
	}
	// Most includers are unharmed, and the builds that show it can run side by side.
	each(outers, func(outer *unit) {
		for _, b := range outer.builds {
			b.look()
		}
	})
	withheld := false
	for _, outer := range outers {
		on := slices.DeleteFunc(edits[outer], func(e *edit) bool { return !e.on })
		for _, b := range outer.builds {
			if outer.Failed || outer.fail(report.InvalidResource, b.protect(on)) {
				turn(on, true) // The search has ended early.
			} else if outer.stored == nil {
				b.withholdOverridden(on)
			}
		}
		withheld = withheld || slices.ContainsFunc(on, func(e *edit) bool { return !e.on })
	}
	return withheld
}

// protect withholds the edits after which the build cannot give its right result. An image
// that is renamed after it was pinned, for example, keeps a digest that is not its own,
// unless a generated file overrides that.
func (b *build) protect(edits []*edit) error {
	why := fmt.Sprintf("it would change the result of %s, which includes this folder: let both deploy an overlay of a common base", b.unit.Dir)
	if b.unit.stored == nil {
		why = b.overriddenByFlux()
	}
	return search(edits, why, b.spoiled)
}

// spoiled returns where the policy's result for the present view is not the right one.
func (b *build) spoiled() (found []difference, err error) {
	if b.result == nil {
		if b.result, err = b.given.Output(b.given.File.Nodes()); err != nil {
			return nil, err
		}
	}
	v := b.look()
	if v.err != nil {
		return nil, v.err
	}
	got, err := v.input.Output(v.want)
	if err != nil {
		return nil, err
	}
	return differences(got, b.result), nil
}

func (b *build) overriddenByFlux() string {
	return fmt.Sprintf("%s changes this afterwards: add a kustomization.yaml to %s, so that berth's edits run last", b.given.Deployment(), b.unit.Dir)
}

// missing returns what the policy wants and the build lacks, for a Flux path without
// a kustomization. Nothing can add it there.
func (b *build) missing() (found []difference) {
	if v := b.look(); v.err == nil {
		for _, c := range v.input.Changes(v.want) {
			for _, e := range c.Edits {
				found = append(found, difference{c.Resource, e.At.String(), e.Value.JSON()})
			}
		}
	}
	return found
}

// withholdOverridden withholds the edits that have no effect once Flux has applied
// its images and patches, unless another deployment needs them.
func (b *build) withholdOverridden(edits []*edit) {
	missing := index(b.missing())
	overridden := slices.DeleteFunc(slices.Clone(edits), func(e *edit) bool {
		return !e.on || !missing.concerns(e) || e.unit != b.unit && !e.unit.isOnlyPartOf(b.unit)
	})
	for _, e := range overridden {
		e.withhold(b.overriddenByFlux())
	}
	turn(overridden, false)
}

// isOnlyPartOf reports whether a unit is deployed only by Flux finding it below a path.
func (u *unit) isOnlyPartOf(outer *unit) bool {
	for dir := filepath.Dir(u.path); dir != outer.path; dir = filepath.Dir(dir) {
		if files.IsKustomization(dir) || !files.IsWithin(dir, outer.path) {
			return false
		}
	}
	return len(u.includers) == 1 && !slices.ContainsFunc(u.Builds, func(r *kustomize.Result) bool { return r.Deployment() != nil })
}

// reportOverridden reports what is missing, unless a withheld edit explains it.
func (u *unit) reportOverridden() {
	var withheld []*edit
	for _, inner := range append([]*unit{u}, u.includes...) {
		withheld = append(withheld, slices.DeleteFunc(slices.Clone(inner.edits), func(e *edit) bool { return e.withheld == "" })...)
	}
	for _, b := range u.builds {
		for _, d := range b.missing() {
			if !slices.ContainsFunc(withheld, index([]difference{d}).concerns) {
				u.outcome.Results.Warnf(report.Unsupported, report.Place{Resource: d.resource, Field: d.field},
					"%s is withheld, because %s", abbreviated(d.value), b.overriddenByFlux())
			}
		}
	}
}

// fields holds the fields that differ, by the kind and each name of their resource.
type fields map[[2]string][]string

func index(found []difference) fields {
	byName := fields{}
	for _, d := range found {
		for _, name := range d.resource.Names() {
			key := [2]string{d.resource.Kind, name}
			byName[key] = append(byName[key], d.field)
		}
	}
	return byName
}

// concerns reports whether an edit is to one of the fields, or above or below one.
func (f fields) concerns(e *edit) bool {
	within := func(inner, outer string) bool {
		rest, ok := strings.CutPrefix(inner, outer)
		return ok && (outer == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
	}
	return slices.ContainsFunc(f[[2]string{e.Resource.Kind, e.name}], func(field string) bool { return within(field, e.Field) || within(e.Field, field) })
}
