package engine

import (
	"slices"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// storedVersions returns a function that gives each of the authored resources as it is deployed
// at present, or nil for one that has no edits but those in its record.
func (r *run) storedVersions(authored []*resource.Resource) func(*resource.Resource) *yamledit.Node {
	if r.input.Stored == nil {
		return nil
	}
	objects := make(map[*resource.Resource]*object, len(authored))
	for i, o := range r.objects {
		objects[authored[i]] = o
	}
	return func(of *resource.Resource) *yamledit.Node {
		o := objects[of]
		if o.renderedBy == nil {
			return r.input.Stored(o.current)
		}
		return o.renderedBy.rendering.Delivery.Replay(o.current)
	}
}

// protect returns the next edits of a resource, less those that must be withheld because a
// cluster would refuse them. Where the run cannot know what is deployed, it only warns.
//
// This is the last use of the plan, so the plan's results become the resource's here.
func (r *run) protect(o *object, next []record.Edit) []record.Edit {
	o.wanted = next
	r.noteWishes(o, next)
	var warnings report.Results
	switch {
	case o.renderedBy != nil && o.renderedBy.rendering.IsReadOnly:
		// No edit reaches the resource, so a cluster has none to refuse.
	case r.input.Stored != nil:
		next = r.keepImmutable(o, slices.Clone(next))
	default:
		warnings = r.refused(o, next)
	}
	o.results = slices.Concat(o.results, o.plan.Results, warnings)
	return o.withReleaseEdits(next)
}

// keepImmutable withholds the edits that a cluster would refuse. There is nothing to report if they reach
// the Pods all the same.
func (r *run) keepImmutable(o *object, next []record.Edit) []record.Edit {
	reported := len(o.plan.Results)
	kept := o.plan.KeepImmutable(next, o.plan.Stored)
	if o.wishes != nil && len(o.plan.Results) > reported {
		deployed, _ := o.withoutRecord(kept) // The caller makes the same edits, and reports the error.
		if r.admit(o, deployed) {
			o.plan.Results = o.plan.Results[:reported]
		}
	}
	return kept
}

// protectRecorded is protect for edits that follow from the resource's record alone. What a
// generated file has for the resource is left to another run.
func (r *run) protectRecorded(o *object, next []record.Edit) []record.Edit {
	var warnings report.Results
	if r.input.Stored != nil {
		next = o.plan.KeepImmutable(next, o.plan.Recorded)
	} else {
		warnings = r.planner.ImmutableWarnings(o.current, o.record, next)
	}
	o.results = slices.Concat(o.results, o.plan.Results, warnings)
	return o.withReleaseEdits(next)
}

// refused warns of the changes that a cluster would refuse. It does so again for the policy's
// edits that are there already, so that a second run has the same results as the first.
func (r *run) refused(o *object, next []record.Edit) report.Results {
	results := r.planner.ImmutableWarnings(o.current, o.record, next)
	if results != nil || len(o.record.Edits) == 0 {
		return results
	}
	var own []record.Edit
	for _, e := range next {
		if e.Owner == r.policy.Name() {
			own = append(own, e)
		}
	}
	return r.planner.ImmutableWarnings(o.current, record.Record{Authored: o.record.Authored}, own)
}
