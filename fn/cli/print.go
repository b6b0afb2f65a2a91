package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/render/files"
)

// resultsFlag is how to see the results that a command leaves out.
const resultsFlag = "--results FILE lists each"

// printResults prints the results, the files that were written and the summary, in that order. It returns
// errFailed if there is an error among the results. toSeeAll is as for [report.Results.Condensed].
func printResults(stderr io.Writer, results report.Results, written []string, toSeeAll string) error {
	isSummary := func(r report.Result) bool { return r.Reason == report.Summary }
	findings := slices.DeleteFunc(slices.Clone(results), isSummary)
	terminal, isForPerson := terminalOf(stderr)

	if isForPerson {
		fmt.Fprint(stderr, terminal.Grouped(findings.Condensed(toSeeAll)))
		fmt.Fprint(stderr, strings.TrimPrefix(findings.Offers(), "\n"))
	} else {
		for _, r := range findings.Condensed(toSeeAll) {
			fmt.Fprintln(stderr, r)
		}
		fmt.Fprint(stderr, findings.Offers())
	}

	printWritten(stderr, written, isForPerson)

	if isForPerson {
		fmt.Fprint(stderr, terminal.Summary(results))
	} else if i := slices.IndexFunc(results, isSummary); i >= 0 {
		fmt.Fprintln(stderr, report.Printable(results[i].Message()))
	}
	if results.Failed() {
		return errFailed
	}
	return nil
}

// printWritten names the files that were written or removed. On a terminal, many would push the results
// off the screen, so there it counts most of them.
func printWritten(stderr io.Writer, paths []string, isForPerson bool) {
	const few, examples = 10, 3
	shown := paths
	if isForPerson && len(paths) > few {
		shown = paths[:examples]
	}
	for _, path := range shown {
		if files.Exists(path) {
			fmt.Fprintln(stderr, "wrote", report.Printable(path))
		} else {
			fmt.Fprintln(stderr, "removed", report.Printable(path))
		}
	}
	if len(shown) < len(paths) {
		fmt.Fprintf(stderr, "and changed %d more files\n", len(paths)-len(shown))
	}
}

// terminalOf describes a stream, if it is a terminal.
func terminalOf(stream io.Writer) (report.Terminal, bool) {
	f, isFile := stream.(*os.File)
	if !isFile || !isTerminal(f) {
		return report.Terminal{}, false
	}
	// Longer lines are hard to read, however wide the window is.
	const widest = 100
	t := report.Terminal{Width: widest, Colour: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
	if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
		t.Width = min(width, widest)
	}
	return t, true
}
