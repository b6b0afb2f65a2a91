package plan

// A container with the pull policy Never runs a preloaded image, which somebody has loaded onto the
// node. The node knows that image by the author's name and tag, and usually not by a registry's
// digest. A pin or a mirror would keep the pod from starting, so berth gives the image neither.

import (
	"cmp"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/imageref"
)

// isPreloaded reports whether the author has written Never for an image, and the policy does not
// force another pull policy.
func (w *workload) isPreloaded(found *site.Image) bool {
	c := found.Container
	if c == nil || cmp.Or(authoredPullPolicy(c), authoredPullPolicy(c.Template)) != never {
		return false
	}
	if !found.IsRun() && found.Repeats == nil {
		return false // The container only names the image, for other pods to run.
	}
	s, ok := w.pullPolicySection(c)
	isOverridden := ok && s.ForcePullPolicy && s.PullPolicy != never
	return !isOverridden
}

// refOnNodes returns the reference under which the nodes must have a preloaded image. If the image
// is deployed with Never already, that is the deployed reference. If this policy has forced another
// pull policy until this run, the deployed reference proves nothing, and it is the authored one.
func (i *Image) refOnNodes() imageref.Ref {
	plan, c := i.workload.plan, i.Site.Container
	for _, e := range plan.Stored() {
		if e.Setting != config.PullPolicy || !plan.owns(e) {
			continue
		}
		isInherited := c.Template != nil && e.At.Equal(c.Template.PullPolicy.At)
		if isInherited || e.At.Equal(c.PullPolicy.At) {
			return i.Authored
		}
	}
	return i.storedRef()
}

// isPinnedByBerth reports whether a reference to the image has a digest other than the author's.
func (i *Image) isPinnedByBerth(ref imageref.Ref) bool {
	return ref.Digest != "" && ref.Digest != i.Authored.Digest
}

// planPreloaded gives a preloaded image only what its rule spells out: a name, a tag or a digest.
// It warns if the policy asks for a pin or a mirror. onNodes is the result of refOnNodes.
func (i *Image) planPreloaded(onNodes imageref.Ref) {
	plan := i.workload.plan
	getsNewTag := i.Rule != nil && i.Rule.NewTag != ""
	if i.ruleInput().Tag == "" && i.Target.Digest == "" && !getsNewTag {
		i.Target.Tag = "" // Only a pin needs :latest written out.
	}
	mirror := plan.pkg.pullFrom(i.Target).Name
	i.skipsMirror = mirror != onNodes.Name // An image that is deployed under the mirror's name keeps it.
	lacksPin := i.needsDigest()
	lacksMirror := i.skipsMirror && mirror != i.Target.Name
	if lacksPin || lacksMirror {
		plan.Results.Warnf(report.PreloadedImage, i.Place(),
			"%q gets no pin and no mirror, since its pull policy is Never, and a node knows a preloaded image by its tag alone", i.Site.Text).
			Fix("give it a rule with pin: false, or write the digest that the nodes have")
	}
}

// warnNeverPulled warns of a pin that berth writes although the container ends up with the pull
// policy Never. That happens if the policy asks for both, or if the pin is deployed already.
func (w *workload) warnNeverPulled(c *site.Container, policy string) {
	if policy != never {
		return
	}
	for _, found := range c.Images {
		image := w.plan.imageAt(found)
		if image != nil && image.Written().Digest != image.Authored.Digest {
			w.plan.Results.Warnf(report.PinNeverPulled, image.Place(),
				"%q is pinned, but its pull policy is Never, and a preloaded image often has no digest on the node", found.Text).
				Fix("give it a rule with pin: false; or load it by digest, then excuse it in the policy's ignore")
		}
	}
}
