package controller

// This file reads from a workload's status how far its rollout has got.

import (
	"strconv"
	"time"

	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// podDeadline is the time that each new pod has to become ready where Kubernetes keeps
// no deadline. It is the default of a Deployment's progressDeadlineSeconds.
const podDeadline = 10 * time.Minute

// progress is how far the pods of a workload have followed its template.
type progress int

const (
	// idle means that a new template starts no pod, so the workload shows nothing about a build.
	idle progress = iota
	underWay
	ready
	stuck
)

// unknownAge is the age to give progressOf for a rollout whose start is not known. Such a rollout
// counts as stuck only if Kubernetes says so.
const unknownAge time.Duration = 0

// progressOf reads a workload's status. elapsed is the age of its rollout, or unknownAge.
func progressOf(workload *resource.Resource, elapsed time.Duration) progress {
	pods := podCountsOf(workload)
	switch {
	case pods.wanted == 0: // This includes a CronJob, which has no replicas.
		return idle
	case isPaused(workload), needsManualStep(workload):
		return idle
	case !isStatusCurrent(workload):
		return underWay
	case pods.allReady():
		return ready
	case isOverdue(workload, pods, elapsed):
		return stuck
	}
	return underWay
}

// podCounts are the numbers in a workload's status, whose names differ between kinds.
type podCounts struct {
	// existing counts the pods of all templates, and updated those of the present one.
	wanted, existing, updated, available int
}

func podCountsOf(workload *resource.Resource) podCounts {
	status := workload.Node.Get("status")
	if workload.Kind == "DaemonSet" {
		return podCounts{
			wanted:    intField(status.Get("desiredNumberScheduled")),
			existing:  intField(status.Get("currentNumberScheduled")),
			updated:   intField(status.Get("updatedNumberScheduled")),
			available: intField(status.Get("numberAvailable")),
		}
	}
	return podCounts{
		wanted:    intField(workload.Node.Get("spec").Get("replicas")),
		existing:  intField(status.Get("replicas")),
		updated:   intField(status.Get("updatedReplicas")),
		available: intField(status.Get("availableReplicas")),
	}
}

// allReady reports whether all the wanted pods are available on the present template. The old pods
// must be gone, because they count as available too.
func (c podCounts) allReady() bool {
	return c.updated >= c.wanted && c.existing <= c.updated && c.available >= c.wanted
}

func isPaused(workload *resource.Resource) bool {
	spec := workload.Node.Get("spec")
	return fieldpath.Text(spec.Get("paused")) == "true" || fieldpath.Text(spec.Get("suspend")) == "true"
}

// needsManualStep reports whether some pods keep their template until somebody deletes them, or
// lowers the partition.
func needsManualStep(workload *resource.Resource) bool {
	strategy := workload.Node.Get("spec").Get("updateStrategy")
	return fieldpath.Text(strategy.Get("type")) == "OnDelete" || intField(strategy.Get("rollingUpdate").Get("partition")) > 0
}

// isStatusCurrent reports whether the status describes the present spec.
func isStatusCurrent(workload *resource.Resource) bool {
	generation := intField(workload.Node.Get("metadata").Get("generation"))
	return intField(workload.Node.Get("status").Get("observedGeneration")) >= generation
}

// isOverdue reports whether a rollout that is not ready has taken too long.
func isOverdue(workload *resource.Resource, pods podCounts, elapsed time.Duration) bool {
	switch progressingReason(workload) {
	case "ProgressDeadlineExceeded":
		return true
	case "", "NewReplicaSetAvailable":
		// Kubernetes keeps no deadline in these cases. Only a Deployment has the condition, and it
		// stops timing a rollout once the pods have been ready, however briefly.
		return elapsed > podDeadline*time.Duration(max(pods.updated, 1))
	}
	return false // The Deployment's own deadline is still running.
}

// progressingReason returns the reason of the condition Progressing, or "".
func progressingReason(workload *resource.Resource) string {
	for _, condition := range workload.Node.Get("status").Get("conditions").Items() {
		if fieldpath.Text(condition.Get("type")) == "Progressing" {
			return fieldpath.Text(condition.Get("reason"))
		}
	}
	return ""
}

// intField returns the value of an integer field. The API server leaves out a field that is 0, so
// a missing field gives 0.
func intField(field *yamledit.Node) int {
	n, _ := strconv.Atoi(fieldpath.Text(field))
	return n
}
