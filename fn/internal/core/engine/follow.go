package engine

import (
	"cmp"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// undoAll returns each resource as its author wrote it, or would have if berth had written out
// no alias. An anchor can lie in another resource, so that takes all of a file at once.
func undoAll(objects []*object) []*resource.Resource {
	authored := make([]*resource.Resource, len(objects))
	inParallel(objects, func(i int, o *object) { authored[i] = o.undo() })
	for start, end := 0, 0; start < len(objects); start = end {
		for end < len(objects) && objects[end].current.File == objects[start].current.File {
			end++
		}
		followAnchors(objects[start:end], authored[start:end])
	}
	return authored
}

func followAnchors(objects []*object, authored []*resource.Resource) {
	parsed, records := make([]*yamledit.Node, len(objects)), make([]*record.Record, len(objects))
	for i, o := range objects {
		parsed[i], records[i] = o.current.Node, &o.record
		if o.record.Authored == nil {
			records[i] = &record.Record{Authored: parsed[i]} // It is passed through, but may hold anchors.
		}
	}
	record.Follow(parsed, records)
	for i, o := range objects {
		if o.current.Encrypted || o.results.Failed() {
			continue
		}
		for _, c := range records[i].Copies {
			at := report.Place{Resource: o.current, Field: c.At.String()}
			if c.Followed {
				o.followed = append(o.followed, at)
				continue
			}
			o.results.Warnf(report.LostEdit, at, "berth wrote this as a copy of a YAML anchor, and it differs from that anchor, so it counts as the author's: "+
				"to keep it remove the `berth` comment or anchor on it, and otherwise give it the anchor's value")
		}
		if records[i].Authored != authored[i].Node {
			authored[i] = authored[i].Reread(records[i].Authored)
		}
	}
}

// deliverCopies brings a resource's copies up to date even if the run has no other edit for it.
// A check reports them here only if nothing else will look at the resource.
func (r *run) deliverCopies(o *object, authored *resource.Resource) {
	passedThrough := o.record.Authored == nil
	switch {
	case o.followed == nil, r.Scope == LockOnly:
	case r.onlyChecks():
		if passedThrough {
			o.reportCopies(r.remedy())
		}
	case passedThrough:
		o.output = authored.Node
	default:
		output, _ := o.record.Apply() // The run's own edits fail as well, and are reported.
		o.output = cmp.Or(output, o.output)
	}
}

func (o *object) reportCopies(remedy string) {
	for _, at := range o.followed {
		o.results.Errorf(report.OutOfDate, at, "is berth's copy of a YAML anchor that has changed since: %s", remedy)
	}
}
