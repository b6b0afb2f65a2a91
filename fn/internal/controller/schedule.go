package controller

// The schedule keeps pinned images up to date. When a tag has been pushed again, it moves the
// workloads that are pinned to that tag to the new build. It makes one pass over the cluster in
// each period, and a pass has two steps:
//
//  1. survey (survey.go) lists the workloads, and asks the registries which pins are due to move.
//     It also gathers the evidence: the builds on which workloads are ready or have failed (observe.go).
//  2. rollOut updates the workloads one at a time, as the evidence allows (evidence.go).

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// schedule runs the passes. It never writes an image. It only sets the refresh annotation, and the
// webhook swaps the digests within that request. If the schedule wrote an image itself, it would
// become the manager of that field, and the author's next server-side apply would fail with a conflict.
type schedule struct {
	period   time.Duration
	policy   *policyFile
	api      apiServer
	webhooks func() webhookList
	// unfinished are the rollouts that were under way or had failed when the previous pass ended.
	unfinished map[workloadID]trial
}

// Start implements manager.Runnable, which makes it run on the leader only.
func (s *schedule) Start(ctx context.Context) error {
	// The first pass waits only long enough for the webhook to come up. If it waited for a whole
	// period, a controller that restarts often would never make a pass.
	if sleep(ctx, min(s.period, time.Minute)) {
		wait.NonSlidingUntilWithContext(ctx, s.runPass, s.period)
	}
	return nil
}

// timeBetweenUpdates returns the pause after each update, which keeps a rebuilt base image from
// restarting everything at once. All the pauses together take at most half a period. updates must
// not be 0. It never is, because a pause follows an update.
func (s *schedule) timeBetweenUpdates(updates int) time.Duration {
	return min(s.period/2/time.Duration(updates), time.Minute)
}

// pollInterval is the time between two looks at the rollouts that are under way.
func (s *schedule) pollInterval() time.Duration { return min(s.period/8, 10*time.Second) }

// minReadyTime is how long a workload has to stay ready to prove a build. Being ready once is not
// enough, because a pod without a readiness probe is ready for a moment even if it then crashes.
func (s *schedule) minReadyTime() time.Duration { return min(s.period/8, time.Minute) }

// pass is one round over all workloads.
type pass struct {
	*schedule
	// revision is the policy as the pass began. The pass keeps it to the end, because the
	// signatures in the cache were checked against its signers.
	revision *revision
	cache    *cache
	evidence *evidence
}

func (s *schedule) runPass(ctx context.Context) {
	revision := s.policy.current.Load()
	p := pass{schedule: s, revision: revision, cache: newPassCache(revision.registries), evidence: newEvidence()}
	found, err := p.survey(ctx)
	if err != nil {
		// The workloads that were missed may hold the evidence against a build.
		if !isShuttingDown(ctx) {
			slog.Error("the pass cannot see all workloads, and so moves none", "error", err)
		}
		return
	}
	unpinnedWorkloads.Set(float64(found.unpinned))
	waiting := p.rollOut(ctx, found.due)
	s.unfinished = p.evidence.trials
	if !isShuttingDown(ctx) {
		lastPass.SetToCurrentTime()
		slog.Info("finished a pass", "workloads", found.seen, "due", len(found.due), "waiting", waiting)
	}
}

// rollOut updates each workload when the evidence allows it. It stops waiting for rollouts after
// half a period, and returns how many workloads it leaves to the next pass.
func (p pass) rollOut(ctx context.Context, due []candidate) (waiting int) {
	queue := slices.SortedFunc(slices.Values(due), compareCandidates)
	deadline := time.Now().Add(p.period / 2)
	lastPoll := time.Now()
	// Each round takes a workload off the queue, or waits for a rollout until the deadline, or returns.
	for {
		failedRollouts.Set(float64(p.evidence.countFailed()))
		var delay time.Duration
		next := p.evidence.nextInQueue(queue)
		switch {
		case next >= 0:
			moved := p.update(ctx, queue[next].id)
			queue = slices.Delete(queue, next, next+1)
			if !moved {
				continue
			}
			delay = p.timeBetweenUpdates(len(due))
		case p.evidence.hasRolloutUnderWay() && time.Now().Before(deadline):
			delay = p.pollInterval()
		default:
			return len(queue)
		}
		if !sleep(ctx, delay) {
			return len(queue)
		}
		// In a large cluster the updates are close together, and many rollouts are under way. Reading
		// all those workloads after each update would take too many requests.
		if time.Since(lastPoll) >= p.pollInterval() {
			p.followRollouts(ctx)
			lastPoll = time.Now()
		}
	}
}

// update reads a workload again, refreshes it, and reports the outcome in the log and in Events. It
// returns whether a pin has moved. None does if the workload was paused, deployed or deleted while
// it waited in the queue, or if its builds are now held back.
func (p pass) update(ctx context.Context, id workloadID) (moved bool) {
	var before, after *resource.Resource
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var err error
		before, err = p.api.get(ctx, id.resource())
		if err != nil || before == nil {
			return err
		}
		after, err = p.refresh(ctx, before)
		return err
	})
	if err != nil {
		if before == nil {
			before = id.resource() // The workload could not be read, but the report needs its name.
		}
		p.reportFailure(ctx, before, err.Error())
		return false
	}
	if after == nil {
		return false // The workload is gone, or has no pin that may move.
	}
	p.observeAndUpdateNote(ctx, after, p.evidence.trials[id])
	moves := p.admitter(after).Moves(before, after)
	if moves == nil {
		p.reportFailure(ctx, after, "the refresh moved no pin: unless the tag has just moved again, check that the webhook is up, and is called for this workload")
		return false
	}
	p.reportMoves(ctx, after, moves)
	return true
}

// refresh has the webhook move a workload's pins that are due, and reports any that are held back.
// It returns the workload as it is then stored. If no pin may move, it writes nothing and returns nil.
func (p pass) refresh(ctx context.Context, workload *resource.Resource) (*resource.Resource, error) {
	moves, _ := p.findDueMoves(ctx, workload) // The survey has reported the results.
	builds := p.evidence.allowedBuilds(moves)
	if len(builds) < len(moves) {
		p.reportHeld(ctx, workload, moves)
	}
	if builds == nil {
		return nil, nil
	}
	annotations := map[string]*string{admit.RefreshAnnotation: new(admit.NewRefreshValue(builds))}
	note := p.newRolloutNote(workload, builds)
	if note != nil {
		annotations[admit.RolloutAnnotation] = note.annotation()
	}
	return p.api.annotate(ctx, workload, annotations)
}

// newRolloutNote returns the note for a workload that is about to get builds, or nil if
// its rollout would show nothing about them.
func (p pass) newRolloutNote(workload *resource.Resource, builds []admit.Build) *rolloutNote {
	state := progressOf(workload, unknownAge)
	if state == idle {
		return nil
	}
	var onTrial []admit.Build
	for _, build := range builds {
		// A workload that is not ready now may fail whatever it runs. Its failure must not hold back
		// a build that another workload has proven, so such a build is not put on trial.
		if state == ready || !p.evidence.proven[build] {
			onTrial = append(onTrial, build)
		}
	}
	if onTrial == nil {
		return nil
	}
	// The new note replaces the old one, so it takes over the builds that are still on trial.
	unfinished := p.evidence.trials[idOf(workload)].builds
	return &rolloutNote{Builds: append(onTrial, unfinished...), Since: time.Now().UTC().Truncate(time.Second)}
}

// sleep waits for d, and returns true. If ctx ends first, it returns false at once.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
