package generated

// If prod lists ../staging, prod is an includer of staging, and the edits of staging reach prod too.
// An edit that is right for staging may be wrong there. For example, prod may copy an image's tag
// into a label, which the pin then changes. The generated file of prod can override most edits of
// staging. This file withholds the edits that it cannot override.

import (
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/parallel"
	"berth.fn/berth/fn/internal/problem"
)

// protectIncluders withholds the edits of some units that do harm in a unit which includes them.
func protectIncluders(level []*unit) {
	outers, reaching := includersOf(level)
	// Most includers are unharmed, and the builds that show it can run side by side. findHarm
	// remembers its answer, so the loop below does not repeat those builds.
	parallel.Each(outers, func(outer *unit) {
		for _, b := range outer.builds {
			b.findHarm()
		}
	})
	for _, outer := range outers {
		outer.protectFrom(enabledAmong(reaching[outer]))
	}
}

// includersOf returns the units that the edits of a level reach, and the edits that reach each of them.
func includersOf(level []*unit) (outers []*unit, reaching map[*unit][]*edit) {
	reaching = map[*unit][]*edit{}
	for _, u := range level {
		if !u.mayChange() || len(u.edits) == 0 {
			continue
		}
		includers := u.includers
		if !u.hasKustomization() {
			// The deployer includes the unit's manifests in a kustomization of its own.
			includers = append([]*unit{u}, includers...)
		}
		for _, outer := range includers {
			if outer.Failed {
				continue
			}
			if reaching[outer] == nil {
				outers = append(outers, outer)
			}
			reaching[outer] = append(reaching[outer], u.edits...)
		}
	}
	return outers, reaching
}

// protectFrom withholds each of the edits that keeps the unit from giving its expected result.
func (u *unit) protectFrom(edits []*edit) {
	for _, b := range u.builds {
		if u.Failed {
			return
		}
		if err := withholdFailing(edits, b.whyHarmful(), b.findHarm); err != nil {
			// The unit fails even without the edits, so they are not at fault.
			u.fail(report.InvalidResource, err)
			enable(edits)
			return
		}
		if !u.hasKustomization() {
			b.withholdOverridden(edits)
		}
	}
}

func (b *build) whyHarmful() *problem.Error {
	if !b.unit.hasKustomization() {
		return b.whyOverridden()
	}
	return problem.Errorf("it would change the result of %s, which includes this folder", b.unit.Dir).
		Fix("let both deploy an overlay of a common base")
}

// findHarm returns where the build would differ from its expected result, given the enabled edits of
// the included units. It may run kustomize, but only once for each view.
func (b *build) findHarm() trialResult {
	v := b.currentView()
	if v.harm == nil {
		found, err := b.compareWithExpected(v)
		v.harm = &trialResult{differences: found, err: err}
	}
	return *v.harm
}

func (b *build) compareWithExpected(v *view) ([]difference, error) {
	if b.expected == nil {
		expected, err := b.uncompiled.Output(b.edited)
		if err != nil {
			return nil, err
		}
		b.expected = expected
	}
	if v.err != nil {
		return nil, v.err
	}
	got, err := v.input.Output(v.want)
	if err != nil {
		return nil, err
	}
	return differences(got, b.expected), nil
}
