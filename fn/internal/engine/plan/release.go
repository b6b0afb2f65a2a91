package plan

// A deployer renders a release's chart in the cluster, so berth cannot edit the chart's resources.
// It plans them like any others, and the caller packs their edits into edits of the release, such
// as post-renderers. This file plans those.

import (
	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Release is the plan for a resource that stands for a chart, such as a HelmRelease. It has no
// images or pods, since berth never edits a chart's values.
type Release struct {
	*Plan
	// setting is the Setting of the release's edits, such as config.PostRenderers.
	setting config.Setting
}

// PlanRelease returns the plan for a release that has these recorded edits. It returns nil if the
// release is excluded, has not opted in, or is only a patch for another release.
func (p *Package) PlanRelease(r *resource.Resource, recorded []record.Edit, setting config.Setting) *Release {
	plan := &Plan{pkg: p, resource: r, recorded: record.Set{Edits: recorded}}
	if plan.leftOutBy() != "" || p.isPatch(r) {
		return nil
	}
	return &Release{Plan: plan, setting: setting}
}

// LeavesOut names the marker or the rule by which the policy does not work on a resource, or returns "".
func (p *Package) LeavesOut(r *resource.Resource) string {
	return (&Plan{pkg: p, resource: r}).leftOutBy()
}

func (p *Plan) leftOutBy() string {
	enabled, excluded := p.checkEnabledMarker(p.resource)
	switch {
	case excluded:
		return disablingMarker
	case !enabled && p.pkg.policy.Spec.OptIn:
		return notOptedIn
	}
	return ""
}

// CustomKinds returns the kinds that the CRDs of the run define, such as example.com/v1/Widget.
func (p *Package) CustomKinds() []string { return p.crds.Kinds() }

// Sites returns one text for each pod, container and image of a resource. Two renderings of a chart
// that have the same texts need the same edits.
func (p *Package) Sites(r *resource.Resource) []string {
	workloads, _ := p.finder.Find(r) // Plan reports a resource that is too large.
	var sites []string
	for _, w := range workloads {
		name := w.Resource.Kind + "/" + w.Resource.Name
		for _, pod := range w.Pods {
			sites = append(sites, name+" pod "+pod.Part)
		}
		for _, container := range w.Containers {
			sites = append(sites, name+" container "+container.Name)
		}
		for _, image := range w.Images {
			sites = append(sites, name+" image "+image.Text)
		}
	}
	return sites
}

// PlanValues is Plan for a resource that a rendered release takes values from. It plans no edit. The
// release's own edits cover the images, and a digest in the values would outlast the next bump.
func (p *Package) PlanValues(r *resource.Resource, recorded []record.Edit) *Plan {
	return p.emptyPlan(r, recorded)
}

// Earlier returns this policy's recorded edits as own, and the edits of other policies that come
// before them. If this policy has none, all recorded edits count as before.
func (r *Release) Earlier() (before, own []record.Edit) {
	for _, e := range r.recorded.Edits {
		switch {
		case e.Setting != r.setting:
		case r.owns(e):
			own = append(own, e)
		case own == nil:
			before = append(before, e)
		}
	}
	return before, own
}

// Edits returns all edits that the release has after this run. The planned ones take the position of
// this policy's recorded edits, or else go last.
func (r *Release) Edits(planned []record.Edit) []record.Edit {
	var pending, edits []record.Edit
	for _, e := range planned {
		e.Owner = r.owner()
		e.Setting = r.setting
		pending = append(pending, e)
	}
	for _, e := range r.recorded.Edits {
		switch {
		case !r.owns(e) && e.HasValue():
			edits = append(edits, e)
		case r.owns(e) && e.Setting == r.setting:
			edits = append(edits, pending...)
			pending = nil
		}
	}
	return append(edits, pending...)
}

// RecallPins is for the plan of a chart's resource, which has no record of its own. It sets Earlier,
// Stale and Movable in the plan's images from the release's recorded edits, which list their pins.
func (p *Plan) RecallPins(earlier []record.Edit) {
	var pins []record.ChartPin
	for _, e := range earlier {
		pins = append(pins, e.Pins...)
	}
	for _, image := range p.Images {
		if earlier != nil {
			image.Movable = true
		}
		for _, pin := range pins {
			if !pin.IsFor(image.Pin, image.Adopted) {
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
