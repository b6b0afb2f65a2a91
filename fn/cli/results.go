package cli

import (
	"io"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/workspace"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// conclude prints and saves what a command has made, and then prints its results.
func (in *invocation) conclude(out outcome) error {
	if in.resultsFile != "" && out.IsInput(in.resultsFile) {
		refusal := problem.Errorf("--results would overwrite this input, so nothing is written").Fix("name another file")
		out.Fail(report.WriteFailed, &files.Error{Path: in.resultsFile, Err: refusal})
		in.resultsFile = ""
		out.stdout = ""
		out.Changes = workspace.Changes{}
	}

	// The output goes first, because output that cannot be delivered must not leave the files changed.
	written, err := out.Changes.Save(in.cmd.Context(), func() error { return in.deliver(out) })
	if err != nil {
		out.Fail(report.WriteFailed, err)
		_ = in.writeResults(out.Results) // The run has failed already, and goes on to say why.
	}
	if in.format != formatText {
		return in.printFormatted(out)
	}
	if out.namesFiles {
		written = nil
	}
	results := withoutMootNotes(out.Results)
	if out.onlyErrors {
		results = results.Errors()
	}
	return printResults(in.cmd.ErrOrStderr(), results.WithNotes(out.notes...), written, resultsFlag)
}

// deliver prints the output, and writes the file of --results.
func (in *invocation) deliver(out outcome) error {
	if out.stdout != "" {
		if _, err := io.WriteString(in.cmd.OutOrStdout(), out.stdout); err != nil {
			return err
		}
	}
	return in.writeResults(out.Results)
}

// withoutMootNotes drops, from the results of a run that failed, what it would have reached.
func withoutMootNotes(results report.Results) report.Results {
	if !results.Failed() {
		return results
	}
	return slices.DeleteFunc(slices.Clone(results), func(r report.Result) bool {
		return r.Reason == report.Summary || r.Reason == report.Undone || r.Reason == report.Updated
	})
}

// writeResults writes the file of --results, in the form that the function returns them in.
func (in *invocation) writeResults(results report.Results) error {
	if in.resultsFile == "" {
		return nil
	}
	field, err := withoutMootNotes(results).Into(nil)
	if err != nil {
		return err
	}
	return files.Write(in.resultsFile, yamledit.Encode(yamledit.Map(
		yamledit.Field{Key: "apiVersion", Value: yamledit.String("config.kubernetes.io/v1")},
		yamledit.Field{Key: "kind", Value: yamledit.String(resource.ListKind)},
		yamledit.Field{Key: "items", Value: yamledit.List()},
		yamledit.Field{Key: "results", Value: field},
	)))
}
