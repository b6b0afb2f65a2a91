package cli

import (
	"io"

	"berth.fn/berth/fn/internal/api/report"
)

// The values of --format.
const (
	formatText   = "text"
	formatGitHub = "github"
	formatSARIF  = "sarif"
	formatJSON   = "json"
)

// withFormatFlag adds --format, for a command that has no other use for standard output.
func (in *invocation) withFormatFlag() *invocation {
	usage := "text on standard error, or github, sarif or json on standard output"
	choiceVar(in.cmd, &in.format, "format", "", usage, formatText, formatGitHub, formatSARIF, formatJSON)
	return in
}

// printFormatted prints the results for a program, and returns errFailed if there is an error among them.
func (in *invocation) printFormatted(out outcome) error {
	results := withoutMootNotes(out.Results)
	text, err := formatted(in.format, out.Annotate(results))
	if err == nil {
		_, err = io.WriteString(in.cmd.OutOrStdout(), text)
	}
	if err != nil {
		out.Fail(report.WriteFailed, err)
		return printResults(in.cmd.ErrOrStderr(), withoutMootNotes(out.Results).WithNotes(out.notes...), nil, resultsFlag)
	}
	if results.Failed() {
		return errFailed
	}
	return nil
}

func formatted(format string, annotations []report.Annotation) (string, error) {
	switch format {
	case formatGitHub:
		return report.GitHub(annotations), nil
	case formatSARIF:
		return report.SARIF(annotations, buildVersion())
	default:
		return report.JSON(annotations)
	}
}
