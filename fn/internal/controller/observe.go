package controller

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// followRollouts looks at each unfinished rollout again.
func (p pass) followRollouts(ctx context.Context) {
	for _, id := range slices.Collect(maps.Keys(p.evidence.trials)) {
		workload, err := p.api.get(ctx, id.resource())
		switch {
		case err != nil: // It stays on trial until it can be read.
		case workload == nil:
			delete(p.evidence.trials, id)
		default:
			p.observe(ctx, workload, p.evidence.trials)
		}
	}
}

// observe adds what a workload shows about its builds to the evidence. earlier has its
// trial as it was last seen, if it had one.
func (p pass) observe(ctx context.Context, workload *resource.Resource, earlier map[workloadID]trial) {
	id, builds := idOf(workload), p.admitter(workload).Builds(workload)
	for _, build := range admit.RolledBack(workload) {
		p.evidence.rolledBack[build] = id
	}
	note := rolloutOf(workload, builds)
	if note != nil {
		t, over := p.judge(ctx, workload, note, earlier[id])
		if !over {
			p.evidence.trials[id] = t
			return
		}
		p.writeNote(ctx, workload, nil)
	}
	delete(p.evidence.trials, id)
	if progressOf(workload, 0) == ready {
		for _, build := range builds {
			p.evidence.proven[build] = true
		}
	}
}

// judge returns the state of a rollout, unless it has succeeded or can show nothing more.
func (p pass) judge(ctx context.Context, workload *resource.Resource, note *rollout, earlier trial) (t trial, over bool) {
	t = trial{builds: note.Builds, failed: note.Failed}
	state := progressOf(workload, time.Since(note.Since))
	switch {
	case len(note.Builds) == 0:
		return t, true
	case state == idle:
		// Pausing a broken workload or scaling it to zero must not send the build on to the next.
		return t, !note.Failed
	case state == ready:
		// A pod without a readiness probe is ready for a moment even if it then crashes.
		t.readySince = earlier.readySince
		if t.readySince.IsZero() {
			t.readySince = time.Now()
		}
		return t, time.Since(t.readySince) >= min(p.every/8, time.Minute)
	case state == stuck && !note.Failed:
		t.failed, note.Failed = true, true
		if p.writeNote(ctx, workload, note) {
			slog.Warn("a rollout has failed", "object", workload.String(), "builds", note.Builds)
			p.event(ctx, workload, corev1.EventTypeWarning, "RolloutFailed", fmt.Sprintf(
				"the pods have not become ready on %s, so the schedule gives that to no other workload: run `kubectl rollout undo`, and push a new build", note.Builds))
		}
	}
	return t, false
}

// writeNote stores or removes a workload's note. If that fails, the next look at it tries again.
func (p pass) writeNote(ctx context.Context, workload *resource.Resource, note *rollout) bool {
	_, err := p.api.annotate(ctx, workload, map[string]*string{admit.RolloutAnnotation: note.annotation()})
	if err != nil && !apierrors.IsConflict(err) && ctx.Err() == nil {
		slog.Warn("cannot note the state of a rollout", "object", workload.String(), "error", err)
	}
	return err == nil
}
