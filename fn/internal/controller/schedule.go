package controller

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// schedule moves the pins whose tags have moved. It only sets the refresh
// annotation, and the webhook swaps the digests in that request. An image that it
// wrote itself would become its field, and the author's next server-side apply
// would fail with a conflict.
type schedule struct {
	every    time.Duration
	policy   *policyFile
	api      apiServer
	webhooks func() registration
	// unfinished are the rollouts that the previous pass has left.
	unfinished map[workloadID]trial
}

// Start implements manager.Runnable, which makes it run on the leader only.
func (s *schedule) Start(ctx context.Context) error {
	// The first pass only leaves the webhook time to come up. If it waited for a whole
	// period, a controller that restarts often would never make one.
	if sleep(ctx, min(s.every, time.Minute)) {
		wait.NonSlidingUntilWithContext(ctx, s.pass, s.every)
	}
	return nil
}

// pass is one round over all workloads.
type pass struct {
	*schedule
	cache *cache
	// revision is the policy as the pass began. The cache's verdicts on signatures hold for no other.
	revision *revision
	evidence *evidence
}

func (s *schedule) pass(ctx context.Context) {
	revision := s.policy.current.Load()
	p := pass{schedule: s, revision: revision, cache: newPassCache(revision.registries), evidence: newEvidence()}
	found, err := p.survey(ctx)
	if err != nil {
		// The workloads that were missed may hold the evidence against a build.
		if ctx.Err() == nil {
			slog.Error("the pass cannot see all workloads, and so moves none", "error", err)
		}
		return
	}
	unpinnedWorkloads.Set(float64(found.bare))
	waiting := p.rollOut(ctx, found.due)
	s.unfinished = p.evidence.trials
	if ctx.Err() == nil {
		lastPass.SetToCurrentTime()
		slog.Info("finished a pass", "workloads", found.seen, "due", len(found.due), "waiting", waiting)
	}
}

// rollOut updates each workload when the evidence allows it. It waits for rollouts
// during half a period, and returns how many workloads it leaves to the next pass.
func (p pass) rollOut(ctx context.Context, due []candidate) (waiting int) {
	queue := slices.Clone(due)
	slices.SortFunc(queue, compareCandidates)
	deadline := time.Now().Add(p.every / 2)
	poll, polled := min(p.every/8, 10*time.Second), time.Now()
	for {
		failedRollouts.Set(float64(p.evidence.failures()))
		delay := poll
		next := p.evidence.next(queue)
		if next >= 0 {
			updated := p.update(ctx, queue[next].id)
			queue = slices.Delete(queue, next, next+1)
			if !updated {
				continue
			}
			delay = pause(p.every, len(due))
		} else if !p.evidence.expectsMore() || time.Now().After(deadline) {
			return len(queue)
		}
		if !sleep(ctx, delay) {
			return len(queue)
		}
		// In a large cluster, the updates are close together and many rollouts are under way.
		if time.Since(polled) >= poll {
			p.followRollouts(ctx)
			polled = time.Now()
		}
	}
}

// pause returns the time between n updates, so that a rebuilt base image does not
// restart everything at once. They take at most half a period.
func pause(period time.Duration, n int) time.Duration {
	return min(period/2/time.Duration(n), time.Minute)
}

// update refreshes a workload, unless it was paused or deployed while it waited, or
// its builds have turned out bad. It reports whether a pin has moved.
func (p pass) update(ctx context.Context, id workloadID) bool {
	var before, after *resource.Resource
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		before, err = p.api.get(ctx, id.resource())
		if before == nil {
			return err
		}
		moves, _ := p.check(ctx, before)
		builds := p.allowed(ctx, before, moves)
		if builds == nil {
			return nil
		}
		annotations := map[string]*string{admit.RefreshAnnotation: new(admit.RefreshTo(builds))}
		note := p.newRollout(before, builds)
		if note != nil {
			annotations[admit.RolloutAnnotation] = note.annotation()
		}
		after, err = p.api.annotate(ctx, before, annotations)
		return err
	})
	if err != nil {
		p.fail(ctx, cmp.Or(before, id.resource()), err.Error())
	}
	if after == nil {
		return false
	}
	p.observe(ctx, after, p.evidence.trials)
	moves := p.admitter(after).Moves(before, after)
	if moves == nil {
		p.fail(ctx, after, "the refresh moved no pin: unless the tag has just moved again, check that the webhook is up, and is called for this workload")
		return false
	}
	scheduledUpdates.WithLabelValues("updated").Inc()
	for _, m := range moves {
		slog.Info("moved a pin", "object", after.String(), "image", m.Image, "old", m.Old, "new", m.New)
		message := fmt.Sprintf("%s moved from %s to %s", m.Image, m.Old, m.New)
		if m.Old == "" {
			message = fmt.Sprintf("%s had no digest, and is pinned to %s", m.Image, m.New)
		}
		p.event(ctx, after, corev1.EventTypeNormal, "Updated", message)
	}
	return true
}

// allowed returns the builds of those moves that no evidence speaks against, and reports the others.
func (p pass) allowed(ctx context.Context, workload *resource.Resource, moves []admit.Move) []admit.Build {
	usable := p.evidence.usable(moves)
	if len(usable) < len(moves) {
		scheduledUpdates.WithLabelValues("held").Inc()
	}
	for _, m := range moves {
		against := p.evidence.against(m.To())
		if against == nil {
			continue
		}
		slog.Warn("holding a build back", "object", workload.String(), "build", m.To(), "because", against.id.resource().String()+" "+against.what)
		// The other workload may be another tenant's, so only the log names it.
		p.event(ctx, workload, corev1.EventTypeWarning, "UpdateHeld", fmt.Sprintf(
			"%s is held back, because another workload %s: push a new build, or refresh this workload to take it anyway", m.To(), against.what))
	}
	return usable
}

// newRollout returns the note for a workload that is about to get builds, or nil if
// its rollout would show nothing about them.
func (p pass) newRollout(workload *resource.Resource, builds []admit.Build) *rollout {
	state := progressOf(workload, 0)
	if state == idle {
		return nil
	}
	if state != ready {
		// It would fail whatever it ran, so it is judged only where no other workload has been.
		builds = slices.DeleteFunc(slices.Clone(builds), func(b admit.Build) bool { return p.evidence.proven[b] })
	}
	if len(builds) == 0 {
		return nil
	}
	unfinished := p.evidence.trials[idOf(workload)].builds
	return &rollout{Builds: slices.Concat(builds, unfinished), Since: time.Now().UTC().Truncate(time.Second)}
}

// sleep reports whether the time has passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
