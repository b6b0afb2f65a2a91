package workspace

import (
	"context"
	"slices"

	"berth.fn/berth/fn/internal/command/audit"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// ListDecisions has later runs say what they have decided for each resource, as Decisions needs.
func (w *Workspace) ListDecisions() { w.listsDecided = true }

// Decisions returns what the units under the paths want a cluster to run. No unit may have failed. For a Pod that
// none of them deploys, decide runs the policy that has an admission policy, or else that of the first unit.
func (w *Workspace) Decisions(ctx context.Context, decide Step) audit.Repository {
	var repository audit.Repository
	var main *Unit
	for _, u := range w.active() {
		decided := w.decided(ctx, u, Plan{})
		repository.Decided = append(repository.Decided, decided...)
		repository.Unrendered = append(repository.Unrendered, u.excludedReleases(decided)...)
		if l := u.policy.lock.Lock(); !slices.Contains(repository.Locks, l) {
			repository.Locks = append(repository.Locks, l)
			repository.Registries = append(repository.Registries, u.policy.engine.Policy().Spec.Registries...)
		}
		if main == nil || u.isAdmission && !main.isAdmission {
			main = u
		}
	}
	repository.Decide = func(items []*resource.Resource) []engine.Decided {
		job := w.newJob(main.policy.engine, items, nil)
		job.Input.ListsDecided = true
		job.Sources.Offline = true
		return decide(ctx, job).Decided
	}
	return repository
}
