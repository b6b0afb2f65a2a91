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
type row struct{ unit, resource, container, image, pullPolicy, tolerations, components string }

func imageRow(i engine.Image) row {
	r := row{
		unit:        i.Unit,
		resource:    i.Embedded.String(),
		container:   cmp.Or(i.Container, i.Part),
		image:       i.Image,
		pullPolicy:  i.PullPolicy,
		tolerations: strings.Join(i.Tolerations, ","),
		components:  strings.Join(i.Components, ","),
	}
	const digestShown = len("sha256:") + 12
	if name, digest, ok := strings.Cut(i.Image, "@"); ok {
		r.image = name + "@" + digest[:min(digestShown, len(digest))]
	}
	if release := i.Resource.Release; release != nil {
		r.resource = release.String() + " > " + r.resource
	}
	if i.InString {
		r.container = strings.TrimSpace(r.container + " (in a string)")
	}
	return r
}

func unseenRow(result report.Result) row {
	r := row{
		unit:      result.Unit,
		resource:  result.Resource.String(),
		container: cmp.Or(result.Container, result.Part),
		image:     fmt.Sprintf("(not seen: %s)", result.Reason),
	}
	if result.Resource.Kind == "" {
		r.resource = result.Resource.File
	}
	return r
}

// imageTable returns a table for each unit. With mustFit, one that is too wide becomes a list.
func imageTable(images []engine.Image, unseen report.Results, mustFit bool) string {
	var rows []row
	for _, image := range images {
		rows = append(rows, imageRow(image))
	}
	for _, result := range unseen {
		rows = append(rows, unseenRow(result))
	}
	slices.SortStableFunc(rows, func(a, b row) int { return strings.Compare(a.unit, b.unit) })

	if rows == nil {
		return aligned(nil)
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
	table := aligned(rows)
	isTooWide := func(line string) bool { return utf8.RuneCountInString(line) > maxWidth }
	if mustFit && slices.ContainsFunc(strings.Split(table, "\n"), isTooWide) {
		return heading + stacked(rows)
	}
	return heading + table
}

func aligned(rows []row) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "RESOURCE\tCONTAINER\tIMAGE\tPULL POLICY\tTOLERATIONS\tCOMPONENTS")
	for _, r := range rows {
		cells := []string{r.resource, r.container, r.image, r.pullPolicy, r.tolerations, r.components}
		for i, cell := range cells {
			cells[i] = cmp.Or(report.Printable(cell), "-")
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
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
		var settings []string
		add := func(label, value string) {
			if value != "" {
				settings = append(settings, label+" "+value)
			}
		}
		add("pull policy", r.pullPolicy)
		add("tolerations", r.tolerations)
		add("components", r.components)
		if settings != nil {
			b.WriteString(wrap("    ", report.Printable(strings.Join(settings, "; "))))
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
