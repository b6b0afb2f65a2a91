package engine

import (
	"context"
	"time"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// run is the state that the stages hand on to each other.
type run struct {
	*Engine
	input   Input
	sources Sources

	objects []*object
	pkg     *plan.Package
	// secrets are the values that any of the releases has from a Secret.
	secrets *resource.Secrets
	// deadline is when the policy's timeout for the registries ends. Resolve sets it.
	deadline time.Time
	// suspectsRetagging is set by SuspectRetagging.
	suspectsRetagging bool

	// pins and copies lead to the plans. The last stage drops them, so that each plan can be
	// freed as soon as its resource is finished.
	pins   []*Pin
	copies copyFindings

	// out gathers the outcome. Until the end, its results are only those that concern no single
	// resource.
	out Outcome
}

// Planned is a run that knows which images need a digest.
type Planned struct{ run *run }

// Plan starts a run. It takes berth's earlier edits out of each resource, renders the charts, and
// decides what the policy means for each resource as its author wrote it.
func (e *Engine) Plan(ctx context.Context, input Input, sources Sources) *Planned {
	r := &run{Engine: e, input: input, sources: sources, objects: objectsOf(input.Items)}
	r.out.LockChanges = lock.NewChanges()
	if sources.Move != nil {
		r.out.Named = make([]bool, len(sources.Move.Only))
		r.out.Results = r.refuseToMove()
	}
	// Without plans, the later stages find nothing to do.
	if !r.out.Results.Failed() {
		r.plan(ctx)
	}
	return &Planned{run: r}
}

func (r *run) plan(ctx context.Context) {
	r.lockBuiltCharts()
	authored := undoAll(r.objects)
	r.input.addApplied(authored)
	authored = append(authored, r.renderReleases(ctx, authored)...)

	r.pkg = r.planner.Package(authored, r.input.CRDs)
	r.pkg.Outside = r.input.outside()
	r.pkg.Stored = r.storedVersions(authored)
	r.pkg.Forced = r.input.Forced
	r.pkg.RepeatsHooks = r.input.RepeatsHooks
	r.pkg.Guesses = r.input.Admission != nil
	r.pkg.Unsure = r.unsureResources()
	holdsValues := r.out.valuesOfReleases()
	inParallel(r.objects, func(i int, o *object) {
		switch {
		case o.isPassedThrough() || o.isOnlyRelease():
		case o.renderedBy == nil && holdsValues(authored[i]):
			o.plan = r.pkg.PlanValues(authored[i], o.record.Edits)
		default:
			o.plan = r.pkg.Plan(authored[i], o.record.Edits)
		}
		if o.renderedBy != nil {
			o.plan.RecallPins(o.renderedBy.request.Earlier)
		} else {
			o.results = append(o.results, plan.UnpinnedFunctions(authored[i])...)
		}
	})
	inParallel(r.out.releases, func(_ int, o *object) {
		o.leaveToHolder()
		// An Admission may pin what the release cannot.
		if !o.release.rendering.IsReadOnly && r.input.Admission == nil {
			r.withholdPins(o.release)
		}
	})
	r.tryAdvice()
	for _, o := range r.objects {
		o.dropRepeatedResults()
	}
	r.out.Secrets = r.secretsByName()
	r.out.usage = []plan.Usage{r.usage()}
}

// usage returns which of the policy's components and rules the plans have used.
func (r *run) usage() plan.Usage {
	usage := plan.NewUsage()
	for _, o := range r.objects {
		if o.plan != nil {
			usage.Add(o.plan)
		}
		if o.release.failed() {
			usage.AddAll(r.planner) // Any of them may be meant for the chart.
		}
	}
	return usage
}

// images yields the planned images of all resources, each with its plan.
func (r *run) images(yield func(*plan.Plan, *plan.Image) bool) {
	for _, o := range r.objects {
		if o.plan == nil {
			continue
		}
		for _, image := range o.plan.Images {
			if !yield(o.plan, image) {
				return
			}
		}
	}
}
