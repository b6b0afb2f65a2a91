package controller

import (
	"context"
	"log/slog"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// reportCheck reports what kept a workload's pins from being checked. Other
// warnings were shown when the workload was deployed.
func (p pass) reportCheck(ctx context.Context, workload *resource.Resource, results report.Results) {
	var problems []string
	onlyOutage := true
	for _, r := range results {
		switch {
		case r.Reason.IsOutage():
			problems = append(problems, message(r))
		case r.Severity == report.Error, r.Reason == report.NotFound, r.Reason == report.Unauthorized, r.Reason == report.InvalidResponse:
			problems, onlyOutage = append(problems, message(r)), false
		}
	}
	switch why := strings.Join(problems, "; "); {
	case problems == nil:
	case onlyOutage:
		p.logFailure(ctx, workload, why) // An outage would otherwise give every workload an Event.
	default:
		p.fail(ctx, workload, why)
	}
}

func (p pass) fail(ctx context.Context, workload *resource.Resource, why string) {
	p.logFailure(ctx, workload, why)
	p.event(ctx, workload, corev1.EventTypeWarning, "UpdateFailed", why)
}

func (pass) logFailure(ctx context.Context, workload *resource.Resource, why string) {
	if ctx.Err() == nil { // Otherwise the cause is the shutdown.
		scheduledUpdates.WithLabelValues("failed").Inc()
		slog.Warn("cannot update a workload", "object", workload.String(), "error", why)
	}
}

// event writes an Event directly. A recorder may drop it, or merge it with the
// one about another pin of the same workload.
func (p pass) event(ctx context.Context, workload *resource.Resource, eventType, reason, message string) {
	now := metav1.Now()
	err := p.api.createEvent(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{GenerateName: name + "-", Namespace: workload.Namespace},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: workload.APIVersion, Kind: workload.Kind, Namespace: workload.Namespace, Name: workload.Name, UID: types.UID(metadata(workload, "uid")),
		},
		Type: eventType, Reason: reason, Message: message,
		Source: corev1.EventSource{Component: name}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	})
	if err != nil && ctx.Err() == nil {
		slog.Warn("cannot write an Event", "object", workload.String(), "error", err)
	}
}
