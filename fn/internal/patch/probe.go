package patch

// This file has the questions that tell the versions of a resource apart: see version.go. They are
// about the reasons for which versions need different patches, and not about any field that happens
// to differ, so that a routine change seldom gives another answer.

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// probe asks whether a field has some text.
type probe struct {
	field *place
	// text is absent for the question whether the field is missing.
	text string
	rank probeRank
}

// probeRank orders the probes, from the one that is tried first.
type probeRank int

const (
	// forOwnValue asks whether a field has a value already that an edit sets or replaces.
	forOwnValue probeRank = iota
	// forElement asks for the name of a container, or of another list element that holds an edit.
	forElement
	// forShape asks whether an edited field is there, and how long an edited list is.
	forShape
	// forMetadata asks for what the policy selects by.
	forMetadata
)

// holdsFor gives the answer that the probe's patches would.
func (p probe) holdsFor(root *yamledit.Node) bool {
	return asAnnotation(p.field.valueIn(root)) == p.text
}

// probesFor returns the probes that may tell some versions apart, best first.
func (b *build) probesFor(versions []int) []probe {
	edits := b.distinctEdits(versions)
	var probes []probe
	for _, version := range versions {
		r := b.changes[version].Resource
		root := rootPlace(r.Node, r.Node)
		for _, e := range edits {
			probes = append(probes, probesAround(e, e.place.in(root))...)
		}
		probes = append(probes, metadataProbes(r, root.field("metadata"))...)
	}
	compare := func(a, b probe) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), strings.Compare(a.field.pointer(), b.field.pointer()), strings.Compare(a.text, b.text))
	}
	slices.SortFunc(probes, compare)
	return slices.CompactFunc(probes, func(a, b probe) bool { return compare(a, b) == 0 })
}

// distinctEdits leaves out the edits that lead to the same probes as another. A thousand versions may
// well have the same ones.
func (b *build) distinctEdits(versions []int) []Edit {
	var edits []Edit
	isKnown := map[string]bool{}
	for _, version := range versions {
		for _, e := range b.changes[version].Edits {
			key := e.place.pointer()
			if !e.IsImage() {
				key += " " + e.At.Node.JSON() + " " + e.Value.JSON()
			}
			if !isKnown[key] {
				isKnown[key] = true
				edits = append(edits, e)
			}
		}
	}
	return edits
}

// probesAround returns those about the place of an edit in some version. They quote no value but names
// and those of the edit, since any other may come from a Secret.
func probesAround(e Edit, at *place) []probe {
	var probes []probe
	for _, element := range at.elements() {
		for _, sibling := range element.parent.items() {
			if name := nameOf(sibling); name != nil {
				probes = append(probes, probe{field: name, text: name.at.Node.Text(), rank: forElement})
			}
		}
	}
	for _, item := range at.parent.items() {
		probes = append(probes, probe{field: item, text: absent, rank: forShape})
	}
	if e.IsImage() {
		return append(probes, probe{field: at, text: absent, rank: forShape})
	}

	var addWithin func(p *place)
	addWithin = func(p *place) {
		value := p.at.Node
		isValue := func(s string) bool { return s == value.Text() }
		if isCheckable(value) && (e.Value.HasString(isValue) || yamledit.Equal(value, e.At.Node)) {
			probes = append(probes, probe{field: p, text: value.Text(), rank: forOwnValue})
		}
		for _, child := range p.children() {
			addWithin(child)
		}
	}
	addWithin(at)
	for _, p := range append(at.items(), at) {
		probes = append(probes, probe{field: p, text: absent, rank: forShape})
	}
	return probes
}

// metadataProbes returns those about the name, the namespace and the labels.
func metadataProbes(r *resource.Resource, metadata *place) []probe {
	fields := []*place{metadata.field("name"), metadata.field("namespace")}
	for _, label := range metadata.field("labels").children() {
		// A version changes with each bump, and Flux may add a suffix to that of a chart.
		isVersion := strings.HasSuffix(label.key, "version") || strings.HasSuffix(label.key, "chart")
		if !isVersion && r.Secrets == nil {
			fields = append(fields, label)
		}
	}
	var probes []probe
	for _, field := range fields {
		if value := field.at.Node; isCheckable(value) && r.Secrets.Hide(value.Text()) == value.Text() {
			probes = append(probes, probe{field: field, text: value.Text(), rank: forMetadata})
		}
	}
	return probes
}

// ask returns the condition on which a resource gives an answer, and has the field read for it.
func (b *build) ask(first int, a answer) condition {
	r := b.reader(first)
	// A copy fails if the holder of its field is gone, so each holder is read first.
	for field := a.probe.field; !slices.ContainsFunc(r.probed, field.isSame); field = field.parent {
		r.probed = append(r.probed, field)
		if r.isAlwaysThere(field.parent) {
			break
		}
	}
	operator := "!="
	if a.holds {
		operator = "="
	}
	return condition{requirements: []string{probeAnnotation(a.probe.field) + operator + a.probe.text}}
}

// probeAnnotation returns the key into which a probe's field is read. It is not that of other
// conditions, since the patches that make a setting change those.
func probeAnnotation(field *place) string {
	return fmt.Sprintf("berth.version-%08x", crc32.ChecksumIEEE([]byte(field.pointer())))
}

// probeSections returns those that read the fields of the probes. They run before all others, the
// outermost field first.
func (r *reader) probeSections() []section {
	const first = -1000
	var sections []section
	for _, field := range r.probed {
		to := fieldPointer(annotationsPointer, probeAnnotation(field))
		s := section{change: r.change, order: first, purpose: "version", comment: "Reads what tells the clusters' versions of a resource apart."}
		if !r.isAlwaysThere(field.parent) {
			s.operations = []operation{{op: "add", path: to, value: yamledit.String(absent)}}
			sections = append(sections, s)
			s.order += strings.Count(field.pointer(), "/")
			s.when = condition{requirements: []string{probeAnnotation(field.parent) + string(isCollection)}}
		}
		s.operations = copying(field, to)
		sections = append(sections, s)
	}
	return sections
}

// copying returns the operations that copy a field, or an element of a list that need not be that long.
func copying(field *place, to string) []operation {
	if !field.isItem {
		return []operation{{op: "copy", from: field.pointer(), path: to}}
	}
	filler := slices.Repeat([]operation{{op: "add", path: scratch + "/" + endOfList, value: yamledit.String(absent)}}, field.index+1)
	return slices.Concat(
		[]operation{{op: "copy", from: field.parent.pointer(), path: scratch}},
		filler,
		[]operation{{op: "copy", from: itemPointer(scratch, field.index), path: to}, {op: "remove", path: scratch}})
}
