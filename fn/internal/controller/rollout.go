package controller

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// podDeadline is the time that each new pod has to become ready where Kubernetes keeps
// no deadline. It is the default of a Deployment's progressDeadlineSeconds.
const podDeadline = 10 * time.Minute

// rollout is the schedule's note on a workload whose new builds have yet to become ready.
// It is kept in the cluster, so that a new leader does not try a bad build a second time.
type rollout struct {
	Builds []admit.Build `json:"builds"`
	Since  time.Time     `json:"since"`
	Failed bool          `json:"failed,omitempty"`
}

// rolloutOf returns the note on a workload, or nil. Of its builds, it keeps those that still run.
func rolloutOf(workload *resource.Resource, running []admit.Build) *rollout {
	var r rollout
	if json.Unmarshal([]byte(workload.Annotations.Get(admit.RolloutAnnotation)), &r) != nil {
		return nil
	}
	r.Builds = slices.DeleteFunc(r.Builds, func(b admit.Build) bool { return !slices.Contains(running, b) })
	return &r
}

// annotation returns the value for a merge patch, in which nil removes the note.
func (r *rollout) annotation() *string {
	if r == nil {
		return nil
	}
	text, _ := json.Marshal(r) // Strings and a time of our own cannot fail.
	return new(string(text))
}

// progress is how far the pods of a workload have followed its template.
type progress int

const (
	// idle means that a new template starts no pod, so the workload shows nothing about a build.
	idle progress = iota
	underWay
	ready
	stuck
)

// progressOf reads a workload's status. elapsed is the age of its rollout, if that is known.
func progressOf(workload *resource.Resource, elapsed time.Duration) progress {
	spec, status := workload.Node.Get("spec"), workload.Node.Get("status")
	strategy := spec.Get("updateStrategy")
	if isPaused(workload) || fieldpath.Text(strategy.Get("type")) == "OnDelete" || number(strategy.Get("rollingUpdate").Get("partition")) > 0 {
		return idle
	}
	wanted, current := number(spec.Get("replicas")), number(status.Get("replicas"))
	updated, available := number(status.Get("updatedReplicas")), number(status.Get("availableReplicas"))
	observed := number(status.Get("observedGeneration")) >= number(workload.Node.Get("metadata").Get("generation"))
	if workload.Kind == "DaemonSet" {
		wanted, current = number(status.Get("desiredNumberScheduled")), number(status.Get("currentNumberScheduled"))
		updated, available = number(status.Get("updatedNumberScheduled")), number(status.Get("numberAvailable"))
	}
	reason := progressingReason(status)
	// A Deployment's own deadline ends once its pods have been ready, however briefly.
	hasDeadline := reason != "" && reason != "NewReplicaSetAvailable"
	switch {
	case wanted == 0: // This includes a CronJob.
		return idle
	case !observed:
		return underWay
	case updated >= wanted && current <= updated && available >= wanted:
		return ready
	case reason == "ProgressDeadlineExceeded", !hasDeadline && elapsed > podDeadline*time.Duration(max(updated, 1)):
		return stuck
	}
	return underWay
}

func progressingReason(status *yamledit.Node) string {
	for _, condition := range status.Get("conditions").Items() {
		if fieldpath.Text(condition.Get("type")) == "Progressing" {
			return fieldpath.Text(condition.Get("reason"))
		}
	}
	return ""
}

func isPaused(workload *resource.Resource) bool {
	spec := workload.Node.Get("spec")
	return fieldpath.Text(spec.Get("paused")) == "true" || fieldpath.Text(spec.Get("suspend")) == "true"
}

// number reads an integer field, which the API server leaves out if it is 0.
func number(field *yamledit.Node) int {
	n, _ := strconv.Atoi(fieldpath.Text(field))
	return n
}
