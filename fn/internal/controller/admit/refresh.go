package admit

// A refresh moves a workload's pins to the builds that their tags have now. A user or the schedule
// asks for one by changing an annotation, and the webhook swaps the digests in that request. This
// file also has the dry runs by which the schedule finds the workloads that need a refresh.

import (
	"context"
	"slices"
	"strings"
	"time"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// RefreshAnnotation asks for a refresh whenever it gets a new value. If the value names builds, the
// pins move only to those.
const RefreshAnnotation = "berth.fn/refresh"

// RolloutAnnotation holds the schedule's note of a rollout that it has begun. This package only
// carries it over when a workload is deployed again.
const RolloutAnnotation = "berth.fn/rollout"

// NewRefreshValue returns a value for RefreshAnnotation: the time, which makes the value new, and
// then the builds. Naming them keeps a workload from getting a build that was pushed after the
// schedule had tried these.
func NewRefreshValue(builds []Build) string {
	return time.Now().UTC().Format(time.RFC3339Nano) + " " + formatBuilds(builds)
}

// DueMoves returns the moves that a refresh of a stored object would make.
func (a Admitter) DueMoves(ctx context.Context, stored *resource.Resource) ([]Move, report.Results) {
	out := a.applyPolicy(ctx, Request{Object: stored}, refreshing, moveFilter{rolledBack: RolledBack(stored)})
	return a.Moves(stored, stored.As(out.object)), out.results
}

// IsUnpinned reports whether a stored object has an image that the policy would pin, and
// that has no digest. It asks no registry.
func (a Admitter) IsUnpinned(ctx context.Context, stored *resource.Resource) bool {
	// With registries that answer everything, each image that the policy would pin gets a digest.
	// The receiver is a copy, so the caller's Admitter keeps its registries.
	a.Registries = permissiveRegistries{Verifier: a.Registries}
	out := a.applyPolicy(ctx, Request{Object: stored}, deploying, moveFilter{})
	return slices.ContainsFunc(a.Moves(stored, stored.As(out.object)), Move.IsFirstPin)
}

// permissiveRegistries stands in for registries that have every tag and every signature. It is only
// for IsUnpinned, whose edited object is never stored.
type permissiveRegistries struct{ engine.Verifier }

func (permissiveRegistries) Resolve(_ context.Context, lookups []engine.Lookup) []engine.Answer {
	answer := engine.Answer{Digest: "sha256:" + strings.Repeat("0", 64)}
	return slices.Repeat([]engine.Answer{answer}, len(lookups))
}

func (permissiveRegistries) Verify(_ context.Context, check engine.SignatureCheck) []error {
	return make([]error, len(check.Entries))
}
