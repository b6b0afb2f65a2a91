package engine

import (
	"slices"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/crd"
	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Outcome is what came of a run.
type Outcome struct {
	// Items has an entry for each of the input's, with every edit that succeeded. An
	// item without edits is the very node that came in. The difference can be
	// spliced into the item's text, or turned into a patch.
	Items   []*yamledit.Node
	Results report.Results
	// Ignored are the warnings that the policy's ignore list keeps out of Results.
	Ignored report.Results
	// LockChanges is what to store in the lock, if Sources.CanSaveLock was set.
	LockChanges lock.Changes
	// Moves are the pins that changed or entered the lock, sorted.
	Moves []Move
	// ChartMoves is the same for charts.
	ChartMoves []ChartMove
	// Secrets holds the values to hide in the name of a pin's image, or of a chart. It has an entry for
	// those of each release that takes values from a Secret.
	Secrets map[string]*resource.Secrets
	// Images has every image, and the places of which the policy asks nothing. Their settings are
	// filled in only if the run had the Extra called Inventory.
	Images []Image
	// Edits are those that the policy asks for, if the run had the Extra called Decisions.
	Edits []Edit
	// Decided has an entry for each resource that leads to Pods, if the input asks for that.
	Decided []Decided
	// Pairs are the tags and digests that authors have written, and no record accounts for.
	Pairs []imageref.Ref
	// Named says for each pattern of the Selection's Only whether it matched a pin.
	Named []bool
	// Unfinished says that a registry was too slow or out of reach, so that
	// another run may get further.
	Unfinished bool

	// usage is nil for a run that stopped before it planned anything.
	usage []plan.Usage
	// crds and releaseKinds are those that the run had, for Audit. A build drops the CRDs that are
	// local config.
	crds         *crd.Set
	releaseKinds []ReleaseKind
	// copies are the references, as authored, that had the digest of another tag.
	copies []string
	// releases are those whose charts were rendered.
	releases []*object
}

// with completes an outcome with what became of each resource.
func (out Outcome) with(items []*resource.Resource, objects []*object) Outcome {
	var results report.Results
	inventories := make([][]Image, len(objects))
	for i, o := range objects {
		results = append(results, o.results...)
		inventories[i] = o.inventory
		out.Decided = append(out.Decided, o.decided...)
		out.Edits = append(out.Edits, o.edits...)
	}
	out.Images = slices.Concat(inventories...)
	out.Results = append(results, out.Results...)
	out.Items, _ = assemble(items, objects)
	return out
}

// Judge applies the policy's ignore list and its strict field to some results. Each that is ignored gets
// its Excuse.
func (e *Engine) Judge(results report.Results) (kept, ignored report.Results) {
	for _, result := range results {
		result.Policy = e.policy.File()
		result.Excuse = e.policy.Excuse(result)
		if result.Excuse.Rule != "" {
			ignored = append(ignored, result)
		} else {
			kept = append(kept, result)
		}
	}
	if e.policy.Spec.Strict {
		kept = kept.AsErrors()
	}
	return kept, ignored
}

// Unmatched reports the components and renaming rules for which none of the runs had a use.
// It leaves out those that the policy has inherited.
func (e *Engine) Unmatched(outcomes ...Outcome) report.Results {
	kept, _ := e.UnmatchedIn(e.policy.Documents()[0], outcomes...)
	return kept
}

// UnmatchedIn is Unmatched for what one of the policy's documents declares. The outcomes
// may come from any engines whose policies have that document.
func (e *Engine) UnmatchedIn(document *resource.Resource, outcomes ...Outcome) (kept, ignored report.Results) {
	var usages []plan.Usage
	for _, out := range outcomes {
		usages = append(usages, out.usage...)
	}
	if usages == nil {
		return nil, nil
	}
	return e.Judge(e.planner.Unmatched(document, usages...))
}

// Conclude returns all results of a run that saw everything the policy is for:
// its own, what matched nothing and, if there is no error, the summary.
func (e *Engine) Conclude(out Outcome) report.Results {
	results := slices.Concat(out.Results, e.Unmatched(out))
	if !results.Failed() {
		results.Infof(report.Summary, report.Place{}, "%s", out.Counts())
	}
	return results
}
