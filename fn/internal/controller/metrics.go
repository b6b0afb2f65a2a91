package controller

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"berth.fn/berth/fn/internal/api/report"
)

// The metrics are added to controller-runtime's registry, which already has the webhook's latency.
// docs/reference/controller.md lists the values of their labels.
var (
	admissions = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "berth_admissions_total",
		Help: "Admission requests, by the action taken and whether they were patched, unchanged or denied.",
	}, []string{"action", "result"})

	registryLookups = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "berth_registry_lookups_total",
		Help: "Look-ups that the cache could not answer, by Found or the reason of the failure.",
	}, []string{"result"})

	scheduledUpdates = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "berth_scheduled_updates_total",
		Help: "Workloads whose pins the schedule has updated, has held back, or failed to check or update.",
	}, []string{"result"})

	unpinnedWorkloads = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
		Name: "berth_unpinned_workloads",
		Help: "Workloads in which the last pass found an image without the digest that the policy asks for.",
	})

	failedRollouts = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
		Name: "berth_failed_rollouts",
		Help: "Workloads that have not become ready on a build that the schedule gave them.",
	})

	lastPass = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
		Name: "berth_schedule_last_pass_timestamp_seconds",
		Help: "When this replica last finished a pass over all workloads, or 0.",
	})

	policyValid = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
		Name: "berth_policy_valid",
		Help: "Is 0 if the policy file is invalid or the webhooks cannot enforce it, and otherwise 1.",
	})
)

// countLookup counts a request to a registry. failure is "" if it has succeeded.
func countLookup(failure report.Reason) {
	result := "Found"
	if failure != "" {
		result = string(failure)
	}
	registryLookups.WithLabelValues(result).Inc()
}
