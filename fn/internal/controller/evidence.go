package controller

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

// idOf clones the strings, or each would keep its whole page of a list in memory.
func idOf(r *resource.Resource) workloadID {
	return workloadID{strings.Clone(r.APIVersion), strings.Clone(r.Kind), strings.Clone(r.Namespace), strings.Clone(r.Name)}
}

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
	// retrying is still busy with the previous build. Two bad ones in a row then break only one workload.
	retrying rank = iota
	// readyDeployment has the least to lose, since by default its old pods serve until the new are ready.
	readyDeployment
	readyOther
	notReady
	// noWitness starts no pod, so nobody can wait for it.
	noWitness
)

func compareCandidates(a, b candidate) int {
	return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.id.namespace, b.id.namespace), cmp.Compare(a.id.name, b.id.name), cmp.Compare(a.id.kind, b.id.kind))
}

// evidence is what the cluster's workloads show about builds.
type evidence struct {
	// proven holds the builds on which some workload is ready.
	proven map[admit.Build]bool
	// rolledBack leads from a build to a workload that was rolled back from it.
	rolledBack map[admit.Build]workloadID
	trials     map[workloadID]trial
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

// objection is a workload that speaks against a build, and what happened to it.
type objection struct {
	id   workloadID
	what string
}

// against returns why no workload may be moved to a build, or nil.
func (e *evidence) against(build admit.Build) *objection {
	id, ok := e.rolledBack[build]
	if ok {
		return &objection{id, "was rolled back from it"}
	}
	for id, t := range e.trials {
		if t.failed && slices.Contains(t.builds, build) {
			return &objection{id, "has failed to roll it out"}
		}
	}
	return nil
}

// usable returns the builds of the moves that nothing speaks against.
func (e *evidence) usable(moves []admit.Move) []admit.Build {
	var builds []admit.Build
	for _, m := range moves {
		if e.against(m.To()) == nil {
			builds = append(builds, m.To())
		} else if m.Old == "" {
			return nil // Any refresh would pin this image too, since it has no digest to keep.
		}
	}
	return builds
}

// next returns the position of the first workload that need not wait, or -1. Until a build
// is proven, only one workload at a time gets it, and no later one overtakes an earlier one.
func (e *evidence) next(queue []candidate) int {
	taken := map[admit.Build]bool{}
	for _, t := range e.trials {
		for _, build := range t.builds {
			taken[build] = true
		}
	}
	for i, c := range queue {
		builds := e.usable(c.moves)
		if !slices.ContainsFunc(builds, func(b admit.Build) bool { return taken[b] && !e.proven[b] }) {
			return i
		}
		for _, build := range builds {
			taken[build] = true
		}
	}
	return -1
}

// failures counts the failed rollouts.
func (e *evidence) failures() (n int) {
	for _, t := range e.trials {
		if t.failed {
			n++
		}
	}
	return n
}

// expectsMore reports whether a rollout is still under way.
func (e *evidence) expectsMore() bool { return e.failures() < len(e.trials) }
