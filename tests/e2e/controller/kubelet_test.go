//go:build e2e

package controller

import (
	"net/http"
	"slices"
	"sync"
	"time"
)

// runPods does a kubelet's part until the test ends: it reports each pod of the
// namespace as ready, unless its images are among those that are broken.
func (s *space) runPods(broken ...string) {
	const status = `{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True","lastTransitionTime":"2020-01-01T00:00:00Z"}]}}`
	var running sync.WaitGroup
	s.t.Cleanup(running.Wait)
	running.Go(func() {
		for ; s.t.Context().Err() == nil; time.Sleep(200 * time.Millisecond) {
			// A request that fails is made again in the next round.
			var pods struct{ Items []workload }
			_ = cluster.Get(s.path("Pod"), &pods)
			for _, pod := range pods.Items {
				if pod.Status.Phase != "Running" && !slices.Contains(broken, pod.images()) {
					_ = cluster.Call(http.MethodPatch, s.path("Pod")+"/"+pod.Name+"/status", []byte(status), nil)
				}
			}
		}
	})
}

// awaitReady waits until a Deployment has a pod that is ready.
func (s *space) awaitReady(name string) {
	s.t.Helper()
	await(s.t, name+" to be ready", func() bool { return s.get("Deployment", name).Status.AvailableReplicas > 0 })
}

// addNode makes a node with the namespace's name. It returns the fields that confine a pod to it.
func (s *space) addNode() string {
	s.t.Helper()
	label := "{own: " + s.namespace + "}"
	must(s.t, cluster.Post("/api/v1/nodes", "{metadata: {name: "+s.namespace+", labels: "+label+"}, spec: {taints: [{key: own, effect: NoSchedule}]}}"))
	return "nodeSelector: " + label + ", tolerations: [{key: own, operator: Exists}]"
}
