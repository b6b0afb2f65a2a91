package admit

import (
	"context"
	"slices"
	"strings"
	"time"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/engine"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// RefreshAnnotation asks for an object's scheduled pins to be looked up again
// whenever it gets a new value. If the value names builds, pins move to no others.
const RefreshAnnotation = "berth.fn/refresh"

// RolloutAnnotation is the schedule's note of a rollout that it has begun.
const RolloutAnnotation = "berth.fn/rollout"

// RefreshTo returns a new value for the refresh annotation. Naming the builds keeps a
// workload from getting one that was pushed after they were tried.
func RefreshTo(builds []Build) string {
	return time.Now().UTC().Format(time.RFC3339Nano) + " " + formatBuilds(builds)
}

// Due returns the moves that a refresh of a stored object would make.
func (a Admitter) Due(ctx context.Context, stored *resource.Resource) ([]Move, report.Results) {
	refreshed, results := a.run(ctx, Request{Object: stored}, config.Update, &limits{rolledBack: RolledBack(stored)})
	return a.Moves(stored, stored.As(refreshed)), results
}

// IsBare reports whether a stored object has an image that the policy would pin, and
// that has no digest. It asks no registry.
func (a Admitter) IsBare(ctx context.Context, stored *resource.Resource) bool {
	a.Registries = anyDigest{a.Registries}
	pinned, _ := a.run(ctx, Request{Object: stored}, config.Apply, &limits{})
	return slices.ContainsFunc(a.Moves(stored, stored.As(pinned)), func(m Move) bool { return m.Old == "" })
}

// anyDigest stands in for registries that have every tag, and every signature.
type anyDigest struct{ engine.Verifier }

func (anyDigest) Resolve(_ context.Context, lookups []engine.Lookup) []engine.Answer {
	return slices.Repeat([]engine.Answer{{Digest: "sha256:" + strings.Repeat("0", 64)}}, len(lookups))
}

func (anyDigest) Verify(_ context.Context, check engine.SignatureCheck) []error {
	return make([]error, len(check.Entries))
}
