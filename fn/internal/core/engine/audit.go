package engine

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/plan"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Cause says why an image may be deployed without its pin.
type Cause struct {
	Reason report.Reason
	// Why ends the message, and has the remedy.
	Why string
	// Static says that no berth runs on deployment, to look an everyRun pin up.
	Static bool
}

const staticEveryRun = "its update is everyRun, which a generated file cannot do: use update: manual, or run berth as a function"

// Audit revises an outcome for the resources as they are deployed, where another
// tool has the last word. For example, an overlay's images field can put a new tag
// in place of a pin. The outcome must have its inventory.
//
// The images and counts become those of the deployed resources. Each image that
// has lost its digest, or a signature check, gets a result.
func (e *Engine) Audit(out Outcome, deployed []*resource.Resource, cause Cause) (Outcome, report.Results) {
	written, digests := map[string]Image{}, map[string]bool{}
	for _, image := range out.Images {
		written[image.Image], digests[imageref.Split(image.Image).Digest] = image, true
	}
	delete(digests, "")

	var results report.Results
	out.Images, out.Counts.Pinned, out.Counts.Unpinned = nil, 0, 0
	r := &run{Engine: e, Job: Job{CRDs: out.crds}, objects: objectsOf(deployed)}
	r.planAsDeployed()
	for _, o := range r.objects {
		for i, image := range r.inventory(o) {
			planned := o.plan.Images[i]
			before, known := written[image.Image]
			image.Source, image.Mirror = before.Source, before.Mirror
			out.Images = append(out.Images, image)
			why := cause.Why
			if cause.Static && planned.Update == config.EveryRun {
				known, why = false, staticEveryRun
			}
			switch {
			case known:
			case slices.Contains(out.copies, planned.Site.Text):
				results.Errorf(report.OutOfDate, image.Place, "%q is deployed with the digest of another tag: remove the digest from the manifest", image.Image)
			case planned.Verify != nil && !digests[planned.Authored.Digest]:
				results.Errorf(report.Unverified, image.Place, "%q must be signed (spec.verify[%d]), but is deployed without that check: %s", image.Image, planned.Verify[0], why)
			case lacksPin(planned):
				results.Warnf(cause.Reason, image.Place, "%q is deployed without a digest: %s", image.Image, why)
				results[len(results)-1].Incomplete = true
			}
		}
		counts := r.count(o.plan.Images)
		out.Counts = out.Counts.Plus(Counts{Pinned: counts.Pinned, Unpinned: counts.Unpinned})
	}
	results = append(results, out.auditCharts(deployed, cause)...)
	out.Counts.Unlocked = min(out.Counts.Unlocked, out.Counts.Pinned)
	return out, e.Judge(results)
}

// planAsDeployed plans the resources as they stand, with berth's edits in them, and
// leaves every image as it is.
func (r *run) planAsDeployed() {
	var items []*resource.Resource
	for _, o := range r.objects {
		items = append(items, o.current)
	}
	r.pkg = r.planner.Package(items, r.CRDs)
	r.objects = slices.DeleteFunc(r.objects, func(o *object) bool { return !o.current.IsKRM() || o.current.IsLocal() || r.renders(o.current) })
	inParallel(r.objects, func(_ int, o *object) { o.plan = r.pkg.Plan(o.current, nil) })
	for _, image := range r.images {
		image.Failed = true
	}
}

// lacksPin reports whether an image ends up without the digest that its rule asks for.
func lacksPin(image *plan.Image) bool { return image.Rule.Pins() && image.Written().Digest == "" }
