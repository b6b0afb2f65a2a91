package patch

import (
	"slices"
	"strconv"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Transformers returns the configs of the built-in transformers that make the
// edits, for a file in a kustomization's transformers.
func Transformers(changes []Change) ([]*yamledit.Node, []Refusal) {
	t := newTargeter(changes, byFirstName)
	planner := imagePlanner{
		changes:        changes,
		withFieldSpecs: true,
		canHide:        func(change int) bool { return t.storedPatchObstacle(change) == nil },
	}
	rounds, rest := planner.plan()
	sections, refusals := sectionsOrRefusals(rest, t.storedPatchObstacle, testedSections)
	transformers := t.share(sections)
	for _, r := range rounds {
		hide, restore := r.hidingSections()
		transformers = append(transformers, t.share(hide)...)
		for i := range r.retags {
			transformers = append(transformers, transformer{retag: &r.retags[i]})
		}
		transformers = append(transformers, t.share(restore)...)
	}
	return configs(withAnnotations(transformers), "berth-"), refusals
}

// Images returns the entries for the images field of a kustomization or a Flux
// post-renderer, and the changes with the edits that those entries do not make.
// The entries never fail a build, and do nothing to an image whose tag has changed.
func Images(changes []Change) (entries []*yamledit.Node, rest []Change) {
	for _, c := range changes {
		if !allowsImagesField(c.Resource) {
			return nil, slices.Clone(changes)
		}
	}
	// No patch runs after these entries, so none could bring a hidden place back.
	planner := imagePlanner{changes: changes, canHide: func(int) bool { return false }}
	rounds, rest := planner.plan()
	for _, r := range rounds {
		for _, t := range r.retags {
			entries = append(entries, t.node())
		}
	}
	return entries, rest
}

// Patches returns the entries for the patches field of a kustomization or a Flux
// post-renderer. They hold nothing that Flux's postBuild would substitute.
func Patches(changes []Change) (entries []*yamledit.Node, refusals []Refusal) {
	t := newTargeter(changes, byCurrentName)
	sections, refusals := sectionsOrRefusals(changes, t.storedPatchObstacle, testedSections)
	for _, p := range withAnnotations(t.share(sections)) {
		entries = append(entries, patchEntry(p.target, formatPatch(p.operations, escapedDollars)))
	}
	return entries, refusals
}

// patchEntry returns an entry of a kustomization's patches.
func patchEntry(t target, text string) *yamledit.Node {
	return yamledit.Map(yamledit.Field{Key: "target", Value: t.node()}, textField("patch", text))
}

// Untested is like Transformers, for a build that runs at once. It returns only
// patches, and those test nothing. Their names start with prefix.
func Untested(changes []Change, prefix string) ([]*yamledit.Node, []Refusal) {
	t := newTargeter(changes, byCurrentName)
	sections, refusals := sectionsOrRefusals(changes, t.patchObstacle, untestedSections)
	return configs(withAnnotations(t.share(sections)), prefix), refusals
}

// sectionsOrRefusals splits the edits of each change into sections. It refuses all those of a
// change that has an obstacle.
func sectionsOrRefusals(
	changes []Change,
	obstacle func(change int) *problem.Error,
	split func(change int, edits []Edit) []section,
) (sections []section, refusals []Refusal) {
	for i, c := range changes {
		if len(c.Edits) == 0 {
			continue
		}
		reason := obstacle(i)
		if reason == nil {
			sections = append(sections, split(i, c.Edits)...)
			continue
		}
		for _, e := range c.Edits {
			refusals = append(refusals, Refusal{Change: i, Edit: e, Reason: reason})
		}
	}
	return sections, refusals
}

// patchObstacle returns why no patch can be made for a resource alone, or nil.
func (t *targeter) patchObstacle(change int) *problem.Error {
	_, found := t.exclusiveTarget(change)
	if !found {
		return hadNamesake
	}
	return nil
}

// storedPatchObstacle is patchObstacle for a patch that is stored, and so decides what is deployed.
func (t *targeter) storedPatchObstacle(change int) *problem.Error {
	if hasHugeInteger(t.changes[change].Resource.Node) {
		return roundsIntegers
	}
	return t.patchObstacle(change)
}

const (
	// firstInexact is the integer from which on a float64 cannot hold each one.
	firstInexact = 1 << 53
	// exactDigits is the length up to which every integer is smaller than that.
	exactDigits = 15
)

// hasHugeInteger reports whether a value holds an integer that a JSON patch in
// kustomize would round, because it passes through a float64.
func hasHugeInteger(n *yamledit.Node) bool {
	if n.Kind() == yamledit.Scalar && !n.IsString() && len(n.Text()) > exactDigits {
		number, _ := strconv.ParseFloat(n.Text(), 64)
		return number >= firstInexact || number <= -firstInexact
	}
	for _, value := range n.Fields() {
		if hasHugeInteger(value) {
			return true
		}
	}
	return slices.ContainsFunc(n.Items(), hasHugeInteger)
}
