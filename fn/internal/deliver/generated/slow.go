package generated

import (
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// With any value of buildMetadata, kustomize adds each transformer to an annotation of every resource,
// and parses and prints that growing list each time. The work is the number of resources times the
// square of the number of transformers, whatever their kind. With kustomize 5.8 each step of it takes 14
// to 18 microseconds: 80 transformers on 40 resources take 4 seconds instead of 0.14.
//
// slowWork adds about 8 seconds. A deployer builds again on every interval, so that is worth a change
// to the repository, and twice as many workloads would already take a minute.
const slowWork = 500_000

// warnOfSlowBuilds warns where the generated files would slow down a build that has buildMetadata.
// Only the outermost kustomization decides that, and for all that it includes.
func (u *unit) warnOfSlowBuilds() {
	var k *yamledit.Node
	if u.hasKustomization() {
		k = u.onDisk.current()
	}
	for _, b := range u.builds {
		why := b.uncompiled.Deployment().WhyBuildMetadata(k)
		if why == nil {
			continue
		}
		transformers, work := 0, 0
		for _, each := range append([]*unit{u}, u.includes...) {
			count := len(transformersOf(each.generated))
			transformers += count
			work += count * count * each.countResources()
		}
		if work >= slowWork {
			u.Outcome.Results.Warnf(report.BuildMetadata, report.InFile(u.Dir),
				"the cluster's build will be slow, since %v, which notes berth's %d transformers on every resource", why, transformers)
		}
	}
}

// countResources returns the number of resources in the unit's largest build.
func (u *unit) countResources() int {
	count := 0
	for _, b := range u.builds {
		count = max(count, len(b.uncompiled.File.Resources))
	}
	return count
}
