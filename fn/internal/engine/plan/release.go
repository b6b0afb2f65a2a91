package plan

// A deployer renders a release's chart in the cluster, so berth cannot edit the chart's resources.
// It plans them like any others, and the caller packs their edits into one edit of the release, such
// as a post-renderer. This file plans that one edit.

import (
	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Release is the plan for a resource that stands for a chart, such as a HelmRelease. It has no
// images or pods, since berth never edits a chart's values. Each policy makes at most one edit to it.
type Release struct {
	*Plan
	// setting is the Setting of that edit, such as config.PostRenderers.
	setting config.Setting
}

// PlanRelease returns the plan for a release that has these recorded edits. It returns nil if the
// release is excluded, has not opted in, or is only a patch for another release.
func (p *Package) PlanRelease(r *resource.Resource, recorded []record.Edit, setting config.Setting) *Release {
	plan := &Plan{pkg: p, resource: r, recorded: record.Set{Edits: recorded}}
	enabled, excluded := plan.checkEnabledMarker(r)
	optedIn := enabled || !p.policy.Spec.OptIn
	if excluded || !optedIn || p.isPatch(r) {
		return nil
	}
	return &Release{Plan: plan, setting: setting}
}

// Earlier returns this policy's recorded edit as own, and the edits of other policies that come
// before it. If this policy has none, own has no value, and all recorded edits count as before.
func (r *Release) Earlier() (before []record.Edit, own record.Edit) {
	for _, e := range r.recorded.Edits {
		if e.Setting != r.setting {
			continue
		}
		if r.owns(e) {
			return before, e
		}
		before = append(before, e)
	}
	return before, record.Edit{}
}

// Edits returns all edits that the release has after this run. planned takes the position of this
// policy's recorded edit, or else goes last. If planned has no value, the recorded edit is dropped.
func (r *Release) Edits(planned record.Edit) []record.Edit {
	planned.Owner = r.owner()
	planned.Setting = r.setting
	isPending := planned.HasValue()
	var edits []record.Edit
	for _, e := range r.recorded.Edits {
		switch {
		case !r.owns(e) && e.HasValue():
			edits = append(edits, e)
		case r.owns(e) && e.Setting == r.setting && isPending:
			edits = append(edits, planned)
			isPending = false
		}
	}
	if isPending {
		edits = append(edits, planned)
	}
	return edits
}

// RecallPins is for the plan of a chart's resource, which has no record of its own. It sets Earlier,
// Stale and Movable in the plan's images from the release's recorded edit, which lists their pins.
func (p *Plan) RecallPins(earlier record.Edit) {
	for _, image := range p.Images {
		if earlier.HasValue() {
			image.Movable = true
		}
		for _, pin := range earlier.Pins {
			if pin.Pin != image.Pin || pin.Adopted != image.Adopted {
				continue
			}
			if pin.IsIntact() {
				image.Earlier = pin.Digest
			} else {
				image.Stale = pin.Digest // A search and replace has changed the image, and left the digest.
			}
		}
	}
}
