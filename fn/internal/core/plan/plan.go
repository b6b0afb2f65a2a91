package plan

import (
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// The annotations or labels with which a resource overrides the policy.
const (
	enabledMarker = "berth.fn/enabled"
	updateMarker  = "berth.fn/update"
)

// Plan holds the decisions about one resource, and about the resources that are embedded in it
// as text.
type Plan struct {
	// Images are all references that were found, placeholders aside.
	Images []*Image
	// Results are the errors and warnings so far. The caller adds its own.
	Results report.Results

	planner   *Package
	resource  *resource.Resource
	workloads []*workload
	selected  []*source
	unfit     []unfit
	bySite    map[*site.Image]*Image

	// prior are the edits that earlier runs made to the resource, under any policy.
	prior record.Set
	// others holds those of them that are not this policy's to undo, by field.
	others map[settingAt][]record.Edit
	// stored is nil until storedSet has been called.
	stored *record.Set
	// fresh are the edits of this run. One without a value writes nothing, but still removes
	// another policy's edit of the same field.
	fresh record.Set
	// carried are those of them that carryOver has made.
	carried record.Set
}

// workload is a site.Workload that the policy handles, with the sources that select it.
type workload struct {
	*site.Workload
	plan    *Plan
	sources []selection
	// isPatch says that it only patches another resource, and gets no defaults.
	isPatch bool
	// templates are the containers that others inherit from.
	templates map[*site.Container]bool
}

// Plan finds the sites of an authored resource, and decides on its images.
// prior are the edits that were undone to get it.
func (p *Package) Plan(r *resource.Resource, prior []record.Edit) *Plan {
	plan := &Plan{planner: p, resource: r, prior: record.Set{Edits: prior}}
	plan.indexOthers()
	enabled, excluded := plan.markedEnabled(r)
	if excluded {
		return plan
	}
	workloads, err := p.finder.Find(r)
	if err != nil {
		plan.Results.Errorf(report.InvalidResource, report.Place{Resource: r},
			"%v: split it, or have berth pass it over with %s: \"false\"", err, enabledMarker)
		return plan
	}
	for _, found := range workloads {
		on, off := enabled, false
		if found.Resource != r {
			on, off = plan.markedEnabled(found.Resource)
		}
		if off || p.policy.Spec.OptIn && !enabled && !on && r.Release == nil {
			continue
		}
		w := &workload{Workload: found, plan: plan, isPatch: r.Patch || p.patchFiles[r.File]}
		w.selectSources()
		if r.Encrypted || found.Resource.Encrypted {
			w.planEncrypted()
			continue
		}
		w.reportInvalidValues()
		w.planImages()
		w.reportUneditable()
		w.reportDiscovery()
		if w.Pods != nil || w.Containers != nil {
			plan.workloads = append(plan.workloads, w)
		}
	}
	return plan
}

func (p *Plan) markedEnabled(r *resource.Resource) (on, off bool) {
	for _, field := range []resource.Strings{r.Annotations, r.Labels} {
		value, ok := field.Lookup(enabledMarker)
		on, off = on || value == "true", off || value == "false"
		if ok && value != "true" && value != "false" && !imageref.IsEncrypted(value) {
			p.Results.Errorf(report.InvalidResource, report.Place{Resource: p.resource, Field: "metadata"},
				`%s is %q: write "true" or "false"`, enabledMarker, value)
		}
	}
	return on, off
}

// place locates a result. c may be nil.
func (w *workload) place(at *fieldpath.Path, c *site.Container) report.Place {
	place := report.Place{Resource: w.plan.resource, Embedded: w.Resource, Field: at.String()}
	if c != nil {
		place.Container, place.Part = c.Name, c.Pod.Part
	}
	return place
}
