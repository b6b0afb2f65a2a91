package engine

import (
	"context"
	"slices"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/crd"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Verified is a run that needs nothing more from a registry. One of Apply, Compare, MovePins,
// LockOnly and Preview ends it. Each of those fails the run if its ctx has ended.
//
// None of them asks whether each component has matched something, since the items may be only
// some of what the policy is for: see [Engine.Conclude].
type Verified struct{ run *run }

// Apply makes all of the policy's edits.
func (v *Verified) Apply(ctx context.Context, extras ...Extra) Outcome {
	r := v.run
	r.keepCopyFindingsInRecords()
	r.lockPins()
	return r.finish(ctx, extras, editor{
		anchors: (*object).refreshAnchorCopies,
		release: (*object).write,
		resource: func(o *object) {
			o.write(r.protect(o, o.plan.Edits()))
		},
	})
}

// Compare changes nothing, and reports each difference between the items and what Apply would
// make of them.
func (v *Verified) Compare(ctx context.Context, extras ...Extra) Outcome {
	r := v.run
	r.keepCopyFindingsInLock()
	r.dropCorrectionNotes()
	r.lockPins()
	remedy := r.input.outOfDateRemedy()
	return r.finish(ctx, extras, editor{
		anchors: func(o *object) {
			if o.isPassedThrough() { // compare reports them for any other resource.
				o.reportAnchorCopies(remedy)
			}
		},
		release: func(o *object, edits []record.Edit) { o.compare(edits, remedy) },
		resource: func(o *object) {
			o.compare(r.protect(o, o.editsInPresentOrder()), remedy)
		},
	})
}

// MovePins changes only the digests that the policy wrote before, and the lock.
func (v *Verified) MovePins(ctx context.Context, extras ...Extra) Outcome {
	r := v.run
	r.keepCopyFindingsInRecords()
	r.lockPins()
	r.noteMovesInResources()
	return r.finish(ctx, extras, editor{
		anchors: (*object).refreshAnchorCopies,
		// All of a release's edits are made anew, since a chart that moved may need other patches.
		release:       (*object).write,
		onlyMovesPins: true,
		resource: func(o *object) {
			edits := r.protectRecorded(o, o.plan.MovedPins())
			o.warnOfStaleDigests()
			// Pins that stand still are no reason to tidy a record up.
			if !slices.EqualFunc(edits, o.record.Edits, sameEdit) {
				o.write(edits)
			}
		},
	})
}

// LockOnly leaves the items as they are. What counts in its outcome is the changes to the lock.
func (v *Verified) LockOnly(ctx context.Context, extras ...Extra) Outcome {
	r := v.run
	r.keepCopyFindingsInLock()
	r.dropCorrectionNotes()
	for _, p := range r.pins {
		// A digest that there was no time to verify is locked without a proof, so that the next
		// run has time to verify it.
		if !p.Failed || p.unchecked {
			r.lockPin(p)
		}
	}
	return r.finish(ctx, extras, editor{
		resource: func(o *object) {
			r.protect(o, o.plan.Edits()) // Only the results are of use.
			o.warnOfStaleDigests()
		},
	})
}

// Preview gives the items as a build will make them, for a caller that does not write them back
// to their files. So unlike Apply it notes nothing in their records for a later run, and it warns
// of what stays wrong in the files.
func (v *Verified) Preview(ctx context.Context, extras ...Extra) Outcome {
	r := v.run
	r.keepCopyFindingsInLock()
	r.lockPins()
	return r.finish(ctx, extras, editor{
		release: (*object).write,
		resource: func(o *object) {
			edits := r.protect(o, o.editsInPresentOrder())
			o.warnOfStaleDigests()
			o.write(edits)
		},
	})
}

// editor is what a last stage does to each resource. Only resource is required.
type editor struct {
	// anchors is called first, for a resource whose copy of a YAML anchor is out of date.
	anchors func(*object)
	// resource is called for a resource that has a plan.
	resource func(*object)
	// release is called for a release whose chart was rendered, with the edits that it should have.
	release func(*object, []record.Edit)
	// onlyMovesPins leaves a release as it is unless it has pins.
	onlyMovesPins bool
}

// finish edits each resource, and returns the outcome.
func (r *run) finish(ctx context.Context, extras []Extra, edit editor) Outcome {
	r.concludeMoves()
	if ctx.Err() != nil {
		// Otherwise onError: warn would make a success of this.
		r.out.Results.Errorf(report.Unreachable, report.Place{}, "the run was interrupted").Fix("run it again")
	}
	r.pins = nil
	r.copies = copyFindings{}
	inParallel(r.objects, func(_ int, o *object) { r.finishObject(o, extras, edit) })

	items := r.input.Items
	out := r.out.with(items, r.objects)
	out.crds = crd.NewSet(func() []*resource.Resource { return items }, r.input.CRDs)
	out.releaseKinds = r.input.Releases
	out.Results, out.Ignored = r.Judge(out.Results)
	*r = run{} // The caller may still hold a stage, which must keep nothing alive.
	return out
}

func (r *run) finishObject(o *object, extras []Extra, edit editor) {
	if o.followed != nil && edit.anchors != nil {
		edit.anchors(o)
	}
	var ofParts []Image
	if o.release != nil {
		ofParts = r.finishRelease(o, extras, edit)
	}
	// The resources of a chart are finished with their release.
	if o.plan != nil && o.renderedBy == nil {
		r.finishResource(o, extras, edit)
	}
	if ofParts != nil {
		o.inventory = append(o.inventory, ofParts...)
	}
}

func (r *run) finishResource(o *object, extras []Extra, edit editor) {
	edit.resource(o)
	r.describe(o, extras)
	// The plan takes more memory than the resource does.
	o.plan, o.wanted = nil, nil
	o.record = record.Record{}
}

// Extra is something more to find out about each resource. It is handed to the stage that ends a
// run, since the plan of a resource is gone once that is finished.
type Extra func(*run, *object)

// describe lists the images of a finished resource, and adds the extras.
func (r *run) describe(o *object, extras []Extra) {
	r.listImages(o)
	for _, extra := range extras {
		extra(r, o)
	}
}
