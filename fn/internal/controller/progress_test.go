package controller

import (
	"fmt"
	"testing"
	"time"
)

func TestProgressOf(t *testing.T) {
	const late = podDeadline + time.Second
	progressing := func(reason string) string { return ", conditions: [{type: Progressing, reason: " + reason + "}]" }
	for name, c := range map[string]struct {
		kind, spec, status string
		elapsed            time.Duration
		want               progress
	}{
		"done":                         {"Deployment", "replicas: 2", "replicas: 2, updatedReplicas: 2, availableReplicas: 2", late, ready},
		"an old pod is the ready one":  {"Deployment", "replicas: 1", "replicas: 2, updatedReplicas: 1, availableReplicas: 1", 0, underWay},
		"within a long deadline":       {"Deployment", "replicas: 1", "updatedReplicas: 1" + progressing("ReplicaSetUpdated"), late, underWay},
		"past its deadline":            {"Deployment", "replicas: 1", "updatedReplicas: 1" + progressing("ProgressDeadlineExceeded"), 0, stuck},
		"crashed after it was ready":   {"Deployment", "replicas: 1", "updatedReplicas: 1" + progressing("NewReplicaSetAvailable"), late, stuck},
		"paused":                       {"Deployment", "replicas: 1, paused: true", "", late, idle},
		"a partition":                  {"StatefulSet", "replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}", "", late, idle},
		"stuck on the first pod":       {"StatefulSet", "replicas: 3", "replicas: 3, updatedReplicas: 1, availableReplicas: 2", late, stuck},
		"slow, because it is large":    {"DaemonSet", "", "desiredNumberScheduled: 90, updatedNumberScheduled: 20, numberAvailable: 89", late, underWay},
		"on all its nodes":             {"DaemonSet", "", "desiredNumberScheduled: 2, currentNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2", 0, ready},
		"a DaemonSet that has no node": {"DaemonSet", "", "desiredNumberScheduled: 0", late, idle},
	} {
		const text = "{apiVersion: apps/v1, kind: %s, metadata: {name: a, generation: %d}, spec: {%s}, status: {observedGeneration: 2, %s}}"
		for generation, want := range map[int]progress{2: c.want, 3: min(c.want, underWay)} {
			workload, err := parseObject(fmt.Appendf(nil, text, c.kind, generation, c.spec, c.status))
			if err != nil {
				t.Fatal(err)
			}
			got := progressOf(workload, c.elapsed)
			if got != want {
				t.Errorf("%s, in generation %d: got %d, want %d", name, generation, got, want)
			}
		}
	}
}
