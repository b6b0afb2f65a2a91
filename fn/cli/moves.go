package cli

import (
	"fmt"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/lockfile"
	"berth.fn/berth/fn/internal/deliver/admission"
	"berth.fn/berth/fn/internal/imageref"
)

// withMoves has a command print what it has moved.
func withMoves(out outcome) outcome {
	// Where one unit fails, the moves in the others are saved, and so need their table.
	if out.OK() || out.Locks.Moves != nil || out.Locks.ChartMoves != nil {
		out.stdout = movesTables(out.Locks) + restartsTable(out.Restarts)
	}
	return out
}

// movesTables describes the moves in Markdown that also reads well as text.
func movesTables(locks lockfile.Summary) string {
	var tables []string
	if rows := chartRows(locks); rows != nil {
		tables = append(tables, markdown([]string{"Chart", "Requested", "Old", "New"}, rows))
	}
	if rows := imageRows(locks); rows != nil {
		tables = append(tables, markdown([]string{"Image", "Old", "New"}, rows))
	}
	if tables == nil {
		return "Nothing moved.\n"
	}
	return strings.Join(tables, "\n")
}

// restartsTable says where a move needs more than a commit.
func restartsTable(restarts []admission.Restart) string {
	var rows [][]string
	for _, restart := range restarts {
		r := restart.Resource
		workload := code(r.Secrets.Hide(r.String()))
		if admission.IsListed(r) {
			workload = "Any that runs it"
		}
		rows = append(rows, []string{workload, code(r.Secrets.Hide(restart.Image))})
	}
	if rows == nil {
		return ""
	}
	slices.SortFunc(rows, slices.Compare)
	return "\nThe admission policy edits only new Pods. Once it is deployed, restart these:\n\n" +
		markdown([]string{"Workload", "Image"}, slices.CompactFunc(rows, slices.Equal))
}

func imageRows(locks lockfile.Summary) [][]string {
	var rows [][]string
	for _, m := range locks.Moves {
		hide := locks.SecretsOf(m.Key.Image).Hide
		before := code(m.Old)
		after := code(m.New)
		switch {
		case m.OldImage != "":
			before = code(hide(imageref.Split(m.OldImage).Tag)) + " " + before
			after = code(hide(imageref.Split(m.Key.Image).Tag)) + " " + after
		case m.Old == m.New:
			continue // The pin has only entered the lock.
		case m.Old == "":
			before = "(none)"
		}
		rows = append(rows, []string{code(hide(m.Key.String())), before, after})
	}
	return rows
}

// chartRows shows a digest only where the version alone does not tell what moved.
func chartRows(locks lockfile.Summary) [][]string {
	var rows [][]string
	for _, m := range locks.ChartMoves {
		hide := locks.SecretsOf(m.New.Chart).Hide
		before := "(none)"
		after := code(hide(m.New.Version))
		if m.Old != nil {
			before = code(hide(m.Old.Version))
		}
		if before == after {
			before += " " + code(m.Old.Digest)
			after += " " + code(m.New.Digest)
		}
		rows = append(rows, []string{code(hide(m.New.Chart)), code(hide(m.New.Requested)), before, after})
	}
	return rows
}

// code returns a text as code in a cell of a table.
func code(text string) string {
	return "`" + strings.ReplaceAll(report.Printable(text), "|", `\|`) + "`"
}

// markdown returns a table whose columns are aligned.
func markdown(head []string, body [][]string) string {
	widths := make([]int, len(head))
	for _, row := range append([][]string{head}, body...) {
		for i, cell := range row {
			widths[i] = max(widths[i], len(cell))
		}
	}
	var rule []string
	for _, width := range widths {
		rule = append(rule, strings.Repeat("-", width))
	}

	var b strings.Builder
	for _, row := range append([][]string{head, rule}, body...) {
		for i, cell := range row {
			fmt.Fprintf(&b, "| %-*s ", widths[i], cell)
		}
		b.WriteString("|\n")
	}
	return b.String()
}
