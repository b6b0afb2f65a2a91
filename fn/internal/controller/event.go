package controller

// This file tells people what the schedule has done, in the log, the metrics and Events.

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// reportMoves reports the pins that a refresh has moved.
func (p pass) reportMoves(ctx context.Context, workload *resource.Resource, moves []admit.Move) {
	scheduledUpdates.WithLabelValues("updated").Inc()
	for _, move := range moves {
		slog.Info("moved a pin", "object", workload.String(), "image", move.Image, "old", move.Old, "new", move.New)
		message := fmt.Sprintf("%s moved from %s to %s", move.Image, move.Old, move.New)
		if move.IsFirstPin() {
			message = fmt.Sprintf("%s had no digest, and is pinned to %s", move.Image, move.New)
		}
		p.writeEvent(ctx, workload, corev1.EventTypeNormal, "Updated", message)
	}
}

// reportHeld reports each move that is held back because another workload has failed on its build,
// or was rolled back from it.
func (p pass) reportHeld(ctx context.Context, workload *resource.Resource, moves []admit.Move) {
	scheduledUpdates.WithLabelValues("held").Inc()
	for _, move := range moves {
		objection := p.evidence.objectionTo(move.To())
		if objection == nil {
			continue
		}
		because := objection.workload.resource().String() + " " + objection.whatHappened
		slog.Warn("holding a build back", "object", workload.String(), "build", move.To(), "because", because)
		// The other workload may be another tenant's, so only the log names it.
		p.writeEvent(ctx, workload, corev1.EventTypeWarning, "UpdateHeld", fmt.Sprintf(
			"%s is held back, because another workload %s: push a new build, or refresh this workload to take it anyway", move.To(), objection.whatHappened))
	}
}

func (p pass) reportFailedRollout(ctx context.Context, workload *resource.Resource, builds []admit.Build) {
	slog.Warn("a rollout has failed", "object", workload.String(), "builds", builds)
	p.writeEvent(ctx, workload, corev1.EventTypeWarning, "RolloutFailed", fmt.Sprintf(
		"the pods have not become ready on %s, so the schedule gives that to no other workload: run `kubectl rollout undo`, and push a new build", builds))
}

// reportFailedCheck reports the results that kept a workload's pins from being checked, if there
// are any. It skips other warnings, which the user saw when the workload was deployed.
func (p pass) reportFailedCheck(ctx context.Context, workload *resource.Resource, results report.Results) {
	var messages []string
	onlyOutage := true
	for _, result := range results {
		if isFailedCheck(result) {
			messages = append(messages, result.WithoutSeverity())
			onlyOutage = onlyOutage && result.Reason.IsOutage()
		}
	}
	if messages == nil {
		return
	}
	why := strings.Join(messages, "; ")
	if onlyOutage {
		countAndLogFailure(ctx, workload, why) // No Event is written, because an outage would give one to every workload.
	} else {
		p.reportFailure(ctx, workload, why)
	}
}

// isFailedCheck reports whether a result is an error, or a failed look-up that the policy's
// onError has made a warning.
func isFailedCheck(result report.Result) bool {
	switch result.Reason {
	case report.NotFound, report.Unauthorized, report.InvalidResponse:
		return true
	}
	return result.Reason.IsOutage() || result.Severity == report.Error
}

func (p pass) reportFailure(ctx context.Context, workload *resource.Resource, why string) {
	countAndLogFailure(ctx, workload, why)
	p.writeEvent(ctx, workload, corev1.EventTypeWarning, "UpdateFailed", why)
}

func countAndLogFailure(ctx context.Context, workload *resource.Resource, why string) {
	if isShuttingDown(ctx) {
		return
	}
	scheduledUpdates.WithLabelValues("failed").Inc()
	slog.Warn("cannot update a workload", "object", workload.String(), "error", why)
}

// isShuttingDown reports whether the context of a long-running task has ended. Whatever is
// under way then fails, which is not worth reporting.
func isShuttingDown(ctx context.Context) bool { return ctx.Err() != nil }

// writeEvent creates an Event about a workload. client-go's recorder is not used, because it may
// drop an Event, or merge the Events about two pins of one workload.
func (p pass) writeEvent(ctx context.Context, workload *resource.Resource, eventType, reason, message string) {
	now := metav1.Now()
	err := p.api.createEvent(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{GenerateName: controllerName + "-", Namespace: workload.Namespace},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: workload.APIVersion,
			Kind:       workload.Kind,
			Namespace:  workload.Namespace,
			Name:       workload.Name,
			UID:        types.UID(metadataField(workload, "uid")),
		},
		Type:           eventType,
		Reason:         reason,
		Message:        message,
		Source:         corev1.EventSource{Component: controllerName},
		FirstTimestamp: now,
		LastTimestamp:  now,
		Count:          1,
	})
	if err != nil && !isShuttingDown(ctx) {
		slog.Warn("cannot write an Event", "object", workload.String(), "error", err)
	}
}
