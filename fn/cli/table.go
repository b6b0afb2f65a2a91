package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
)

// maxWidth is the width of a table that has to fit a screen.
const maxWidth = 120

// row is a line of the table of `berth list`.
type row struct {
	unit, resource, container, image, pullPolicy, tolerations, components, status string
	// excuse gets a line of its own, since it is a sentence.
	excuse string
}

func newRow(i engine.Image) row {
	r := row{
		unit:        i.Unit,
		resource:    resourceOf(i),
		container:   cmp.Or(i.Container, i.Part),
		image:       cmp.Or(withShortDigest(i.Image), "(not seen)"),
		pullPolicy:  i.PullPolicy,
		tolerations: strings.Join(i.Tolerations, ","),
		components:  strings.Join(i.Components, ","),
		status:      string(i.Status()),
	}
	if i.InString {
		r.container = strings.TrimSpace(r.container + " (in a string)")
	}
	if detail := cmp.Or(string(i.PinnedBy), i.Why.Name); detail != "" {
		r.status += " (" + detail + ")"
	} else if strings.Contains(i.Image, "@") {
		r.status += " (until rendered)"
	}
	if i.Excuse.Rule != "" {
		r.excuse = "excuse: " + i.Excuse.Rule
	}
	if i.Excuse.Note != "" {
		r.excuse += ": " + strings.Join(strings.Fields(i.Excuse.Note), " ")
	}
	return r
}

func withShortDigest(image string) string {
	const digestShown = len("sha256:") + 12
	name, digest, hasDigest := strings.Cut(image, "@")
	if !hasDigest {
		return image
	}
	return name + "@" + digest[:min(digestShown, len(digest))]
}

// resourceOf names the resource of an entry, after its release if it has one. For a file or a folder it
// returns the path.
func resourceOf(i engine.Image) string {
	if i.Resource.Kind == "" {
		return i.Resource.File
	}
	if i.Image == "" && i.Resource.Release == nil {
		return i.Resource.String()
	}
	name := cmp.Or(i.Embedded, i.Resource).String()
	for release := i.Resource.Release; release != nil; release = release.Release {
		name = release.String() + " > " + name
	}
	return name
}

// imageTable returns a table for each unit. With mustFit, one that is too wide becomes a list.
func imageTable(images []engine.Image, mustFit bool) string {
	var rows []row
	for _, image := range images {
		rows = append(rows, newRow(image))
	}
	slices.SortStableFunc(rows, func(a, b row) int { return strings.Compare(a.unit, b.unit) })

	if rows == nil {
		return aligned(cellsOf(nil))
	}
	var sections []string
	for len(rows) > 0 {
		end := slices.IndexFunc(rows, func(r row) bool { return r.unit != rows[0].unit })
		if end < 0 {
			end = len(rows)
		}
		sections = append(sections, section(rows[:end], mustFit))
		rows = rows[end:]
	}
	return strings.Join(sections, "\n")
}

// section returns the table of one unit, under its name.
func section(rows []row, mustFit bool) string {
	heading := ""
	if unit := rows[0].unit; unit != "" {
		heading = wrap("", report.Printable(unit)+":")
	}
	table := aligned(cellsOf(rows))
	if mustFit && isTooWide(table) {
		table = aligned(withoutEmptyColumns(cellsOf(rows)))
	}
	if mustFit && isTooWide(table) {
		return heading + stacked(rows)
	}
	return heading + withExcuses(table, rows)
}

func isTooWide(table string) bool {
	return slices.ContainsFunc(strings.Split(table, "\n"), func(line string) bool { return utf8.RuneCountInString(line) > maxWidth })
}

// withExcuses puts each row's excuse below its line of a table.
func withExcuses(table string, rows []row) string {
	lines := slices.Collect(strings.Lines(table))
	for i, r := range rows {
		if r.excuse != "" {
			lines[i+1] += wrap("  ", report.Printable(r.excuse))
		}
	}
	return strings.Join(lines, "")
}

// cellsOf returns the lines of a table, starting with its header.
func cellsOf(rows []row) [][]string {
	lines := [][]string{{"RESOURCE", "CONTAINER", "IMAGE", "PULL POLICY", "TOLERATIONS", "COMPONENTS", "STATUS"}}
	for _, r := range rows {
		lines = append(lines, []string{r.resource, r.container, r.image, r.pullPolicy, r.tolerations, r.components, r.status})
	}
	return lines
}

// withoutEmptyColumns drops the columns that have nothing but their header.
func withoutEmptyColumns(lines [][]string) [][]string {
	kept := make([][]string, len(lines))
	for column := range lines[0] {
		if !slices.ContainsFunc(lines[1:], func(cells []string) bool { return cells[column] != "" }) {
			continue
		}
		for i, cells := range lines {
			kept[i] = append(kept[i], cells[column])
		}
	}
	return kept
}

func aligned(lines [][]string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, cells := range lines {
		shown := make([]string, len(cells))
		for i, cell := range cells {
			shown[i] = cmp.Or(report.Printable(cell), "-")
		}
		fmt.Fprintln(w, strings.Join(shown, "\t"))
	}
	_ = w.Flush() // A strings.Builder takes everything.
	return b.String()
}

// stacked lists each resource once, with its images and their settings below it.
func stacked(rows []row) string {
	var b strings.Builder
	for i, r := range rows {
		if i == 0 || r.resource != rows[i-1].resource {
			b.WriteString(wrap("", report.Printable(r.resource)))
		}
		b.WriteString(wrap("  ", report.Printable(cmp.Or(r.container, "-")+": "+r.image)))
		settings := []string{r.status}
		add := func(label, value string) {
			if value != "" {
				settings = append(settings, label+" "+value)
			}
		}
		add("pull policy", r.pullPolicy)
		add("tolerations", r.tolerations)
		add("components", r.components)
		b.WriteString(wrap("    ", report.Printable(strings.Join(settings, "; "))))
		if r.excuse != "" {
			b.WriteString(wrap("    ", report.Printable(r.excuse)))
		}
	}
	return b.String()
}

// wrap returns text as indented lines that fit, broken after a space or a comma if it has one.
func wrap(indent, text string) string {
	runes := []rune(text)
	room := maxWidth - len(indent)
	if len(runes) <= room {
		return indent + text + "\n"
	}
	line := string(runes[:room])
	if i := strings.LastIndexAny(line, " ,"); i > 0 {
		line = line[:i+1]
	}
	return indent + strings.TrimRight(line, " ") + "\n" + wrap("      ", text[len(line):])
}
