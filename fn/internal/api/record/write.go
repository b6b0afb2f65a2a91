package record

// This file writes the text of the annotation. docs/reference/formats.md describes it.
//
//	v2 policy platform
//	spec.template.spec
//	  containers[name=web]
//	    pinned image, crc 1d4c4b0-83dcefb-1afb664
//	    added pull policy, crc 69efc8f
//	  added toleration dedicated, crc adc1cb9
//
// No line has the form "image: x", since Renovate would take that for an image to update.

import (
	"cmp"
	"strconv"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// version starts the record. A new clause keeps the version. One that changes its meaning needs a new
// version, and Undo must go on reading this one.
const version = "v2"

const indentation = "  "

// An entry is a line with the place under which it is written.
type entry struct {
	line
	// holder is the map that has the edited field, such as a container.
	holder *fieldpath.Path
	// label tells a reader which entry of a list is meant. Undo goes by the checksum.
	label string
}

func (c change) toEntry(authored *fieldpath.Editor) entry {
	e := entry{line: c.toLine(authored), holder: enclosingMap(c.At.Parent())}
	switch c.Setting {
	case config.NodeSelector:
		if e.holder.Parent() != nil {
			e.holder = enclosingMap(e.holder.Parent())
		}
	case config.Tolerations:
		e.label = cmp.Or(fieldpath.Text(c.Value.Get("key")), "of any taint")
	case config.ImagePullSecrets:
		e.label = c.EntryID()
	}
	return e
}

// enclosingMap returns a path, or else the first above it that is no list and no text with documents.
func enclosingMap(p *fieldpath.Path) *fieldpath.Path {
	for p.Parent() != nil && (p.Node.Kind() == yamledit.Sequence || p.Node.IsString()) {
		p = p.Parent()
	}
	return p
}

// writer gathers the text of a record.
type writer struct {
	strings.Builder
	// policy is that of the header, which the lines do not repeat.
	policy string
}

// encode returns the text of the annotation. There must be an entry, and they must be sorted by path.
func encode(h header, entries []entry) string {
	w := &writer{policy: entries[0].policy}
	const usualLine = 64
	w.Grow(usualLine * (len(entries) + 1))
	w.header(h)
	w.block(entries, "", "")
	return w.String()
}

func (w *writer) header(h header) {
	w.WriteString(version + " " + policyClause + " " + quoted(w.policy))
	for _, name := range h.former.Names {
		w.clause(formerNameClause, name)
	}
	for _, namespace := range h.former.Namespaces {
		w.clause(formerNamespaceClause, namespace)
	}
	w.clauseIfSet(annotationsClause, h.annotations)
	w.WriteString("\n")
}

// block writes the entries whose paths start with that of a heading.
func (w *writer) block(entries []entry, heading, indent string) {
	for len(entries) > 0 {
		holder, count := sharedHolder(entries, heading)
		if count == 0 {
			w.WriteString(indent)
			w.line(&entries[0].line, entries[0].label, relative(entries[0].path, heading))
			w.chartPins(entries[0].pins, indent+indentation)
			entries = entries[1:]
			continue
		}
		w.WriteString(indent + relative(holder, heading) + "\n")
		w.block(entries[:count], holder, indent+indentation)
		entries = entries[count:]
	}
}

// sharedHolder returns the next heading below a given one, and how many entries it is for. It is the
// deepest that leaves no part of a path to be written twice. The count is 0 if the first entry needs none.
func sharedHolder(entries []entry, heading string) (holder string, count int) {
	var chain []*fieldpath.Path // These are the maps from the first entry's holder up to the heading.
	for p := entries[0].holder; len(p.String()) > len(heading); p = enclosingMap(p.Parent()) {
		chain = append(chain, p)
	}
	if chain == nil {
		return "", 0
	}
	deepest, outermost := 0, chain[len(chain)-1]
	for ; count < len(entries) && entries[count].holder.IsWithin(outermost); count++ {
		for !entries[count].holder.IsWithin(chain[deepest]) {
			deepest++
		}
	}
	return chain[deepest].String(), count
}

// relative returns the rest of a path after a heading.
func relative(path, heading string) string {
	if heading == "" {
		return path
	}
	return strings.TrimPrefix(path[len(heading):], ".")
}

// line writes one edit. field is its path from the heading that it stands under.
func (w *writer) line(l *line, label, field string) {
	w.WriteString(l.verb() + " " + l.setting.Describe().Noun)
	if key, isInUsualMap := strings.CutPrefix(field, usualField(l.setting)+"."); isInUsualMap && l.setting == config.NodeSelector {
		label, field = key, usualField(l.setting)
	}
	if label != "" {
		w.WriteString(" " + quoted(label))
	}
	if field != usualField(l.setting) {
		w.clause(fieldClause, field)
	}
	if l.policy != w.policy {
		w.clause(policyClause, l.policy)
	}
	w.image(&l.image)
	w.clauseIfSet(wasClause, l.was)
	w.clauseIfSet(nullClause, l.null)
	if l.created > keysOfField(l.setting) {
		w.clause(createdClause, strconv.Itoa(l.created))
	}
	w.clauseUnlessEmpty(accountClause, l.account)
	w.checksums(l.checksums()...)
}

func (w *writer) image(l *imageLine) {
	if l.nth > 0 {
		w.clause(occurrenceClause, strconv.Itoa(l.nth+1))
	}
	w.clauseUnlessEmpty(copyOfClause, l.copyOf)
	w.clauseUnlessEmpty(forTagClause, l.forTag)
	w.clauseIfSet(nameWasClause, l.nameWas)
	w.clauseIfSet(tagWasClause, l.tagWas)
	w.clauseIfSet(digestWasClause, l.digestWas)
	w.clauseUnlessEmpty(inMirrorClause, l.inMirror)
	w.clauseUnlessEmpty(platformClause, l.platform)
	w.clauseUnlessEmpty(updateClause, string(l.update))
	if l.mirror != nil {
		w.clause(mirroredClause, l.mirror.Was+byPolicy+l.mirror.Owner)
	}
	w.clauseUnlessEmpty(sourceClause, l.renaming.Source)
	for _, layer := range l.renaming.Under {
		w.clause(renamedClause, layer.Image+byPolicy+layer.Owner)
	}
}

func (w *writer) chartPins(pins []ChartPin, indent string) {
	for _, p := range pins {
		w.WriteString(indent + chartPinStart + " " + quoted(p.Image))
		w.clauseUnlessEmpty(platformClause, p.Platform)
		if p.IsAdopted() {
			w.clause(adoptedClause, p.adopted.String())
		}
		w.checksums(&p.imageSum, &p.digestSum)
	}
}

// checksums ends a line.
func (w *writer) checksums(sums ...*checksum) {
	separator := clauseSeparator + checksumClause + " "
	for _, sum := range sums {
		w.WriteString(separator)
		w.WriteString(sum.String())
		separator = "-"
	}
	w.WriteString("\n")
}

func (w *writer) clause(keyword, value string) {
	w.WriteString(clauseSeparator + keyword + " " + quoted(value))
}

func (w *writer) clauseIfSet(keyword string, value *string) {
	if value != nil {
		w.clause(keyword, *value)
	}
}

func (w *writer) clauseUnlessEmpty(keyword, value string) {
	if value != "" {
		w.clause(keyword, value)
	}
}

// quoted puts a value in quotes if it could not be read back without them.
func quoted(value string) string {
	isOdd := func(r rune) bool { return r == ',' || r < ' ' || r > '~' }
	if value == "" || value[0] == '"' || strings.TrimSpace(value) != value || strings.ContainsFunc(value, isOdd) {
		return strconv.Quote(value)
	}
	return value
}

// flatten returns all that a record says, as a text that does not depend on its format.
func flatten(h header, lines []line) string {
	var w writer
	w.header(h)
	for _, l := range lines {
		w.line(&l, "", l.path)
		w.chartPins(l.pins, "")
	}
	return w.String()
}
