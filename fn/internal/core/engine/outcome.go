package engine

import (
	"fmt"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/crd"
	"berth.fn/berth/fn/internal/core/plan"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Outcome is what came of a run.
type Outcome struct {
	// Items has an entry for each of the job's, with every edit that succeeded. An
	// item without edits is the very node that came in. The difference can be
	// spliced into the item's text, or turned into a patch.
	Items   []*yamledit.Node
	Results report.Results
	// Ignored are the warnings that the policy's ignore list keeps out of Results.
	Ignored report.Results
	// LockChanges is what to store in the lock, if the job said that it can be saved.
	LockChanges lock.Changes
	// Moves are the pins that changed or entered the lock, sorted.
	Moves []Move
	// ChartMoves is the same for charts.
	ChartMoves []ChartMove
	Counts     Counts
	Images     []Image
	// Pairs are the tags and digests that authors have written, and no record accounts for.
	Pairs []imageref.Ref
	// Named says for each pattern of an update's Only whether it matched a pin.
	Named []bool
	// Unfinished says that a registry was too slow or out of reach, so that
	// another run may get further.
	Unfinished bool

	// usage is nil for a run that stopped before it planned anything.
	usage []plan.Usage
	// crds are those that the run had, for Audit. A build drops the ones that are local config.
	crds *crd.Set
	// copies are the references, as authored, that had the digest of another tag.
	copies []string
	// releases are the HelmReleases whose charts were rendered.
	releases []*object
	// releasesWithSecrets are those, rendered or not, that have values from a Secret.
	releasesWithSecrets []*object
}

// with completes an outcome with what became of each resource.
func (out Outcome) with(items []*resource.Resource, objects []*object) Outcome {
	var results report.Results
	for _, o := range objects {
		results, out.Images = append(results, o.results...), append(out.Images, o.inventory...)
		out.Counts = out.Counts.Plus(o.counts)
	}
	out.Results = append(results, out.Results...)
	out.hideSecrets(out.Results)
	out.Items, _ = assemble(items, objects)
	return out
}

// Judge applies the policy's ignore list and its strict field to some results.
func (e *Engine) Judge(results report.Results) report.Results {
	results = slices.DeleteFunc(slices.Clone(results), e.policy.Spec.Ignores)
	if e.policy.Spec.Strict {
		return results.AsErrors()
	}
	return results
}

// Unmatched reports the components and renaming rules for which none of the runs had a use.
// It leaves out those that the policy has inherited.
func (e *Engine) Unmatched(outcomes ...Outcome) report.Results {
	return e.UnmatchedIn(e.policy.Documents()[0], outcomes...)
}

// UnmatchedIn is Unmatched for what one of the policy's documents declares. The outcomes
// may come from any engines whose policies have that document.
func (e *Engine) UnmatchedIn(document *resource.Resource, outcomes ...Outcome) report.Results {
	var usages []plan.Usage
	for _, out := range outcomes {
		usages = append(usages, out.usage...)
	}
	if usages == nil {
		return nil
	}
	return e.Judge(e.planner.Unmatched(document, usages...))
}

// Conclude returns all results of a run that saw everything the policy is for:
// its own, what matched nothing and, if there is no error, the summary.
func (e *Engine) Conclude(out Outcome) report.Results {
	results := slices.Concat(out.Results, e.Unmatched(out))
	if !results.Failed() {
		results.Infof(report.Summary, report.Place{}, "%s", out.Counts)
	}
	return results
}

// Counts describes the state that a run reached, and not what it did, so that a
// second run gives the same numbers.
type Counts struct {
	Pinned, Unpinned int
	// Unlocked are the pins that no lock holds.
	Unlocked int
	// Unseen are the places that may hold further images. A run leaves them to its caller.
	Unseen int
}

// Plus adds two counts up.
func (c Counts) Plus(o Counts) Counts {
	return Counts{c.Pinned + o.Pinned, c.Unpinned + o.Unpinned, c.Unlocked + o.Unlocked, c.Unseen + o.Unseen}
}

func (c Counts) String() string {
	s := fmt.Sprintf("%s pinned, %d unpinned, %d unlocked", report.Count(c.Pinned, "image"), c.Unpinned, c.Unlocked)
	if c.Unseen > 0 {
		s += fmt.Sprintf(", %d not seen", c.Unseen)
	}
	return s
}

func (r *run) count(images []*plan.Image) (c Counts) {
	for _, image := range images {
		if image.Written().Digest == "" {
			c.Unpinned++
			continue
		}
		c.Pinned++
		if image.Pin.Image != "" && (r.Lock == nil || image.Update == config.EveryRun) {
			c.Unlocked++
		}
	}
	return c
}
