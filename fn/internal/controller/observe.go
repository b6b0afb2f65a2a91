package controller

// This file fills in the evidence (evidence.go) from the workloads that run the builds.
//
// When the schedule gives a workload new builds, it leaves a rollout note in an annotation. The
// builds are then on trial. Each later look at the workload has one of three outcomes:
//
//   - The rollout is still under way, and the trial goes on.
//   - The workload has stayed ready for long enough. The note is removed, and the builds are proven.
//   - The rollout is stuck. The note is marked as failed, which holds the builds back from others.

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// followRollouts reads each workload that is on trial again, and updates the evidence.
func (p pass) followRollouts(ctx context.Context) {
	// The keys are copied, because the loop changes the map.
	for _, id := range slices.Collect(maps.Keys(p.evidence.trials)) {
		workload, err := p.api.get(ctx, id.resource())
		if err != nil {
			continue // It stays on trial until it can be read.
		}
		if workload == nil {
			delete(p.evidence.trials, id) // The workload has been deleted.
			continue
		}
		p.observeAndUpdateNote(ctx, workload, p.evidence.trials[id])
	}
}

// observeAndUpdateNote adds what a workload shows about its builds to the evidence. If the workload's
// rollout has just failed or ended, it writes that to the cluster. earlier is the workload's trial
// as it was last seen, or the zero value.
func (p pass) observeAndUpdateNote(ctx context.Context, workload *resource.Resource, earlier trial) {
	id := idOf(workload)
	for _, build := range admit.RolledBack(workload) {
		p.evidence.rolledBack[build] = id
	}
	builds := p.admitter(workload).Builds(workload)
	note := rolloutNoteOf(workload, builds)
	if note != nil {
		current, isOver := p.assessRollout(workload, note, earlier)
		if current.failed && !note.Failed {
			p.markRolloutFailed(ctx, workload, *note)
		}
		if !isOver {
			p.evidence.trials[id] = current
			return
		}
		p.writeRolloutNote(ctx, workload, nil) // This removes the note.
	}
	delete(p.evidence.trials, id)
	if progressOf(workload, unknownAge) == ready {
		for _, build := range builds {
			p.evidence.proven[build] = true
		}
	}
}

// assessRollout returns the present state of a rollout, and changes nothing. A rollout is over when
// it has succeeded, or can show nothing more about its builds. A rollout that has failed is not
// over, because it has to go on holding its builds back.
func (p pass) assessRollout(workload *resource.Resource, note *rolloutNote, earlier trial) (current trial, isOver bool) {
	current = trial{builds: note.Builds, failed: note.Failed}
	if len(note.Builds) == 0 {
		return current, true // The workload has been moved to other builds.
	}
	switch progressOf(workload, time.Since(note.Since)) {
	case idle:
		// Pausing a broken workload or scaling it to zero must not send the build on to the next.
		return current, !note.Failed
	case ready:
		current.readySince = earlier.readySince
		if current.readySince.IsZero() {
			current.readySince = time.Now()
		}
		return current, time.Since(current.readySince) >= p.minReadyTime()
	case stuck:
		current.failed = true
	}
	return current, false
}

// markRolloutFailed stores the failure in the workload's note, and reports it. If the note cannot be
// stored, it reports nothing, because the next look at the workload will find the failure again.
func (p pass) markRolloutFailed(ctx context.Context, workload *resource.Resource, note rolloutNote) {
	note.Failed = true
	isStored := p.writeRolloutNote(ctx, workload, &note)
	if isStored {
		p.reportFailedRollout(ctx, workload, note.Builds)
	}
}

// writeRolloutNote stores a workload's note, or removes it if note is nil. If that fails, the next look
// at the workload tries again.
func (p pass) writeRolloutNote(ctx context.Context, workload *resource.Resource, note *rolloutNote) (succeeded bool) {
	_, err := p.api.annotate(ctx, workload, map[string]*string{admit.RolloutAnnotation: note.annotation()})
	if err == nil {
		return true
	}
	if !apierrors.IsConflict(err) && !isShuttingDown(ctx) {
		slog.Warn("cannot note the state of a rollout", "object", workload.String(), "error", err)
	}
	return false
}
