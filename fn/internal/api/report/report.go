// Package report holds what berth has to say about a run, and writes it for
// people and for KRM hosts.
package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	sdk "github.com/kptdev/krm-functions-sdk/go/fn"

	"berth.fn/berth/fn/internal/yaml/resource"
)

// The severities.
const (
	Error   = sdk.Error
	Warning = sdk.Warning
	Info    = sdk.Info
)

// Place is what a result is about. Every field is optional.
type Place struct {
	// Unit is the folder of the unit, where a command works on several.
	Unit     string
	Resource *resource.Resource
	Field    string

	// Embedded, Container and Part are not shown. They let the policy's ignore
	// list select a result as a component selects a container.
	Embedded        *resource.Resource
	Container, Part string
}

// InFile returns the place of a file or a folder as a whole.
func InFile(path string) Place {
	return Place{Resource: &resource.Resource{Origin: resource.Origin{File: path}}}
}

// Result is one finding.
type Result struct {
	Place
	Severity sdk.Severity
	Reason   Reason
	// Message gives the cause, then the remedy.
	Message string
	// Advice is YAML on one line that would remedy the finding if it were added to the
	// policy's spec. Where there is some, Message ends with it.
	Advice string
	// Incomplete says that an image is left unpinned, although the policy would pin it.
	Incomplete bool
	// Harmful says that the edit which is left out is known to do harm, so that taking a stored
	// one back is a repair.
	Harmful bool
	// HasSecretName says that Container or Part comes from a Secret, so that a list must leave both out.
	HasSecretName bool
}

// Results is a list of findings, in the order of the resources.
type Results []Result

// Addf appends a result.
func (rs *Results) Addf(severity sdk.Severity, reason Reason, at Place, format string, args ...any) {
	*rs = append(*rs, Result{Place: at, Severity: severity, Reason: reason, Message: fmt.Sprintf(format, args...)})
}

// Errorf appends an error.
func (rs *Results) Errorf(reason Reason, at Place, format string, args ...any) {
	rs.Addf(Error, reason, at, format, args...)
}

// Warnf appends a warning.
func (rs *Results) Warnf(reason Reason, at Place, format string, args ...any) {
	rs.Addf(Warning, reason, at, format, args...)
}

// Infof appends a note.
func (rs *Results) Infof(reason Reason, at Place, format string, args ...any) {
	rs.Addf(Info, reason, at, format, args...)
}

// Failed reports whether there is an error among the results.
func (rs Results) Failed() bool {
	return slices.ContainsFunc(rs, func(r Result) bool { return r.Severity == Error })
}

// AsErrors returns the results with each warning turned into an error.
func (rs Results) AsErrors() Results {
	rs = slices.Clone(rs)
	for i := range rs {
		if rs[i].Severity == Warning {
			rs[i].Severity = Error
		}
	}
	return rs
}

// Count returns the number of results that have a reason.
func (rs Results) Count(reason Reason) (n int) {
	for _, r := range rs {
		if r.Reason == reason {
			n++
		}
	}
	return n
}

// String returns the result as a line for a terminal or a log.
func (r Result) String() string {
	parts := []string{fmt.Sprintf("%s %s", r.Severity, r.Reason)}
	if res := r.Resource; r.Unit != "" && (res == nil || !strings.HasPrefix(res.File+"/", r.Unit+"/")) {
		parts = append(parts, r.Unit)
	}
	if res := r.Resource; res != nil {
		if res.File != "" {
			parts = append(parts, res.File)
		}
		if res.Kind != "" {
			parts = append(parts, res.String())
		}
	}
	if r.Field != "" {
		parts = append(parts, r.Field)
	}
	return Printable(strings.Join(append(parts, r.Message), ": "))
}

// Printable escapes the characters with which text from a manifest could break
// a line or steer a terminal.
func Printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		}
	}
	return b.String()
}

// Count returns "1 image" or "2 images".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Concern reports whether any result is about a field or what lies below it.
func (rs Results) Concern(field string) bool {
	return slices.ContainsFunc(rs, func(r Result) bool {
		below, ok := strings.CutPrefix(r.Field, field)
		return ok && (below == "" || below[0] == '.' || below[0] == '[')
	})
}

// Lines returns the errors, the warnings and the notes of the given reasons,
// for a terminal or a log.
func (rs Results) Lines(notes ...Reason) []string {
	var lines []string
	for _, r := range rs {
		switch {
		case r.Severity == Info && !slices.Contains(notes, r.Reason):
		case r.Reason == Summary:
			lines = append(lines, Printable(r.Message))
		default:
			lines = append(lines, r.String())
		}
	}
	return lines
}
