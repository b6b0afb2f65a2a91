package engine

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Deployed is what reaches a cluster, where another tool has the last word.
type Deployed struct {
	Resources []*resource.Resource
	// By is what gives them the policy's digests. Unless it is the function, nothing looks an everyRun pin up.
	By PinnedBy
	// Withheld are the warnings about edits that a delivery has left out.
	Withheld report.Results
	// Cause is that of the result for a lost pin which none of those explains. If it is nil, there are no results.
	Cause *Cause
}

// Cause says why an image may be deployed without its pin.
type Cause struct {
	Tags report.Cause
	// Why ends the cause of each result. Remedy may be empty.
	Why, Remedy string
}

func (c *Cause) problem() *problem.Error {
	return problem.Errorf("%s", problem.Words(c.Why)).Fix("%s", problem.Words(c.Remedy))
}

var (
	errStaticEveryRun = problem.Errorf("its update is everyRun, which a generated file cannot do").
				Fix("use update: manual, or run berth as a function")
	errFilledInLater = problem.Errorf("berth gets a placeholder, which kustomize fills in after berth has run").
				Fix("set the image with images or replacements instead of vars, in the kustomization that lists berth or in a base")
)

// Audit revises an outcome for the resources as they are deployed. For example, an overlay's images
// field can put a new tag in place of a pin.
//
// The images become those of the deployed resources. Each that has lost its digest, or a signature
// check, gets a result.
func (e *Engine) Audit(out Outcome, deployed Deployed) (Outcome, report.Results) {
	a := newAudit(e, out, deployed)
	r := &run{Engine: e, input: Input{CRDs: out.crds, Releases: out.releaseKinds}}
	r.planAsDeployed(slices.DeleteFunc(slices.Clone(deployed.Resources), out.valuesOfReleases()), a.chartResources(out.releases))

	out.Images = nil
	for _, o := range r.objects {
		r.describe(o, []Extra{Inventory})
		for i := range o.inventory {
			a.revise(&o.inventory[i])
		}
		for i, planned := range o.plan.Images {
			a.judge(&o.inventory[i], planned)
		}
		out.Images = append(out.Images, o.inventory...)
	}
	a.reportLosses(out.releases)
	out.Edits = a.reviseEdits(out.Edits, r.objects)

	kept, ignored := e.Judge(a.results)
	out.Results = a.withoutFilled(out.Results)
	out.Ignored = append(a.withoutFilled(out.Ignored), ignored...)
	return out, kept
}

// WithStatusOf returns the outcome with the verdicts of another, which is an audit of the same resources.
func (out Outcome) WithStatusOf(audited Outcome) Outcome {
	index := indexImages(audited.Images)
	out.Images, out.Edits = slices.Clone(out.Images), audited.Edits
	for i, image := range out.Images {
		if deployed, ok := index.at(image.Place, image.Authored); ok {
			out.Images[i].Verdict = deployed.Verdict
		}
	}
	return out
}

// audit compares deployed images with those that a run has written.
type audit struct {
	engine   *Engine
	deployed Deployed
	// written finds the run's images by their places, references by their text, and digests by their digests.
	written    imageIndex
	references map[string]Image
	digests    map[string]bool
	// copies are the references that had the digest of another tag. See copied.go.
	copies []string
	// withheld finds Deployed.Withheld by the resource alone.
	withheld byResource[report.Result]
	// placeholders finds the places of the run's notes about placeholders. filled has those that are deployed with an image.
	placeholders byResource[report.Place]
	filled       map[report.Place]bool
	// releases has what is known of each rendered release, by the resource that its chart's resources refer to.
	releases map[*resource.Resource]*auditedRelease

	results report.Results
}

func newAudit(e *Engine, out Outcome, deployed Deployed) *audit {
	a := &audit{
		engine: e, deployed: deployed, copies: out.copies,
		written: indexImages(out.Images), references: map[string]Image{}, digests: map[string]bool{},
		withheld: byResource[report.Result]{}, placeholders: byResource[report.Place]{}, filled: map[report.Place]bool{},
		releases: map[*resource.Resource]*auditedRelease{},
	}
	for _, image := range out.Images {
		a.references[image.Image] = image
		if digest := imageref.Split(image.Image).Digest; digest != "" {
			a.digests[digest] = true
		}
	}
	for _, warning := range deployed.Withheld {
		if warning.Severity == report.Warning && warning.Resource != nil && warning.Field != "" {
			a.withheld.add(warning.Resource, "", warning)
		}
	}
	for _, result := range slices.Concat(out.Results, out.Ignored) {
		if result.Is(report.Placeholder) {
			a.placeholders.add(result.Resource, result.Field, result.Place)
		}
	}
	return a
}

// revise completes the entry of a deployed image with what the run knows of its place. By itself the
// entry takes every digest for the author's, and its rule is that of the deployed name.
func (a *audit) revise(image *Image) {
	asWritten := a.references[image.Image]
	image.Source, image.Mirror = asWritten.Source, asWritten.Mirror
	before, isKnown := a.written.at(image.Place, image.Image)
	if !isKnown && asWritten.Status() == Pinned {
		before, isKnown = asWritten, true // A later transformer has moved it.
	}
	if !isKnown || image.Image == "" {
		return
	}
	if before.beforeAdmission == image.Image {
		before.Place = image.Place
		*image = before // Its Pods are edited after all that the audit can see.
		return
	}
	if release := a.releases[image.Resource.Outermost()]; release != nil && release.loss == nil {
		image.Tolerations = before.Tolerations // Only the run can tell the policy's from those that may show a Secret.
	}
	image.Authored, image.exemption, image.Decision = before.Authored, before.exemption, before.Decision
	deployed := imageref.Split(image.Image)
	if deployed.Digest != "" {
		image.PinnedBy = a.pinnedBy(deployed.Digest, before)
		image.Unlocked = asWritten.Unlocked
		return
	}
	if deployed.Tagged() != imageref.Split(before.Image).Tagged() {
		return
	}
	// It is the same image, so the rule that the run has found for it holds, even if a mirror has renamed it.
	image.Verdict = Verdict{Why: before.Why, Excuse: before.Excuse}
	if before.Status() == Pinned {
		image.Excuse = before.exemption
	}
}

// pinnedBy says where a deployed digest comes from. before is what the run has left at its place.
func (a *audit) pinnedBy(digest string, before Image) PinnedBy {
	runsFunction := a.deployed.By == ByFunction
	switch {
	case digest == imageref.Split(before.Authored).Digest:
		return ByAuthor
	case runsFunction && !a.digests[digest]:
		return ByAuthor // A later transformer has set it.
	case before.Resource.Release != nil:
		return ByPostRenderer
	case before.PinnedBy == ByFile && !runsFunction:
		return ByFile
	default:
		return a.deployed.By
	}
}

// judge reports a deployed image that is not as the run has left it, if that matters.
func (a *audit) judge(image *Image, planned *plan.Image) {
	before, isKnown := a.written.at(image.Place, image.Image)
	isAsWritten := isKnown && before.Image == image.Image
	isEveryRun := planned.Update == config.EveryRun
	if isAsWritten && isEveryRun && a.deployed.By == ByFunction && image.isUnexplained() {
		image.Verdict = Verdict{PinnedBy: ByFunction, Unlocked: true} // The run has left the look-up to the deployment.
	}
	needsLookup := isEveryRun && a.deployed.By != ByFunction
	// An observer runs at the end of a build, and so knows the image where a layer has met a placeholder.
	wasPlaceholder := (!isKnown || a.engine.isObserver) && a.noteFilled(image)
	if isAsWritten && !needsLookup && !wasPlaceholder || a.deployed.Cause == nil {
		return
	}

	why := a.deployed.Cause.problem()
	if needsLookup {
		why = errStaticEveryRun
	} else if wasPlaceholder {
		why = errFilledInLater
	}
	var results report.Results
	_, isWrittenElsewhere := a.references[image.Image]
	release := a.releases[image.Resource.Outermost()]
	switch {
	case !isWrittenElsewhere && slices.Contains(a.copies, planned.Site.Text):
		results.Errorf(report.OutOfDate, image.Place, "%q is deployed with the digest of another tag", image.Image).Fix("remove the digest from the manifest")
	case planned.Verify != nil && !a.digests[planned.Authored.Digest]:
		results.Errorf(report.Unverified, image.Place, "%q must be signed (spec.verify[%d]), but is deployed without that check: %v", image.Image, planned.Verify[0], why)
	case !image.isUnexplained():
	case release != nil && release.loss != nil && !needsLookup:
		a.explainLoss(image, release)
	case !a.explainByWithheld(image, image.Resource, image.Field):
		warning := results.Warnf(a.deployed.Cause.Tags, image.Place, "%q is deployed without a digest: %v", image.Image, why)
		warning.Incomplete = true
		a.engine.explain(image, *warning)
	}
	if release != nil {
		results = aboutRelease(release.object, image.Resource, results)
	}
	a.results = append(a.results, results...)
}

// explainByWithheld gives an image the warnings that withhold the edit of a field, or of the text that
// holds it. It reports whether there are any.
func (a *audit) explainByWithheld(image *Image, r *resource.Resource, field string) bool {
	found := false
	lost := report.Results{{Place: report.Place{Field: field}}}
	for _, warning := range a.withheld.find(r, "") {
		if warning.Reason == report.Unsupported && lost.Concern(warning.Field) {
			a.engine.explain(image, warning)
			found = true
		}
	}
	return found
}

// noteFilled reports whether the run has met a placeholder where an image is deployed.
func (a *audit) noteFilled(image *Image) bool {
	places := a.placeholders.find(image.Resource, image.Field)
	for _, place := range places {
		a.filled[place] = true
	}
	if places != nil && a.engine.isObserver {
		image.Excuse = report.Excuse{} // The note is that of a layer, which wants a pin here.
	}
	return places != nil
}

// withoutFilled drops the notes about placeholders whose images are known now, and count as such.
func (a *audit) withoutFilled(results report.Results) report.Results {
	return slices.DeleteFunc(slices.Clone(results), func(r report.Result) bool { return r.Is(report.Placeholder) && a.filled[r.Place] })
}

// planAsDeployed plans some resources as they stand, with berth's edits in them, and leaves every
// image as it is. The resources of their charts take the place of the releases.
func (r *run) planAsDeployed(deployed []*resource.Resource, ofCharts []*object) {
	objects := append(objectsOf(deployed), ofCharts...)
	items := make([]*resource.Resource, len(objects))
	for i, o := range objects {
		items[i] = o.current
	}
	r.pkg = r.planner.Package(items, r.input.CRDs)
	for _, o := range objects {
		kind := r.releaseKind(o.current)
		isRendered := kind != nil && !kind.HoldsResources() && o.current.Release == nil && r.pkg.PlanRelease(o.current, nil, kind.Setting()) != nil
		if o.current.IsKRM() && !o.current.IsLocal() && !isRendered {
			r.objects = append(r.objects, o)
		}
	}
	inParallel(r.objects, func(_ int, o *object) {
		o.plan = r.pkg.Plan(o.current, nil)
		o.plan.Leave(o.leftToHolder)
	})
	for _, image := range r.images {
		image.Failed = true
	}
}
