package plan

// This file plans each container's imagePullPolicy. The policy's pullPolicy goes where the author
// wrote none, and with forcePullPolicy it replaces the author's too. Where the policy gives none,
// berth makes sure that pinning does not change the pull policy that Kubernetes defaults to.

import (
	"cmp"
	"slices"
	"strconv"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// The values of imagePullPolicy that planning has to look out for.
const (
	always = "Always"
	never  = "Never"
)

func (w *workload) planPullPolicies() {
	refusals := &refusals{w: w, setting: config.PullPolicy}
	// Containers that inherit, such as Tekton's steps, go last, because they need the pull
	// policy that their template ends up with.
	var inheriting []*site.Container
	for _, c := range w.Containers {
		if c.Template == nil {
			continue
		}
		inheriting = append(inheriting, c)
		if w.templates == nil {
			w.templates = map[*site.Container]bool{}
		}
		w.templates[c.Template] = true
	}
	inEffect := map[*site.Container]string{} // It holds the pull policy that each container ends up with.
	planContainer := func(c *site.Container) {
		inEffect[c] = w.planPullPolicy(c, inEffect[c.Template], refusals)
		w.warnNeverPulled(c, inEffect[c])
	}
	for _, c := range w.Containers {
		if c.Template == nil {
			planContainer(c)
		}
	}
	for _, c := range inheriting {
		planContainer(c)
	}
	refusals.report()
}

// planPullPolicy plans the edit of one container, if it needs one. It returns the pull policy that
// the container ends up with, or "" if that is left to Kubernetes. inherited is the same for the
// container's template.
func (w *workload) planPullPolicy(c *site.Container, inherited string, refusals *refusals) string {
	current := cmp.Or(authoredPullPolicy(c), inherited)
	s, isAsked := w.pullPolicySection(c)
	if !isAsked {
		return w.preservePullPolicy(c, current)
	}
	if !refusals.checkAllowed(request{section: s.section, field: c.PullPolicy, part: c.Pod.Part, holder: c.At, value: s.PullPolicy}) {
		return w.preservePullPolicy(c, current)
	}

	// The edit is planned even without a value, so that it displaces another policy's edit.
	edit := record.Edit{Setting: config.PullPolicy, At: c.PullPolicy.At}
	isChange := s.PullPolicy != current && w.takesPullPolicy(c, s.section)
	if isChange && w.checkWritable(edit.At, yamledit.Scalar) {
		current = s.PullPolicy
		edit.Value = yamledit.String(current)
		w.warnMutableTag(c, current)
	}
	w.plan.add(edit)
	return current
}

// preservePullPolicy is planPullPolicy for a container that gets no pull policy from this policy.
// current is the pull policy that the container states or inherits, or "".
func (w *workload) preservePullPolicy(c *site.Container, current string) string {
	if edits := w.plan.editsOfOtherPolicies(config.PullPolicy, c.PullPolicy.At); edits != nil {
		return edits[0].Value.Text()
	}
	if current != "" {
		return current
	}
	return w.preserveDefaultAlways(c)
}

// takesPullPolicy reports whether a section's pull policy wins over what the author has written.
func (w *workload) takesPullPolicy(c *site.Container, s *section) bool {
	onlyPatches := w.isPatch || !c.Runs()
	if onlyPatches && authoredPullPolicy(c) == "" {
		return false // The container that this one patches may state a pull policy.
	}
	authored := cmp.Or(authoredPullPolicy(c), authoredPullPolicy(c.Template))
	if authored == "" {
		return true
	}
	return s.ForcePullPolicy && !imageref.IsPlaceholder(authored)
}

// pullPolicySection returns the first section that gives the container a pull policy.
func (w *workload) pullPolicySection(c *site.Container) (selection, bool) {
	for _, s := range w.sections {
		if s.PullPolicy != "" && s.selects(c) {
			return s, true
		}
	}
	return selection{}, false
}

// authoredPullPolicy returns the pull policy that the author wrote in a container, or "". c may be nil.
func authoredPullPolicy(c *site.Container) string {
	if c == nil || c.PullPolicy.At == nil {
		return ""
	}
	return fieldpath.Text(c.PullPolicy.At.Node)
}

// preserveDefaultAlways keeps a pin from changing the default pull policy. Kubernetes defaults to
// Always for the tag latest, but to IfNotPresent for a digest without a tag. So if berth drops that
// tag (form: digestOnly), this writes Always and returns it. Otherwise it returns "".
func (w *workload) preserveDefaultAlways(c *site.Container) string {
	images := c.Images
	if images == nil && c.Template != nil {
		images = c.Template.Images
	}
	for _, found := range images {
		image := w.plan.imageAt(found)
		if image == nil {
			continue
		}
		imageEdit, dropsLatest := image.editThatDropsLatest()
		if !dropsLatest {
			continue
		}
		if w.templates[c] {
			continue // A template would pass Always on to containers with other images too.
		}
		at := c.PullPolicy.At
		if at == nil || c.PullPolicy.Refuses(always) != nil {
			w.plan.Results.Warnf(report.PullPolicyDefault, image.Place(),
				"without its tag %q no longer defaults to the pull policy Always, and the kind has no field that may say so", found.Text).
				Fix("use form: tagAndDigest if that matters")
		} else if w.checkWritable(at, yamledit.Scalar) {
			// The edit belongs to the policy that drops the tag, so that both are undone together.
			w.plan.add(record.Edit{Owner: imageEdit.Owner, Setting: config.PullPolicy, At: at, Value: yamledit.String(always)})
			return always
		}
	}
	return ""
}

// warnMutableTag warns if berth writes Always for an image without a digest. Each pod then pulls
// whatever the tag points to when it starts, so the pods of one workload can differ.
func (w *workload) warnMutableTag(c *site.Container, policy string) {
	if policy != always || !w.hasSeveralPods() {
		return
	}
	for _, found := range c.Images {
		image := w.plan.imageAt(found)
		if image != nil && !image.Failed && image.Written().Digest == "" {
			w.plan.Results.Warnf(report.AlwaysUnpinned, w.place(c.PullPolicy.At, c),
				"with Always, the pods can end up on different builds of %q", image.Written()).
				Fix("pin it with an image rule")
		}
	}
}

// hasSeveralPods reports whether the workload has more than one replica, or runs on every node.
func (w *workload) hasSeveralPods() bool {
	var counts []string
	if w.Kinds == nil {
		// No description says where this kind keeps its replicas, so the usual field is tried.
		counts = append(counts, w.At.Node.Get("spec").Get("replicas").Text())
	}
	for _, k := range w.Kinds {
		if k.EveryNode {
			return true
		}
		counts = append(counts, site.Texts(k.Replicas, w.At)...)
	}
	return slices.ContainsFunc(counts, func(count string) bool {
		n, _ := strconv.Atoi(count) // Anything but a number counts as 0.
		return n > 1
	})
}
