package plan

import (
	"cmp"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/site"
)

// A container with the pull policy Never runs an image that somebody has loaded onto the node.
// The node knows it by the author's name and tag, and as a rule by no registry's digest.

const never = "Never"

// isPreloaded reports whether the author has written Never for an image, and the policy leaves that.
func (w *workload) isPreloaded(found *site.Image) bool {
	c := found.Container
	if c == nil || cmp.Or(statedPolicy(c), statedPolicy(c.Template)) != never || !found.IsRun() && found.Repeats == nil {
		return false
	}
	from, ok := w.pullPolicySource(c)
	return !ok || !from.ForcePullPolicy || from.PullPolicy == never
}

// wasPreloaded reports whether the image is deployed with Never at present too, so that the nodes
// must have it in the form that is stored.
func (i *Image) wasPreloaded() bool {
	plan, c := i.workload.plan, i.Site.Container
	for _, e := range plan.Stored() {
		isOwn := e.Setting == config.PullPolicy && plan.owns(e)
		if isOwn && (e.At.Equal(c.PullPolicy.At) || c.Template != nil && e.At.Equal(c.Template.PullPolicy.At)) {
			return false
		}
	}
	return true
}

// planPreloaded gives a preloaded image only what its rule spells out: a name, a tag or a digest.
// It reports false for one that is deployed with a pin already, which has to stay.
func (i *Image) planPreloaded() bool {
	stored := i.Authored
	if i.wasPreloaded() {
		stored = i.storedRef()
	}
	if stored.Digest != i.Authored.Digest && stored.Digest != "" {
		return false
	}
	plan := i.workload.plan
	if i.start().Tag == "" && i.Target.Digest == "" && (i.Rule == nil || i.Rule.NewTag == "") {
		i.Target.Tag = "" // Only a pin needs :latest written out.
	}
	mirror := plan.planner.policy.Spec.Registries.PullFrom(i.Target).Name
	i.keepsName = mirror != stored.Name
	if i.Rule.Pins() && i.Target.Digest == "" || i.keepsName && mirror != i.Target.Name {
		plan.Results.Warnf(report.Conflict, i.Place(),
			"%q gets no pin and no mirror, since its author wrote the pull policy Never, and a node knows a preloaded image by its tag alone: "+
				"give it a rule with pin: false, or write the digest that the nodes have", i.Site.Text)
	}
	return true
}

// warnNeverPulled warns of a pin that berth writes although the pull policy is Never. The policy
// has asked for both, or the pin is stored already.
func (w *workload) warnNeverPulled(c *site.Container, policy string) {
	if policy != never {
		return
	}
	for _, found := range c.Images {
		if image := w.plan.imageAt(found); image != nil && image.Written().Digest != image.Authored.Digest {
			w.plan.Results.Warnf(report.Conflict, image.Place(),
				"%q is pinned, but its pull policy is Never, and a preloaded image often has no digest on the node: load it by digest, or give it a rule with pin: false", found.Text)
		}
	}
}
