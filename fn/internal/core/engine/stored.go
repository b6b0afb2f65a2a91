package engine

import (
	"slices"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/patch"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// storedVersions returns a function that gives each of the authored resources as it is deployed
// at present, or nil for one that has no edits but those in its record.
func (r *run) storedVersions(authored []*resource.Resource) func(*resource.Resource) *yamledit.Node {
	if r.Stored == nil {
		return nil
	}
	objects := make(map[*resource.Resource]*object, len(authored))
	for i, o := range r.objects {
		objects[authored[i]] = o
	}
	return func(of *resource.Resource) *yamledit.Node {
		o := objects[of]
		if o.renderedBy == nil {
			return r.Stored(o.current)
		}
		node := o.current.Node
		for _, entry := range r.storedEntries(objects[of.Release]) {
			node = patch.ReplayPostRenderer(entry, resource.New(node))
		}
		return node
	}
}

// storedEntries returns the policy's post-renderers with which a release is deployed at present.
func (r *run) storedEntries(o *object) []*yamledit.Node {
	var entries []*yamledit.Node
	if own := o.release.earlier.Value; own != nil {
		entries = append(entries, own)
	}
	inFile := o.current.Node.Get("spec").Get("postRenderers").Len()
	if deployed := r.Stored(o.current).Get("spec").Get("postRenderers").Items(); len(deployed) > inFile {
		entries = append(entries, deployed[inFile:]...)
	}
	return entries
}

// protect returns the next edits of a resource, less those that must be withheld because a
// cluster would refuse them. Where the run cannot know what is deployed, it only warns.
func (r *run) protect(o *object, next []record.Edit) []record.Edit {
	switch {
	case r.Stored == nil:
		o.plan.Results = append(o.plan.Results, r.refused(o, next)...)
		return next
	case r.Scope == PinsOnly && o.renderedBy == nil:
		// The next edits follow from the record alone, and leave a generated file to another run.
		return o.plan.KeepImmutable(next, o.plan.Recorded)
	default:
		return o.plan.KeepImmutable(next, o.plan.Stored)
	}
}

// refused warns of the changes that a cluster would refuse. A render does so again for its
// edits that are there already, so that a second run has the same results as the first.
func (r *run) refused(o *object, next []record.Edit) report.Results {
	results := r.planner.Refused(o.current, o.record, next)
	if results != nil || r.Scope == PinsOnly || len(o.record.Edits) == 0 {
		return results
	}
	own := slices.DeleteFunc(slices.Clone(next), func(e record.Edit) bool { return e.Owner != r.policy.Name() })
	return r.planner.Refused(o.current, record.Record{Authored: o.record.Authored}, own)
}
