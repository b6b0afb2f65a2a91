package admission

// This file fills in the entries for the workloads that berth has seen. A workload gets one only if its Pods
// need a setting, or something else than any Pod gets for an image.

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// version is a workload as one unit deploys it. Several clusters may share a file, and have their own versions.
type version struct {
	engine.Decided
	deployed, wanted *fieldpath.Path
}

// change is what one version needs for a value in one slot.
type change struct {
	of   *resource.Resource
	slot Slot
	// from is an image's key or a pull policy, and to its target or another pull policy.
	from, to string
	// isNeeded says that the value is not deployed as it is wanted.
	isNeeded bool
}

const disputed = "the admission policy cannot give its Pods %s, since another unit deploys a namesake that needs something else"

func (b *builder) addWorkloads(run Run) {
	byKey := map[string][]version{}
	add := func(decided engine.Decided, isOwn bool) {
		r := decided.Resource
		if !isOwn || isCompared(r) {
			decided.Wanted = r.Node
		}
		if v := (version{Decided: decided, deployed: podSpecIn(r, r.Node), wanted: podSpecIn(r, decided.Wanted)}); v.deployed != nil {
			for _, key := range KeysOf(r) {
				byKey[key] = append(byKey[key], v)
			}
		}
	}
	for _, decided := range run.Own {
		add(decided, true)
	}
	for _, decided := range run.Others {
		add(decided, false)
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		b.addWorkload(key, byKey[key])
	}
	// A workload needs an entry, even an empty one, if it would otherwise get that of a pattern.
	b.patterns = patternsAmong(b.workloads)
	for key := range byKey {
		if b.workloads[key] == nil && !IsPattern(key) && b.patternFor(key) != "" {
			b.workloads[key] = edits{imageEdits: nil}
		}
	}
}

func (b *builder) addWorkload(key string, versions []version) {
	own := edits{}
	maps.Copy(own, b.kept.workloads[key])
	own[imageEdits] = b.imageEntries(key, versions, own[imageEdits])
	own[pullPolicyEdits] = b.pullPolicyEntries(versions, own[pullPolicyEdits])
	for _, setting := range config.PodSettings {
		name := string(setting.Name)
		own[name] = b.settingEntries(setting.Name, versions, own[name])
	}
	maps.DeleteFunc(own, func(_ string, entries []entry) bool { return len(entries) == 0 })
	if len(own) > 0 {
		b.workloads[key] = own
	}
}

// with returns some changes with one more, which replaces any for the same container and value. The most
// specific stand first.
func with(entries []entry, added entry) []entry {
	isSame := func(e entry) bool { return e[inContainer] == added[inContainer] && e[from] == added[from] }
	entries = append(slices.DeleteFunc(slices.Clone(entries), isSame), added)
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(len(b), len(a)), strings.Compare(a[inContainer], b[inContainer]), strings.Compare(a[from], b[from]))
	})
	return entries
}

func (b *builder) imageEntries(key string, versions []version, entries []entry) []entry {
	var changes []change
	for _, v := range versions {
		if v.IsMarkedOff {
			entries = with(entries, entry{to: asItIs})
		}
		changes = append(changes, b.imageChanges(v)...)
	}
	changes = b.settle(changes, report.PinWithheld, "an image", func(change) string { return asItIs })

	// A container that is to stay without a pin stays so under its next tag too.
	for _, c := range changes {
		wanted := b.spell(c.slot.Image.Node.Text()).become(c.to)
		isExcused := slices.ContainsFunc(entries, func(e entry) bool { return e.appliesTo(c.slot.Name, "") })
		isAsWanted := b.lookUp(key, entries, c.slot) == wanted && (isExcused || hasDigest(wanted) || !b.wantsPin(wanted))
		switch {
		case isAsWanted, hasDigest(c.to):
		case c.to == asItIs:
			entries = with(entries, entry{inContainer: c.slot.Name, to: asItIs})
		default:
			entries = with(entries, entry{inContainer: c.slot.Name, to: keepName})
		}
	}
	for _, c := range changes {
		if b.lookUp(key, entries, c.slot) != b.spell(c.slot.Image.Node.Text()).become(c.to) {
			entries = with(entries, entry{inContainer: c.slot.Name, from: c.from, to: c.to})
		}
	}
	return entries
}

// imageChanges has one for each slot whose image the engine has decided on.
func (b *builder) imageChanges(v version) []change {
	isDecided := map[string]bool{}
	for _, image := range v.Images {
		isDecided[image.At.ID()] = image.Wanted != ""
	}
	var changes []change
	wantedSlots := slotsIn(v.wanted)
	for i, slot := range slotsIn(v.deployed) {
		if isDecided[slot.Image.ID()] {
			deployed, wanted := b.spell(slot.Image.Node.Text()), wantedSlots[i].Image.Node.Text()
			changes = append(changes, change{of: v.Resource, slot: slot, from: deployed.key, to: deployed.targetFor(wanted), isNeeded: wanted != deployed.text})
		}
	}
	return changes
}

// settle gives up the changes on which two versions disagree, and warns of them. unchanged returns what
// leaves a value as it is.
func (b *builder) settle(changes []change, cause report.Cause, what string, unchanged func(change) string) []change {
	type value struct{ container, from string }
	agreed := map[value]string{}
	isDisputed := map[value]bool{}
	for _, c := range changes {
		id := value{c.slot.Name, c.from}
		if other, isKnown := agreed[id]; isKnown && other != c.to {
			isDisputed[id] = true
		}
		agreed[id] = c.to
	}
	for i, c := range changes {
		if !isDisputed[value{c.slot.Name, c.from}] {
			continue
		}
		changes[i].to = unchanged(c)
		if c.isNeeded {
			b.warnOfDispute(cause, c.of, what)
		}
	}
	return changes
}

func (b *builder) warnOfDispute(cause report.Cause, r *resource.Resource, what string) {
	at := report.Place{Resource: r.Outermost().WithSecrets(r.Secrets), Embedded: r}
	b.results.Warnf(cause, at, "for %s, "+disputed, r, problem.Words(what)).Fix("give each cluster a policy of its own")
}

func (b *builder) pullPolicyEntries(versions []version, entries []entry) []entry {
	var changes []change
	for _, v := range versions {
		wantedSlots := slotsIn(v.wanted)
		for i, slot := range slotsIn(v.deployed) {
			deployed, wanted := slot.effectivePullPolicy(), wantedSlots[i].effectivePullPolicy()
			changes = append(changes, change{of: v.Resource, slot: slot, from: deployed, to: wanted, isNeeded: wanted != deployed})
		}
	}
	for _, c := range b.settle(changes, report.SettingWithheld, "a pull policy", func(c change) string { return c.from }) {
		if c.to != c.from {
			entries = with(entries, entry{inContainer: c.slot.Name, from: c.from, to: c.to})
		}
	}
	return entries
}

// settingEntries adds the entries that some version lacks, and that all are to have.
func (b *builder) settingEntries(setting config.Setting, versions []version, entries []entry) []entry {
	for _, v := range versions {
		if whyNotOnPod(v.Resource, setting) != nil {
			continue
		}
		deployed := entriesIn(v.deployed, setting)
		for _, e := range entriesIn(v.wanted, setting) {
			isUnwanted := func(other version) bool { return !e.isIn(entriesIn(other.wanted, setting)) }
			switch {
			case e.isIn(deployed) || e.isIn(entries):
			case slices.ContainsFunc(versions, isUnwanted):
				b.warnOfDispute(report.SettingWithheld, v.Resource, string(setting))
			default:
				// A partial run may have kept a node label with the value that the policy had before.
				isReplaced := func(kept entry) bool { return setting == config.NodeSelector && kept["key"] == e["key"] }
				entries = append(slices.DeleteFunc(slices.Clone(entries), isReplaced), e)
			}
		}
	}
	return entries
}

func (e entry) isIn(entries []entry) bool {
	return slices.ContainsFunc(entries, func(other entry) bool { return maps.Equal(e, other) })
}

// entriesIn returns those of a setting in a pod spec. Each node label is an entry by itself.
func entriesIn(spec *fieldpath.Path, setting config.Setting) []entry {
	field := spec.Node.Get(string(setting))
	var entries []entry
	for key, value := range field.Fields() {
		entries = append(entries, entry{"key": key, "value": fieldpath.Text(value)})
	}
	for _, item := range field.Items() {
		e := entry{}
		for key, value := range item.Fields() {
			e[key] = fieldpath.Text(value)
		}
		// The API server drops an empty field, and the CEL would not find its own entry again.
		maps.DeleteFunc(e, func(_, value string) bool { return value == "" })
		entries = append(entries, e)
	}
	return entries
}
