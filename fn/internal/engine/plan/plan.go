package plan

import (
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// updateMarker is the annotation or label with which a resource overrides the policy's update.
const updateMarker = "berth.fn/update"

// disablingMarker is what a remedy tells the user to write in order to exclude a resource.
const disablingMarker = resource.EnabledMarker + `: "false"`

// Plan holds the decisions about one resource, and about the resources that are embedded in it
// as text.
type Plan struct {
	// Images are all valid references that were found, placeholders aside.
	Images []*Image
	// PassedOver are the other images and places, as far as they have no result.
	PassedOver []PassedOver
	// Guesses are images that an operator may make of the resource. They get no edit.
	Guesses []*Image
	// IsMarkedOff says that a marker excludes the whole resource.
	IsMarkedOff bool
	// Results are the errors and warnings so far. The caller adds its own.
	Results report.Results

	pkg       *Package
	resource  *resource.Resource
	workloads []*workload
	// usedComponents are the components that have found something to act on in the resource.
	usedComponents []*section
	// unsupported lists the components whose selectors match, but which have found nothing.
	unsupported []unsupportedMatch
	// advised are the images whose warnings advise an entry for the policy.
	advised []advisedImage
	// bySite indexes Images. It is nil until a resource with many of them needs it.
	bySite map[*site.Image]*Image

	// recorded are the edits that earlier runs made to the resource, under any policy.
	recorded record.Set
	// ofOtherPolicies indexes the recorded edits that this policy does not own.
	ofOtherPolicies map[settingAt][]record.Edit
	// stored is the cache of storedSet.
	stored *record.Set
	// planned are the edits of this run, while Edits gathers them. An edit without a value writes
	// nothing, but still removes another policy's edit of the same field.
	planned record.Set
	// carried are the edits that carryOver has planned.
	carried record.Set
}

// workload is a resource with images or pods, together with the sections of the policy that apply
// to it. It is the planned resource itself, or one that is embedded in it as text.
type workload struct {
	*site.Workload
	plan     *Plan
	sections []selection
	// isPatch says that the resource only patches another. It then gets no pod settings, and no
	// pull policy where it states none.
	isPatch bool
	// templates are the containers that other containers inherit from, such as Tekton's stepTemplate.
	templates map[*site.Container]bool
}

// Resource returns the planned one, as its author wrote it and with what its deployers make of its metadata.
func (p *Plan) Resource() *resource.Resource { return p.resource }

// emptyPlan returns a plan without images or pods. It keeps the edits of other policies.
func (p *Package) emptyPlan(r *resource.Resource, recorded []record.Edit) *Plan {
	plan := &Plan{pkg: p, resource: r, recorded: record.Set{Edits: recorded}}
	plan.indexOtherPolicies()
	return plan
}

// Plan finds the images and pods of a resource as its author wrote it, and decides on its images.
// recorded are the edits that record.Undo took out of the resource.
func (p *Package) Plan(r *resource.Resource, recorded []record.Edit) *Plan {
	plan := p.emptyPlan(r, recorded)
	enabled, excluded := plan.checkEnabledMarker(r)
	plan.IsMarkedOff = excluded
	workloads, err := p.finder.Find(r)
	if err != nil && excluded {
		plan.PassedOver = []PassedOver{{Place: report.Place{Resource: r}, Reason: report.Skipped, Rule: disablingMarker}}
		return plan
	}
	if err != nil {
		plan.Results.Errorf(report.InvalidResource, report.Place{Resource: r}, "%v", err).
			Fix("split it, or have berth pass it over with " + disablingMarker)
		return plan
	}
	// berth renders a chart only if its release has opted in, so the chart's resources need no marker.
	isFromChart := r.Release != nil
	optedIn := !p.policy.Spec.OptIn || enabled || isFromChart
	for _, found := range workloads {
		// A resource that is embedded in r can have a marker of its own.
		var embeddedEnabled, embeddedExcluded bool
		if found.Resource != r && !excluded {
			embeddedEnabled, embeddedExcluded = plan.checkEnabledMarker(found.Resource)
		}
		switch {
		case excluded || embeddedExcluded:
			plan.passOverWorkload(found, disablingMarker)
		case !optedIn && !embeddedEnabled:
			plan.passOverWorkload(found, notOptedIn)
		default:
			plan.planWorkload(found)
		}
	}
	return plan
}

// planWorkload plans a workload's images, and reports what berth cannot edit in it. Its pull
// policies and pod settings wait for Edits, since a pull policy can depend on the resolved image.
func (p *Plan) planWorkload(found *site.Workload) {
	w := &workload{Workload: found, plan: p, isPatch: p.pkg.isPatch(p.resource)}
	w.selectSections()
	if p.resource.Encrypted || found.Resource.Encrypted {
		w.planEncrypted()
		return
	}
	w.reportInvalidValues()
	w.planImages()
	w.reportUneditable()
	w.reportDiscovery()
	if w.Pods != nil || w.Containers != nil {
		p.workloads = append(p.workloads, w)
	}
}

// checkEnabledMarker reads berth.fn/enabled, and reports an error for an invalid value. Both
// results are true if the annotation and the label disagree.
func (p *Plan) checkEnabledMarker(r *resource.Resource) (enabled, excluded bool) {
	for _, field := range []resource.Strings{r.Annotations, r.Labels} {
		value, ok := field.Lookup(resource.EnabledMarker)
		switch {
		case value == "true":
			enabled = true
		case value == "false":
			excluded = true
		case ok && !imageref.IsEncrypted(value):
			p.Results.Errorf(report.InvalidResource, report.Place{Resource: p.resource, Field: "metadata"}, resource.EnabledMarker+" is %q", value).
				Fix(`write "true" or "false"`)
		}
	}
	return enabled, excluded
}

// isEmbedded reports whether the workload is a resource that stands as text in the planned one.
func (w *workload) isEmbedded() bool { return w.Resource != w.plan.resource }

// place locates a result. c may be nil.
func (w *workload) place(at *fieldpath.Path, c *site.Container) report.Place {
	place := report.Place{Resource: w.plan.resource, Embedded: w.Resource, Field: at.String()}
	if c != nil {
		place.Container, place.Part = c.Name, c.Pod.Part
	}
	return place
}
