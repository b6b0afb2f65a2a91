package admission

// This file fills in the part of the table that holds for any Pod, such as one with an injected sidecar.

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// builder is the work on one table.
type builder struct {
	*table
	spec *config.Spec
	// locked are the images in the lock, and isLocked holds their digests.
	locked   []string
	isLocked map[string]bool
	// kept has the entries of the file that a partial run must not lose.
	kept    table
	results report.Results
}

func newBuilder(e *engine.Engine, l *lock.Lock) *builder {
	b := &builder{table: newTable(), spec: &e.Policy().Spec, isLocked: map[string]bool{}}
	for _, key := range l.Keys() {
		b.locked = append(b.locked, key.Image)
		b.isLocked[l.Digest(key)] = true
	}
	for _, registry := range b.spec.Registries {
		// A Pod that berth has not seen has not opted in.
		if registry.PullFrom != "" && !b.spec.OptIn {
			b.mirrors[registry.Host] = registry.PullFrom
		}
	}
	for _, r := range e.RulesFor(standIn("any", "")) {
		b.rules = append(b.rules, rule{match: r.Match.Regexp(), pins: r.Pins()})
	}
	return b
}

func (b *builder) keep(stored table) {
	b.kept = stored
	maps.Copy(b.images, stored.images)
	maps.Copy(b.workloads, stored.workloads)
	b.exemptions = slices.Clone(stored.exemptions)
}

// addExemptions covers the selectors that a Pod can be held against, and the charts that berth has not rendered.
// Nothing tells the Pods of such a chart from others in its namespace.
func (b *builder) addExemptions(run Run) {
	for _, release := range run.Unrendered {
		b.exemptions = append(b.exemptions, exemption{Namespace: "^" + regexp.QuoteMeta(NamespaceOf(release)) + "$", To: asItIs})
	}
	pinsAny := slices.ContainsFunc(b.spec.Images, func(r config.ImageRule) bool { return r.Pins() })
	for _, c := range b.spec.Components {
		for _, r := range c.Images {
			// What a component excludes is left to the rules of the spec.
			namespace, container, ok := c.Select.OnPods()
			if r.Pins() {
				namespace, container, ok = c.Exclude.OnPods()
				ok = ok && !pinsAny
			}
			if ok {
				b.exemptions = append(b.exemptions, exemption{Namespace: namespace, Container: container, Image: r.Match.Regexp(), To: keepName})
			}
		}
	}
	slices.SortFunc(b.exemptions, func(x, y exemption) int {
		return slices.Compare([]string{x.To, x.Namespace, x.Container, x.Image}, []string{y.To, y.Namespace, y.Container, y.Image})
	})
	b.exemptions = slices.Compact(b.exemptions)
}

// NamespaceOf returns the one into which an Application or a HelmRelease deploys.
func NamespaceOf(release *resource.Resource) string {
	spec := release.Node.Get("spec")
	return cmp.Or(spec.Get("destination").Get("namespace").Text(), spec.Get("targetNamespace").Text(), release.EffectiveNamespace())
}

// addImages takes what the policy makes of each image in a Pod that berth has not seen. If a resource names
// the image for an operator to run, the decision about that comes first.
func (b *builder) addImages(run Run) {
	inAnyPod := b.targetsOutsidePods(run.Decide(b.standIns(run)))
	forOperators := b.targetsOutsidePods(run.Own)

	for key, targets := range inAnyPod {
		if !b.isStillKept(key) {
			b.images[key] = choose(targets, "")
		}
	}
	for key, targets := range forOperators {
		known, isKnown := b.images[key]
		target := choose(targets, known)
		isSettled := isKnown && !hasDigest(known) || b.isStillKept(key) && hasDigest(target)
		if !isSettled {
			b.images[key] = target
		}
	}
	if b.mirrors["docker.io"] != "" {
		b.images[b.spell("auto").key] = asItIs // Istio's injector replaces this placeholder, after the policy has run.
	}
}

// isStillKept reports whether an entry of the file may be for a resource that a partial run has left out.
func (b *builder) isStillKept(key string) bool {
	target, ok := b.kept.images[key]
	return ok && (!hasDigest(target) || b.isLocked[imageref.Split(target).Digest])
}

// choose returns one of the targets that an image has in several places. One without a digest wins, since a
// pin may do harm there.
func choose(targets []string, preferred string) string {
	slices.Sort(targets)
	if i := slices.IndexFunc(targets, func(target string) bool { return !hasDigest(target) }); i >= 0 {
		return targets[i]
	}
	if slices.Contains(targets, preferred) {
		return preferred
	}
	return targets[0]
}

// standIns returns one for each image in the lock, and for each that a rule may rename to one of those.
func (b *builder) standIns(run Run) []*resource.Resource {
	var authored []string
	for _, decided := range run.Own {
		for _, image := range decided.Images {
			if !hasDigest(image.Authored) && decided.Resource.Secrets == nil {
				authored = append(authored, imageref.Split(image.Authored).Tagged())
			}
		}
	}
	slices.Sort(authored)

	var standIns []*resource.Resource
	isTaken := map[string]bool{}
	for _, image := range slices.Concat(b.locked, authored) {
		if key := b.spell(image).key; !isTaken[key] {
			isTaken[key] = true
			standIns = append(standIns, standIn(image, image))
		}
	}
	return standIns
}

// targetsOutsidePods returns, by their keys, the targets of the images without a digest that are in no pod of a workload.
func (b *builder) targetsOutsidePods(all []engine.Decided) map[string][]string {
	targets := map[string][]string{}
	for _, decided := range all {
		inSlot := map[string]bool{}
		for _, slot := range SlotsOf(decided.Resource) {
			inSlot[slot.Image.ID()] = true
		}
		for _, image := range decided.Images {
			// An image that is not locked is nowhere in the repository, and may come from a Secret.
			mayBeSecret := decided.Resource.Secrets != nil && !hasDigest(image.Wanted)
			deployed := b.spell(inPod(decided, image))
			if image.Wanted == "" || inSlot[image.At.ID()] || mayBeSecret || hasDigest(deployed.text) {
				continue
			}
			target := deployed.targetFor(image.Wanted)
			if target != keepName || b.wantsPin(deployed.text) {
				targets[deployed.key] = append(targets[deployed.key], target)
			}
		}
	}
	return targets
}
