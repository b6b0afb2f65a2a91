package engine

import (
	"slices"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/parallel"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// recordField is the path of the record, for results about it.
const recordField = `metadata.annotations["` + record.Annotation + `"]`

// object is one resource on its way through a run.
type object struct {
	// current is the resource as it came in.
	current *resource.Resource
	// record and plan are zero for a resource that is passed through.
	record record.Record
	plan   *plan.Plan
	// followed are berth's copies of YAML anchors that have changed. If there are any,
	// afterFollowing is the authored resource with those copies up to date.
	followed       []report.Place
	afterFollowing *yamledit.Node

	// release is set for a release whose chart is to be rendered, and renderedBy
	// for each resource of that chart.
	release, renderedBy *release
	// leftToHolder is what the release's own plan edits of a resource that is made from its fields.
	leftToHolder plan.Covered

	output *yamledit.Node
	// wanted are the policy's edits, before any is withheld for the sake of a cluster.
	wanted []record.Edit
	// wishes is nil unless the run lists what it has decided.
	wishes *wishes
	findings
}

// findings is what there is to say about a resource.
type findings struct {
	results   report.Results
	inventory []Image
	decided   []Decided
	edits     []Edit
}

// isPassedThrough reports whether berth is not to work on the resource.
func (o *object) isPassedThrough() bool { return o.record.Authored == nil }

// images returns the planned images of the resource, if it has a plan.
func (o *object) images() []*plan.Image {
	if o.plan == nil {
		return nil
	}
	return o.plan.Images
}

// objectsOf returns an object for each resource, those inside a List included.
func objectsOf(items []*resource.Resource) []*object {
	var objects []*object
	for _, r := range items {
		if hasMembers(r) {
			objects = append(objects, objectsOf(r.Members())...)
		} else {
			objects = append(objects, &object{current: r, output: r.Node})
		}
	}
	markEncryptedFiles(objects)
	return objects
}

// hasMembers reports whether a resource is a List whose items berth works on.
func hasMembers(r *resource.Resource) bool {
	if !r.IsList() || r.IsLocal() {
		return false
	}
	kind := r.Node.Get("items").Kind()
	return kind == yamledit.Sequence || kind == yamledit.Null
}

// assemble puts the outputs of objectsOf(items) back into the shape of items. It
// returns the objects that are left over.
func assemble(items []*resource.Resource, objects []*object) ([]*yamledit.Node, []*object) {
	nodes := make([]*yamledit.Node, len(items))
	for i, r := range items {
		if !hasMembers(r) {
			nodes[i] = objects[0].output
			objects = objects[1:]
			continue
		}
		var members []*yamledit.Node
		members, objects = assemble(r.Members(), objects)
		nodes[i] = r.Node
		if !slices.Equal(members, r.Node.Get("items").Items()) {
			nodes[i] = r.Node.With("items", r.Node.Get("items").WithItems(members))
		}
	}
	return nodes, objects
}

// undo reads the record, and returns the resource as its author wrote it. It
// leaves o.record zero if berth is not to work on the resource.
func (o *object) undo() *resource.Resource {
	r := o.current
	switch {
	case !r.IsKRM():
		o.results.Warnf(report.NoKind, report.Place{Resource: r},
			"the document at line %d has no apiVersion or no kind, so it is passed through", r.Node.Line()).Fix("add them if it is a resource")
		return r
	case r.IsLocal():
		return r
	case r.Encrypted:
		o.keepEncrypted()
		return r
	case r.IsList():
		o.results.Errorf(report.InvalidResource, report.Place{Resource: r, Field: "items"}, "must be a list, not %s", r.Node.Get("items").Kind()).Fix("correct it")
		return r
	}
	undone, err := record.Undo(r.Node)
	if err != nil {
		o.results.Errorf(report.InvalidRecord, report.Place{Resource: r, Field: recordField}, "%v", err)
		return r
	}
	if undone.Authored != r.Node {
		r = r.As(undone.Authored)
		if r.Former.Names == nil && r.Former.Namespaces == nil {
			r.Former = undone.Former
		}
	}
	o.record = undone
	o.record.Former = r.Former
	return r
}

// inParallel spreads the work on some objects over the processors.
func inParallel(objects []*object, do func(int, *object)) {
	parallel.Times(len(objects), func(i int) { do(i, objects[i]) })
}
