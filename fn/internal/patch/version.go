package patch

// Two clusters may deploy one resource in different versions, and both run the same transformers. A
// retag needs no care, since it matches one exact string. But a patch that is right for one version may
// be wrong for another, which has the toleration already, or has its flag in another position.
//
// So this file sorts the versions of a resource by fields that a selector can compare:
//
//	is /spec/template/spec/tolerations/0/key "dedicated"?
//	├── yes  the version of prod
//	└── no   the versions of staging and test
//
// A patch that only one branch needs runs only there. Any resource falls into exactly one branch, also
// after it has changed, and so never gets the patches of two versions.

import (
	"cmp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// ErrDisputed is the reason for which an edit is refused that another version of its resource must not get.
var ErrDisputed = problem.Errorf("another deployment needs another edit here, and no patch can tell the two apart")

// branch is some versions of one resource, given as the indexes of their changes.
type branch struct {
	versions []int
	// probe is nil if nothing tells the versions apart. They then all get the patches of the first.
	probe   *probe
	yes, no *branch
}

// branchOf returns the branch with all versions of a resource.
func (b *build) branchOf(first int) *branch {
	if b.branches[first] == nil {
		// The order of the builds must not matter, since each of them works out the same post-renderers.
		versions := slices.Clone(b.targeter.versions[first])
		slices.SortStableFunc(versions, func(i, j int) int { return compareVersions(b.changes[i], b.changes[j]) })
		b.branches[first] = b.split(versions, b.probesFor(versions))
	}
	return b.branches[first]
}

func compareVersions(a, b Change) int {
	if a.Unprinted != b.Unprinted {
		if b.Unprinted {
			return -1 // One that is deployed comes first.
		}
		return 1
	}
	return cmp.Or(strings.Compare(a.Resource.Node.JSON(), b.Resource.Node.JSON()), strings.Compare(a.Result().JSON(), b.Result().JSON()))
}

// split divides some versions by the first probe on which they differ, and so on.
func (b *build) split(versions []int, probes []probe) *branch {
	for i, p := range probes {
		var yes, no []int
		for _, version := range versions {
			if p.holdsFor(b.changes[version].Resource.Node) {
				yes = append(yes, version)
			} else {
				no = append(no, version)
			}
		}
		if yes != nil && no != nil {
			rest := probes[i+1:]
			return &branch{versions: versions, probe: &p, yes: b.split(yes, rest), no: b.split(no, rest)}
		}
	}
	return &branch{versions: versions}
}

// leaves returns the branches that are not divided further.
func (br *branch) leaves() []*branch {
	if br.probe == nil {
		return []*branch{br}
	}
	return append(br.yes.leaves(), br.no.leaves()...)
}

// forAllVersions returns sections in which one change stands for all versions of its resource.
func (b *build) forAllVersions(sections []section) []section {
	var joined []section
	byVersion := map[int][]section{}
	for _, s := range sections {
		if len(b.targeter.versionsOf(s.change)) == 1 {
			joined = append(joined, s)
		} else {
			byVersion[s.change] = append(byVersion[s.change], s)
		}
	}
	for first := range b.changes {
		hasSections := func(version int) bool { return byVersion[version] != nil }
		if slices.ContainsFunc(b.targeter.versions[first], hasSections) {
			joined = append(joined, b.guard(first, b.branchOf(first), byVersion, nil)...)
		}
	}
	return joined
}

// answer is the way from a branch to one of its two parts.
type answer struct {
	probe *probe
	holds bool
}

// guard takes the sections of a branch out of byVersion, and returns them with the conditions on which
// they run. A section that the whole branch needs comes once, and depends only on the way to the branch.
func (b *build) guard(first int, br *branch, byVersion map[int][]section, way []answer) []section {
	leaves := br.leaves()
	var guarded []section
	for _, s := range slices.Clone(byVersion[leaves[0].versions[0]]) {
		lacks := func(leaf *branch) bool { return !slices.ContainsFunc(byVersion[leaf.versions[0]], s.doesTheSame) }
		if slices.ContainsFunc(leaves, lacks) {
			continue
		}
		for _, leaf := range leaves {
			version := leaf.versions[0]
			byVersion[version] = slices.DeleteFunc(byVersion[version], s.doesTheSame)
		}
		s.change = first
		for _, a := range way {
			s.when = s.when.and(b.ask(first, a))
		}
		guarded = append(guarded, s)
	}
	if br.probe == nil {
		return guarded
	}
	yes := b.guard(first, br.yes, byVersion, append(slices.Clone(way), answer{probe: br.probe, holds: true}))
	no := b.guard(first, br.no, byVersion, append(slices.Clone(way), answer{probe: br.probe}))
	return slices.Concat(guarded, yes, no)
}

func (s section) doesTheSame(other section) bool {
	return s.groupKey() == other.groupKey() && keyOf(s.operations) == keyOf(other.operations)
}

// refuseDisputed refuses the edits that go wrong because a version gets the patches of another. It
// reports whether there are any.
func (b *build) refuseDisputed(transformers []transformer) bool {
	for first := range b.changes {
		if b.branches[first] == nil {
			continue
		}
		for _, leaf := range b.branches[first].leaves() {
			if b.refuseDisputedIn(leaf.versions, transformers) {
				return true
			}
		}
	}
	return false
}

func (b *build) refuseDisputedIn(versions []int, transformers []transformer) bool {
	for _, version := range versions[1:] {
		c := b.changes[version]
		if c.Unprinted || compareVersions(c, b.changes[versions[0]]) == 0 {
			continue
		}
		for _, wrong := range Diff(Replay(b.configs(transformers), c), c.Result()) {
			isThere := func(e Edit) bool { return e.place.isWithin(wrong.place) || wrong.place.isWithin(e.place) }
			isOwn := func(change int, e Edit) bool { return change == version && isThere(e) }
			isOthers := func(change int, e Edit) bool { return slices.Contains(versions, change) && isThere(e) }
			// A retag is at fault if no edit is for that place, since it has no target.
			isRetag := func(_ int, e Edit) bool {
				return e.IsImage() && e.At.Node.Text() == wrong.place.valueIn(c.Resource.Node).Text()
			}
			if b.refuseIf(ErrDisputed, isOwn) || b.refuseIf(ErrDisputed, isOthers) || b.refuseIf(ErrDisputed, isRetag) {
				return true
			}
		}
	}
	return false
}

// configs returns transformers in the form that Replay reads.
func (b *build) configs(transformers []transformer) []*yamledit.Node {
	var configs []*yamledit.Node
	for _, t := range transformers {
		if t.isPatch() {
			configs = append(configs, yamledit.Map(textField("patch", t.text(plainDollars))).With("target", t.targetNode()))
			continue
		}
		specs := retag{specs: slices.Concat(b.form.builtInSpecs, t.retag.specs)}.fieldSpecsNode()
		for _, entry := range t.retag.entries() {
			configs = append(configs, yamledit.Map().With("imageTag", entry).With("fieldSpecs", specs))
		}
	}
	return configs
}
