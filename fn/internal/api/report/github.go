package report

// This file prints results as workflow commands of GitHub Actions. The runner's parser is in
// https://github.com/actions/runner/blob/main/src/Runner.Common/ActionCommand.cs.

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C").Replace
)

// GitHub returns a workflow command for each error and warning, and one for the summary.
func GitHub(annotations []Annotation) string {
	var b strings.Builder
	for _, a := range annotations {
		r := a.Result
		switch {
		case r.Reason == Summary:
			fmt.Fprintf(&b, "::notice title=berth::%s\n", escapeMessage(Printable(r.Message())))
		case r.Severity != Info:
			// The job's log shows nothing but the message, so that has to name the place too.
			fmt.Fprintf(&b, "::%s %stitle=berth %s::%s\n", r.Severity, fileProperties(a.At), r.title(), escapeMessage(r.line("")))
		}
	}
	return b.String()
}

// fileProperties returns the properties that put an annotation on a line. It returns none for a path
// with characters that could steer a terminal, since a property has no escapes for those.
func fileProperties(at Position) string {
	path := escapeProperty(at.File)
	isUnprintable := func(r rune) bool { return !unicode.IsGraphic(r) }
	if path == "" || !utf8.ValidString(path) || strings.ContainsFunc(path, isUnprintable) {
		return ""
	}
	return fmt.Sprintf("file=%s,line=%d,", path, at.Line)
}
