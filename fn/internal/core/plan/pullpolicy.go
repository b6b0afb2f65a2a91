package plan

import (
	"cmp"
	"slices"
	"strconv"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const always = "Always"

func (w *workload) planPullPolicies() {
	refusals := &refusals{w: w, setting: config.PullPolicy}
	// Containers that inherit, such as Tekton's steps, go last, because they need the pull
	// policy that their template ends up with.
	inEffect := map[*site.Container]string{}
	for _, c := range w.Containers {
		if c.Template == nil {
			continue
		}
		if w.templates == nil {
			w.templates = map[*site.Container]bool{}
		}
		w.templates[c.Template] = true
	}
	for _, inherits := range []bool{false, true} {
		for _, c := range w.Containers {
			if (c.Template != nil) == inherits {
				inEffect[c] = w.planPullPolicy(c, inEffect[c.Template], refusals)
				w.warnNeverPulled(c, inEffect[c])
			}
		}
	}
	refusals.report()
}

// planPullPolicy returns the policy that the container ends up with, or "" if
// that is left to Kubernetes.
func (w *workload) planPullPolicy(c *site.Container, inherited string, refusals *refusals) string {
	at, stated := c.PullPolicy.At, statedPolicy(c)
	edit := record.Edit{Setting: config.PullPolicy, At: at}

	from, ok := w.pullPolicySource(c)
	if !ok || !refusals.allows(from.source, c.PullPolicy, c.Pod.Part, c.At, from.PullPolicy) {
		if fromOthers := w.plan.editsOfOthers(config.PullPolicy, at); fromOthers != nil {
			return fromOthers[0].Value.Text()
		}
		if stated == "" && inherited == "" {
			return w.keepAlways(c)
		}
		return cmp.Or(stated, inherited)
	}

	want, force := from.PullPolicy, from.ForcePullPolicy
	current, authored := cmp.Or(stated, inherited), cmp.Or(stated, statedPolicy(c.Template))
	applies := force && !imageref.IsPlaceholder(authored)
	if stated == "" {
		applies = (applies || authored == "") && c.Runs() && !w.isPatch
	}
	if applies && want != current && w.writable(at, yamledit.Scalar) {
		edit.Value, current = yamledit.String(want), want
		w.warnMutableTag(c, want)
	}
	w.plan.add(edit)
	return current
}

// pullPolicySource returns the first source that gives the container a pull policy.
func (w *workload) pullPolicySource(c *site.Container) (selection, bool) {
	for _, s := range w.sources {
		if s.PullPolicy != "" && s.selects(c) {
			return s, true
		}
	}
	return selection{}, false
}

func statedPolicy(c *site.Container) string {
	if c == nil || c.PullPolicy.At == nil {
		return ""
	}
	return fieldpath.Text(c.PullPolicy.At.Node)
}

// keepAlways writes imagePullPolicy: Always if berth drops the tag latest (form: digestOnly).
// Kubernetes defaults to Always for that tag, but to IfNotPresent for a bare digest, and
// pinning must not change the pull policy.
func (w *workload) keepAlways(c *site.Container) string {
	images := c.Images
	if images == nil && c.Template != nil {
		images = c.Template.Images
	}
	for _, found := range images {
		image := w.plan.imageAt(found)
		if image == nil {
			continue
		}
		// A template would pass the policy on to containers with other images too.
		cause, loses := image.losesLatest()
		if !loses || w.templates[c] {
			continue
		}
		if at := c.PullPolicy.At; at == nil || c.PullPolicy.Refuses(always) != "" {
			w.plan.Results.Warnf(report.Unsupported, image.Place(),
				"without its tag %q no longer defaults to the pull policy Always, and the kind has no field that may say so: use form: tagAndDigest if that matters", found.Text)
		} else if w.writable(at, yamledit.Scalar) {
			w.plan.add(record.Edit{Owner: cause.Owner, Setting: config.PullPolicy, At: at, Value: yamledit.String(always)})
			return always
		}
	}
	return ""
}

func (w *workload) warnMutableTag(c *site.Container, policy string) {
	if policy != always || !w.hasSeveralPods() {
		return
	}
	for _, found := range c.Images {
		if image := w.plan.imageAt(found); image != nil && !image.Failed && image.Written().Digest == "" {
			w.plan.Results.Warnf(report.MutableTag, w.place(c.PullPolicy.At, c),
				"with Always, the pods can end up on different builds of %q: pin it with an image rule", image.Written())
		}
	}
}

func (w *workload) hasSeveralPods() bool {
	var counts []string
	if w.Kinds == nil {
		counts = append(counts, w.At.Node.Get("spec").Get("replicas").Text())
	}
	for _, k := range w.Kinds {
		if k.EveryNode {
			return true
		}
		counts = append(counts, site.Texts(k.Replicas, w.At)...)
	}
	return slices.ContainsFunc(counts, func(count string) bool {
		n, _ := strconv.Atoi(count)
		return n > 1
	})
}
