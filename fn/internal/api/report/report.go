// Package report holds what berth has to say about a run. A result is data, with its place, its
// cause and its remedy, until text.go or terminal.go prints it for people, krm.go hands it to a
// KRM host, or github.go, sarif.go or json.go prints it for CI.
package report

import (
	"slices"

	sdk "github.com/kptdev/krm-functions-sdk/go/fn"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// The severities.
const (
	Error   = sdk.Error
	Warning = sdk.Warning
	Info    = sdk.Info
)

// Result is one finding.
type Result struct {
	Place
	Severity sdk.Severity
	Reason   Reason
	// CauseTag is the name of a [Cause] of that reason.
	CauseTag string
	// Cause says what is wrong, and Remedy what to do about it. Set them with [Results.Addf],
	// [Result.Fix] and [Result.Prefix], which keep the values of Secrets out of them.
	Cause, Remedy string
	// Advice is a map that would remedy the finding if it were added to the policy's spec, or nil.
	Advice *yamledit.Node
	// Incomplete says that an image is left unpinned, although the policy would pin it.
	Incomplete bool
	// Unrendered says that the result is about a release whose chart berth has not rendered.
	Unrendered bool
	// Excuse is the entry of the policy's ignore list that accepts the result, if one does.
	Excuse Excuse
	// Harmful says that the edit which is left out is known to do harm, so that taking a stored
	// one back is a repair.
	Harmful bool
	// Culprit is the line at fault, if that is in another file than the place's. For a folder that
	// does not build, it may be an entry of a kustomization.
	Culprit Position
	// ValueInChart is what the field of a chart's resource holds, for a result that is placed at the
	// release. It may come from a Secret, so it is never printed.
	ValueInChart string

	// Policy is the file of the policy that has judged the result, if that is known.
	Policy string

	// wasMild says that the result began as a warning or a note, which the policy can ignore.
	wasMild bool
	// wording is the cause without what the input has given it.
	wording string
	// standsFor is set by [Results.Condensed]. It lists the unit or the file of each result that this one stands for.
	standsFor *[]string
}

// Excuse is what accepts an image without a pin, or a place that berth cannot see into.
type Excuse struct {
	// Rule names an entry of the policy or a marker. It is empty if there is no excuse.
	Rule string
	// Note is the user's own reason, and may be empty.
	Note string
}

// Results is a list of findings, in the order of the resources.
type Results []Result

// Addf appends a result, and returns it so that the caller can go on with [Result.Fix]. The
// format gives the cause. An argument that is a *problem.Error brings its own remedy.
//
// The format must hold nothing but berth's own words. If the place's resource is marked with the
// values of Secrets, then those are hidden in the arguments.
func (rs *Results) Addf(severity sdk.Severity, tags Tags, at Place, format string, args ...any) *Result {
	worded := problem.Errorf(format, args...)
	p := at.withoutSecrets(worded)
	// A resource has been parsed already. So a line in an error about it is one of some other
	// text, such as a string in it, and not one of its file.
	isParsed := at.Resource != nil && at.Resource.Node != nil
	cause := tags.AsCause()
	result := Result{Place: at, Severity: severity, Reason: cause.Reason, CauseTag: cause.Name, Cause: p.Cause, Remedy: p.Remedy}
	result.wasMild = severity != Error
	result.wording = worded.Wording()
	if p.File != "" {
		result.Culprit = Position{File: p.File, Line: p.Line}
	} else if at.Line == 0 && !isParsed {
		result.Line = p.Line
	}
	*rs = append(*rs, result)
	return &(*rs)[len(*rs)-1]
}

// Errorf appends an error.
func (rs *Results) Errorf(tags Tags, at Place, format string, args ...any) *Result {
	return rs.Addf(Error, tags, at, format, args...)
}

// Warnf appends a warning. It takes no mere reason, since the policy must be able to ignore this warning alone.
func (rs *Results) Warnf(cause Cause, at Place, format string, args ...any) *Result {
	return rs.Addf(Warning, cause, at, format, args...)
}

// Infof appends a note.
func (rs *Results) Infof(tags Tags, at Place, format string, args ...any) *Result {
	return rs.Addf(Info, tags, at, format, args...)
}

// Fix sets the remedy.
func (r *Result) Fix(format string, args ...any) *Result {
	r.Remedy = r.withoutSecrets(new(problem.Error).Fix(format, args...)).Remedy
	return r
}

// Prefix puts some words before the cause, such as where in a chart it lies.
func (r *Result) Prefix(format string, args ...any) *Result {
	r.Cause = r.withoutSecrets(problem.Errorf(format, args...)).Cause + r.Cause
	return r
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
func (rs Results) Count(reason Reason) int {
	count := 0
	for _, r := range rs {
		if r.Reason == reason {
			count++
		}
	}
	return count
}
