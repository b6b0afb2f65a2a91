package admit

// This file recognises `kubectl rollout undo`, and keeps the rolled-back build from returning.
//
// Suppose that a workload is rolled back from app:1@sha256:b to app:1@sha256:a. The tag still
// points to b, so the next refresh would deploy b again. berth therefore lists app:1@sha256:b in an
// annotation of the workload, and moves no pin to a build that is listed there.

import (
	"slices"

	"berth.fn/berth/fn/internal/api/record"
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

// mayBeRollback reports whether a request can come from `kubectl rollout undo`.
//
// Two other requests have objects that look the same: that of an author who writes an old digest
// in order to stay on it, and the API server's second call about a pin that berth has just moved.
// The field manager tells them apart. A rollback names none, while kubectl's other updates, Helm,
// Flux and the schedule all name one.
func (r Request) mayBeRollback() bool {
	return !r.IsCreate() && r.FieldManager == "" && r.Action() == Apply
}

// IsRollbackWithoutRecord reports whether a request may roll a StatefulSet or a DaemonSet back to
// earlier digests. For a Deployment, kubectl restores the earlier record along with the template.
// For these kinds it does not, so the digests would count as the author's. The caller should then
// pass the namespace's ControllerRevisions to TakeRecordFrom.
func (r Request) IsRollbackWithoutRecord() bool {
	return KindOf(r.Object).hasControllerRevisions && r.mayBeRollback() && slices.ContainsFunc(r.containersWithNewImages(), container.hasDigest)
}

// TakeRecordFrom replaces the record in r.Object with that of a ControllerRevision, if the revision
// belongs to the workload and has the pod spec that the request goes back to. Otherwise it does nothing.
func (r *Request) TakeRecordFrom(revision *resource.Resource) {
	kind := KindOf(r.Object)
	owner := ControllerOf(revision)
	if owner == nil || owner.Kind != kind.Kind || owner.Name != r.Object.Name {
		return
	}
	object := r.Object.Node
	if yamledit.Equal(kind.podSpec(revision.Node.Get("data")).Node, kind.podSpec(object).Node) {
		r.Object = r.Object.As(withField(object, recordAt(object), recordAt(revision.Node).Node))
	}
}

// changesRecord reports whether an update's record differs from that of the stored object.
func (r Request) changesRecord() bool {
	return !yamledit.Equal(recordAt(r.Object.Node).Node, recordAt(r.Old.Node).Node)
}

// rollsBackFrom returns the builds that a rollback leaves for other builds of the same tags. It
// returns nil if the request is no such rollback.
func (r Request) rollsBackFrom(policy string) []Build {
	if !r.mayBeRollback() || !r.changesRecord() {
		return nil
	}
	arriving := policyEdits(r.Object, policy)
	containers := KindOf(r.Object).containers(r.Object.Node)
	if len(arriving) == 0 && !slices.ContainsFunc(containers, container.hasDigest) {
		return nil // No build arrives, so there is no need to parse the stored record.
	}
	var left []Build
	for _, stored := range policyEdits(r.Old, policy) {
		if isPin(stored) && (pinsOtherBuild(arriving, stored) || hasAdoptedDigestAgain(containers, stored)) {
			left = append(left, buildOf(stored))
		}
	}
	return left
}

// pinsOtherBuild reports whether one of the edits pins the tag of a stored pin to another digest.
func pinsOtherBuild(edits []record.Edit, stored record.Edit) bool {
	return slices.ContainsFunc(edits, func(e record.Edit) bool { return e.Pin == stored.Pin && buildOf(e) != buildOf(stored) })
}

// hasAdoptedDigestAgain reports whether a container is back on the author's digest, which a stored
// pin had replaced. The earlier record cannot show this, because an adopted digest is not recorded
// until berth first moves it.
func hasAdoptedDigestAgain(containers []container, stored record.Edit) bool {
	return movesAdoptedDigest(stored) && slices.ContainsFunc(containers, func(c container) bool { return c.imageText() == stored.Word.Text })
}

// withRolledBackList returns object, which the request is about to store, with an up-to-date
// RolledBackAnnotation. listed holds the builds that were listed so far.
//
// A rollback adds the builds that it leaves. A build is dropped when the workload runs it again, or
// when a request other than a rollback changes the builds of its tag.
func (a Admitter) withRolledBackList(req Request, object *yamledit.Node, listed []Build) *yamledit.Node {
	left := req.rollsBackFrom(a.policyName())
	isRollback := left != nil
	if !isRollback && listed == nil {
		return withAnnotation(object, RolledBackAnnotation, "")
	}
	before := a.Builds(req.Old)
	after := a.Builds(req.Object.As(object))
	var kept []Build
	for _, build := range slices.Concat(listed, left) {
		runsAgain := slices.Contains(after, build)
		hasMovedOn := !isRollback && !slices.Equal(buildsOfImage(before, build.Image()), buildsOfImage(after, build.Image()))
		if !runsAgain && !hasMovedOn {
			kept = append(kept, build)
		}
	}
	return withAnnotation(object, RolledBackAnnotation, formatBuilds(kept))
}

// buildsOfImage returns the builds that have one repository and tag, sorted and distinct.
func buildsOfImage(builds []Build, image string) []Build {
	var picked []Build
	for _, build := range builds {
		if build.Image() == image {
			picked = append(picked, build)
		}
	}
	slices.Sort(picked)
	return slices.Compact(picked)
}
