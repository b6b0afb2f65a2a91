package admit

import (
	"slices"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// RolledBackAnnotation lists the builds that a workload was rolled back from.
const RolledBackAnnotation = "berth.fn/rolled-back"

// RolledBack returns the builds that an object was rolled back from.
func RolledBack(r *resource.Resource) []Build {
	return parseBuilds(r.Annotations.Get(RolledBackAnnotation))
}

// ControllerRevision is the kind that holds an earlier template of a StatefulSet or
// a DaemonSet, with a copy of the annotations that the workload had then.
var ControllerRevision = Kind{APIVersion: "apps/v1", Kind: "ControllerRevision", Resource: "controllerrevisions"}

// mayBeRollback tells `kubectl rollout undo` from an author who writes an old digest in
// order to stay on it, and from a second call about a pin that berth has just moved.
//
// Their objects look alike. But a rollback names no field manager, whatever the program
// is called, while kubectl's other updates, Helm, Flux and the schedule all do.
func (r Request) mayBeRollback() bool {
	return r.Old != nil && r.FieldManager == "" && r.Action() == Apply
}

// IsRollbackWithoutRecord reports whether a StatefulSet or DaemonSet may be getting its
// earlier images back. Unlike for a Deployment, kubectl does not bring the record along,
// so their digests would count as the author's.
func (r Request) IsRollbackWithoutRecord() bool {
	return KindOf(r.Object).revisioned && r.mayBeRollback() && slices.ContainsFunc(r.withNewImages(), container.hasDigest)
}

// TakeRecordFrom gives a rollback the record of a ControllerRevision, if that is the
// one to which it goes back.
func (r *Request) TakeRecordFrom(revision *resource.Resource) {
	kind, object, owner := KindOf(r.Object), r.Object.Node, ControllerOf(revision)
	if owner != nil && owner.Kind == kind.Kind && owner.Name == r.Object.Name &&
		yamledit.Equal(kind.podSpec(revision.Node.Get("data")).Node, kind.podSpec(object).Node) {
		r.Object = r.Object.As(set(object, recordAt(object), recordAt(revision.Node).Node))
	}
}

// rollsBackFrom returns the builds that a request leaves for earlier ones of the same tags.
func (r Request) rollsBackFrom(policy string) []Build {
	if !r.mayBeRollback() || yamledit.Equal(recordAt(r.Object.Node).Node, recordAt(r.Old.Node).Node) {
		return nil
	}
	arriving, containers := ownEdits(r.Object, policy), KindOf(r.Object).containers(r.Object.Node)
	if len(arriving) == 0 && !slices.ContainsFunc(containers, container.hasDigest) {
		return nil // This spares a plain re-apply the cost of reading the old record again.
	}
	var left []Build
	for _, e := range ownEdits(r.Old, policy) {
		toPin := slices.ContainsFunc(arriving, func(a record.Edit) bool { return a.Pin == e.Pin && buildOf(a) != buildOf(e) })
		// An adopted digest is in no record until it first moves.
		toAdopted := imageref.Split(e.Word.Text).Digest != "" &&
			slices.ContainsFunc(containers, func(c container) bool { return c.imageText() == e.Word.Text })
		if e.Pin.Image != "" && (toPin || toAdopted) {
			left = append(left, buildOf(e))
		}
	}
	return left
}

// noteRollbacks brings the list of rolled-back builds up to date in the object that a
// request stores. A build leaves the list when it runs again, or its pin moves on.
func (a Admitter) noteRollbacks(req Request, object *yamledit.Node, listed []Build) *yamledit.Node {
	left := req.rollsBackFrom(a.policyName())
	if left != nil || listed != nil {
		stored := req.Object.As(object)
		before, after := a.Builds(req.Old), a.Builds(stored)
		listed = slices.DeleteFunc(slices.Concat(listed, left), func(b Build) bool {
			movedOn := !slices.Equal(withImage(before, b.Image()), withImage(after, b.Image()))
			return slices.Contains(after, b) || left == nil && movedOn
		})
	}
	return annotate(object, RolledBackAnnotation, formatBuilds(listed))
}

func withImage(builds []Build, image string) []Build {
	builds = slices.DeleteFunc(slices.Clone(builds), func(b Build) bool { return b.Image() != image })
	slices.Sort(builds)
	return slices.Compact(builds)
}

// limits says which builds the pins of one object may move to.
type limits struct {
	rolledBack []Build
	// only, unless it is nil, are the builds that a refresh names.
	only []Build
	// refused gathers those of rolledBack that a tag still points to.
	refused []Build
}

func (l *limits) mayMove(image, digest string) bool {
	build := newBuild(image, digest)
	if slices.Contains(l.rolledBack, build) {
		l.refused = append(l.refused, build)
		return false
	}
	return l.only == nil || slices.Contains(l.only, build)
}

// warnings explains why a deployment or a refresh has moved nothing.
func (l *limits) warnings(object *resource.Resource) (results report.Results) {
	for _, build := range l.refused {
		results.Warnf(report.OutOfDate, report.Place{Resource: object},
			"does not get %s, because it was rolled back from that: push a new build, or remove the annotation %s", build, RolledBackAnnotation)
	}
	return results
}
