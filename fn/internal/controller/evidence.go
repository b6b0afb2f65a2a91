package controller

// This file decides which workload may get a new build next. A build is a tag with one of its
// digests. It goes to one workload first, and to the others once that workload is ready on it.
//
// At any time in a pass of the schedule, a build is in one of these states:
//
//	untried    No workload shows anything about it. The first workload in the queue gets it.
//	on trial   A workload is rolling it out. The others wait.
//	proven     A workload is ready on it. The others get it without waiting.
//	held back  A workload has failed on it, or was rolled back from it. No other workload gets it,
//	           even if it is proven too.

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// workloadID names a workload without holding it in memory.
type workloadID struct{ apiVersion, kind, namespace, name string }

// idOf returns a workload's ID. It clones the strings, because each is a slice of the text of a
// whole page of workloads, and would keep that in memory.
func idOf(r *resource.Resource) workloadID {
	return workloadID{
		apiVersion: strings.Clone(r.APIVersion),
		kind:       strings.Clone(r.Kind),
		namespace:  strings.Clone(r.Namespace),
		name:       strings.Clone(r.Name),
	}
}

// resource returns a Resource that has only the workload's type, namespace and name.
func (id workloadID) resource() *resource.Resource {
	return &resource.Resource{APIVersion: id.apiVersion, Kind: id.kind, Namespace: id.namespace, Name: id.name}
}

// candidate is a workload that has pins to move.
type candidate struct {
	id    workloadID
	moves []admit.Move
	rank  rank
}

// rank says how well a workload is suited to get a build first. The lowest goes first.
type rank int

const (
	// retrying is a workload that has not become ready on the previous build. If it goes first, two
	// bad builds in a row break only one workload.
	retrying rank = iota
	// readyDeployment has the least to lose, since by default its old pods serve until the new are ready.
	readyDeployment
	// readyOther is a StatefulSet or a DaemonSet that is ready.
	readyOther
	notReady
	// startsNoPod is a workload, such as a CronJob, that starts no pod when its template changes. It
	// shows nothing about a build, so no other workload can wait for it.
	startsNoPod
)

// rankOf ranks a workload. onTrial are the builds of its unfinished rollout.
func rankOf(workload *resource.Resource, moves []admit.Move, onTrial []admit.Build) rank {
	state := progressOf(workload, unknownAge)
	leavesBuildOnTrial := slices.ContainsFunc(moves, func(m admit.Move) bool { return slices.Contains(onTrial, m.From()) })
	switch {
	case state == idle:
		return startsNoPod
	case leavesBuildOnTrial:
		return retrying
	case state != ready:
		return notReady
	case workload.Kind == "Deployment":
		return readyDeployment
	}
	return readyOther
}

// compareCandidates orders by rank, and then by name.
func compareCandidates(a, b candidate) int {
	return cmp.Or(
		cmp.Compare(a.rank, b.rank),
		cmp.Compare(a.id.namespace, b.id.namespace),
		cmp.Compare(a.id.name, b.id.name),
		cmp.Compare(a.id.kind, b.id.kind),
	)
}

// evidence is what the cluster's workloads show about builds. It is not safe for concurrent use.
type evidence struct {
	// proven holds the builds on which some workload is ready.
	proven map[admit.Build]bool
	// rolledBack maps a build to one of the workloads that were rolled back from it.
	rolledBack map[admit.Build]workloadID
	// trials holds the rollouts that are under way or have failed.
	trials map[workloadID]trial
}

// trial is a rollout that has not succeeded yet.
type trial struct {
	builds []admit.Build
	failed bool
	// readySince is zero unless the workload was ready when it was last seen.
	readySince time.Time
}

func newEvidence() *evidence {
	return &evidence{proven: map[admit.Build]bool{}, rolledBack: map[admit.Build]workloadID{}, trials: map[workloadID]trial{}}
}

// objection is the reason why a build is held back.
type objection struct {
	workload workloadID
	// whatHappened completes a sentence that begins with the workload.
	whatHappened string
}

// objectionTo returns why a build is held back, or nil if it is not.
func (e *evidence) objectionTo(build admit.Build) *objection {
	if id, ok := e.rolledBack[build]; ok {
		return &objection{workload: id, whatHappened: "was rolled back from it"}
	}
	for id, t := range e.trials {
		if t.failed && slices.Contains(t.builds, build) {
			return &objection{workload: id, whatHappened: "has failed to roll it out"}
		}
	}
	return nil
}

// allowedBuilds returns the new builds of a workload's moves, without those that are held back.
//
// It returns nil if a build is held back for an image that has no digest yet. Such an image has no
// old digest to stay on, so any refresh of the workload would pin it to that build.
func (e *evidence) allowedBuilds(moves []admit.Move) []admit.Build {
	var builds []admit.Build
	for _, move := range moves {
		if e.objectionTo(move.To()) == nil {
			builds = append(builds, move.To())
		} else if move.IsFirstPin() {
			return nil
		}
	}
	return builds
}

// nextInQueue returns the position of the first workload that need not wait, or -1. Until a build is
// proven, only one workload at a time gets it, and in the order of the queue.
//
// A workload whose builds are all held back need not wait either. The caller then reports that.
func (e *evidence) nextInQueue(queue []candidate) int {
	// A build is reserved if it is on trial, or if a workload earlier in the queue waits to get it.
	reserved := map[admit.Build]bool{}
	for _, t := range e.trials {
		for _, build := range t.builds {
			reserved[build] = true
		}
	}
	mustWaitFor := func(build admit.Build) bool { return reserved[build] && !e.proven[build] }
	for i, c := range queue {
		builds := e.allowedBuilds(c.moves)
		if !slices.ContainsFunc(builds, mustWaitFor) {
			return i
		}
		for _, build := range builds {
			reserved[build] = true
		}
	}
	return -1
}

// countFailed counts the failed rollouts.
func (e *evidence) countFailed() int {
	count := 0
	for _, t := range e.trials {
		if t.failed {
			count++
		}
	}
	return count
}

// hasRolloutUnderWay reports whether a rollout is still under way.
func (e *evidence) hasRolloutUnderWay() bool { return e.countFailed() < len(e.trials) }
