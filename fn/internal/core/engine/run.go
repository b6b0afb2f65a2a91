package engine

import (
	"context"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/crd"
	"berth.fn/berth/fn/internal/core/plan"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// run is the state of one job.
type run struct {
	*Engine
	Job
	objects []*object
	pkg     *plan.Package
	// out gathers the outcome. Until the end, its results are only those that
	// concern no single resource.
	out Outcome
}

// Run does a job. It does not ask whether each component matched something,
// since the items may be only some of what the policy is for: see Conclude.
func (e *Engine) Run(ctx context.Context, job Job) Outcome {
	r := &run{Engine: e, Job: job, objects: objectsOf(job.Items), out: Outcome{LockChanges: lock.NewChanges()}}
	r.out.Named = make([]bool, len(job.Only))
	if r.canUpdate() {
		r.plan(ctx)
		r.consultRegistries(ctx)
		if ctx.Err() != nil {
			// Otherwise onError: warn would make a success of this.
			r.out.Results.Errorf(report.Unreachable, report.Place{}, "the run was interrupted: run it again")
		}
		inParallel(r.objects, func(_ int, o *object) { r.finish(o) })
	}
	out := r.out.with(job.Items, r.objects)
	out.crds = crd.NewSet(func() []*resource.Resource { return job.Items }, job.CRDs)
	for _, result := range out.Results {
		if e.policy.Spec.Ignores(result) {
			out.Ignored = append(out.Ignored, result)
		}
	}
	out.Results = e.Judge(out.Results)
	return out
}

// plan takes berth's earlier edits out of each resource, and then decides what
// the policy means for the resource as its author wrote it.
func (r *run) plan(ctx context.Context) {
	authored := undoAll(r.objects)
	for i, o := range r.objects {
		r.deliverCopies(o, authored[i])
	}
	authored = append(authored, r.renderCharts(ctx, authored)...)

	r.pkg = r.planner.Package(authored, r.CRDs)
	r.pkg.Outside = r.outside()
	r.pkg.Stored, r.pkg.Forced = r.storedVersions(authored), r.Forced
	inParallel(r.objects, func(i int, o *object) {
		if o.record.Authored != nil && o.release == nil {
			o.plan = r.pkg.Plan(authored[i], o.record.Edits)
		}
		o.results = append(o.results, plan.Functions(authored[i])...)
		if o.renderedBy != nil {
			o.plan.Recall(o.renderedBy.earlier)
		}
	})

	inParallel(r.out.releases, func(_ int, o *object) { o.release.withholdPins() })

	usage := plan.NewUsage()
	for _, o := range r.objects {
		if o.plan != nil {
			usage.Note(o.plan)
		} else if o.release.failed() {
			usage.NoteAll(r.planner)
		}
	}
	r.out.usage = []plan.Usage{usage}
}

// consultRegistries does all that may need the network, within the policy's timeout.
func (r *run) consultRegistries(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, r.Cluster.shorten(r.policy.Spec.Timeout.Duration))
	defer cancel()
	pins := r.resolve(ctx)
	unchecked := r.verify(ctx)
	r.notePins(pins, unchecked)
	if r.Remote {
		r.checkRemote(ctx)
	}
}

// finish edits a resource and keeps what there is to say of it. It lets go of the
// plan, which takes more memory than the resource does.
func (r *run) finish(o *object) {
	if o.release != nil {
		r.finishRelease(o)
	}
	if o.renderedBy != nil || o.plan == nil {
		return
	}
	r.edit(o)
	if r.Complete {
		markIncomplete(o)
	}
	o.counts = r.count(o.plan.Images)
	if r.Inventory {
		o.inventory = r.inventory(o)
	}
	o.plan, o.record = nil, record.Record{}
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
