package postrenderer

import (
	"fmt"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/gitops/flux/helmrelease"
	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// delivery is the engine.Delivery of one HelmRelease.
type delivery struct {
	release *chart.Release
	// current is the HelmRelease as it came in, and authored as its author wrote it.
	current, authored *resource.Resource
	// earlier is the policy's post-renderer from an earlier run, or nil.
	earlier *yamledit.Node
}

// Deliver implements engine.Delivery.
func (d *delivery) Deliver(rendered, wanted []*yamledit.Node) engine.Delivered {
	entry := newEntry(d.release, rendered, wanted)
	delivered := engine.Delivered{
		Edit:      record.Edit{At: fieldpath.Root(d.authored.Node).Key("spec").Key("postRenderers"), Value: entry.node()},
		Resources: entry.resources(),
	}
	for _, refusal := range entry.withheld {
		isSummarised := refusal.Reason == floating // Warnings counts these.
		delivered.Withheld = append(delivered.Withheld, engine.Withheld{Refusal: refusal, Summarised: isSummarised})
	}
	return delivered
}

// Warnings implements engine.Delivery. It says what follows if the cluster may render something
// else than berth did.
func (d *delivery) Warnings(summarised int) report.Results {
	if d.release.Floats == nil {
		return nil
	}
	var others problem.Words
	if summarised == 1 {
		others = ". It withholds 1 other edit, such as a pull policy"
	} else if summarised > 1 {
		others = problem.Words(fmt.Sprintf(". It withholds %d other edits, such as pull policies", summarised))
	}
	var results report.Results
	results.Warnf(report.FloatingChart, report.Place{Resource: d.current},
		"the cluster may render something else, since %v. So berth writes only pins that are tied to their tag, and merge patches, "+
			"which hold the chart's own tolerations as they are until `berth update`%s", problem.Join(", and ", d.release.Floats), others)
	return results
}

// Replay implements engine.Delivery. The policy's post-renderer is in the HelmRelease's own file,
// or else a generated file adds it after those that are.
func (d *delivery) Replay(rendered, stored *yamledit.Node) *yamledit.Node {
	var entries []*yamledit.Node
	if d.earlier != nil {
		entries = append(entries, d.earlier)
	}
	inFile := postRenderersOf(d.current.Node).Len()
	deployed := postRenderersOf(stored).Items()
	if len(deployed) > inFile {
		entries = append(entries, deployed[inFile:]...)
	}
	for _, entry := range entries {
		rendered = patch.ReplayPostRenderer(entry, resource.New(rendered))
	}
	return rendered
}

// Audit implements engine.Delivery.
func (d *delivery) Audit(edited *yamledit.Node, deployed []*resource.Resource) *engine.Loss {
	for _, r := range deployed {
		if helmrelease.Is(r) && rendersAlike(r.Node, edited) {
			return nil
		}
	}
	return &engine.Loss{Field: "spec.postRenderers", What: "the post-renderer, version and values"}
}

// rendersAlike compares two HelmReleases. It leaves their references aside, since kustomize gives
// those their final names last.
func rendersAlike(a, b *yamledit.Node) bool {
	return yamledit.Equal(valuesOf(a), valuesOf(b)) &&
		yamledit.Equal(postRenderersOf(a), postRenderersOf(b)) &&
		yamledit.Equal(versionOf(a), versionOf(b))
}

func valuesOf(release *yamledit.Node) *yamledit.Node { return release.Get("spec").Get("values") }

func postRenderersOf(release *yamledit.Node) *yamledit.Node {
	return release.Get("spec").Get("postRenderers")
}

func versionOf(release *yamledit.Node) *yamledit.Node {
	return release.Get("spec").Get("chart").Get("spec").Get("version")
}
