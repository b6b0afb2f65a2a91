package function

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// nextSteps returns notes for a new user of kpt, whose run has succeeded and may do less than they expect.
func nextSteps(policy *config.WorkloadPolicy, items []*resource.Resource, out engine.Outcome, hasLock bool) report.Results {
	var results report.Results
	if !policy.Manages(config.Images) && out.Counts().Excused > 0 {
		results.Infof(report.NoPin, report.Place{}, "this run pinned nothing, since it was given no pin").
			Fix("add pin='*' to pin every image, or a pattern such as pin='ghcr.io/*'")
	}
	if !hasLock && slices.ContainsFunc(items, (*resource.Resource).IsKptfile) && out.Counts().Unlocked > 0 {
		results.Infof(report.NoLock, report.Place{}, "the package has no lock, so a fresh copy of it may get other digests").
			Fix("run `berth lock%s .` in its folder, and commit the lock", policyFlag(policy, items))
	}
	return results
}

// policyFlag returns the flag with which a command in the package's folder finds a policy, if it needs one.
func policyFlag(policy *config.WorkloadPolicy, items []*resource.Resource) string {
	own := policy.Documents()[0]
	for _, item := range items {
		if own != nil && item.ID() == own.ID() && item.File != "" && item.File != "berth.yaml" {
			return " -c " + item.File
		}
	}
	return ""
}
