package cli

import (
	"fmt"
	"io"
	"slices"

	"berth.fn/berth/fn/internal/files"
	"berth.fn/berth/fn/internal/report"
	"berth.fn/berth/fn/internal/resource"
	"berth.fn/berth/fn/internal/yamledit"
)

// show prints errors, warnings and the notes of the given reasons, and returns
// errFailed if there is an error.
func show(w io.Writer, results report.Results, notes ...report.Reason) error {
	for _, line := range results.Lines(notes...) {
		fmt.Fprintln(w, line)
	}
	if results.Failed() {
		return errFailed
	}
	return nil
}

// conclude prints the findings, the files written and the summary, in that order.
func (c *command) conclude() error {
	if !c.ok() {
		// Nothing was printed or written, so what the run would have reached is moot.
		c.results = slices.DeleteFunc(c.results, func(r report.Result) bool {
			return r.Reason == report.Summary || r.Reason == report.Undone || r.Reason == report.Updated
		})
	}
	c.writeResults()
	var summary report.Results
	if i := slices.IndexFunc(c.results, func(r report.Result) bool { return r.Reason == report.Summary }); i >= 0 {
		summary = append(summary, c.results[i])
		c.results = slices.Delete(c.results, i, i+1)
	}
	err := show(c.ErrOrStderr(), c.results, c.notes...)
	for _, path := range c.written {
		fmt.Fprintln(c.ErrOrStderr(), "wrote", report.Printable(path))
	}
	if err != nil {
		return err
	}
	return show(c.ErrOrStderr(), summary, c.notes...)
}

// writeResults writes the file of --results, in the form that the function
// returns them in.
func (c *command) writeResults() {
	if c.resultsFlag == "" {
		return
	}
	results, err := c.results.Into(nil)
	if err == nil {
		err = files.Write(c.resultsFlag, yamledit.Encode(yamledit.Map(
			yamledit.Field{Key: "apiVersion", Value: yamledit.String("config.kubernetes.io/v1")},
			yamledit.Field{Key: "kind", Value: yamledit.String(resource.ListKind)},
			yamledit.Field{Key: "items", Value: yamledit.List()},
			yamledit.Field{Key: "results", Value: results},
		)))
	}
	c.fail(report.WriteFailed, err)
}
