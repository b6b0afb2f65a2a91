package report

// This file prints each result as one line, for a log. The other formats take their messages from
// here, and no code reads that text.

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// WithNotes returns the errors, the warnings and the notes of the given reasons.
func (rs Results) WithNotes(notes ...Reason) Results {
	return rs.filter(func(r Result) bool { return r.Severity != Info || slices.Contains(notes, r.Reason) })
}

// Lines returns a line for each result that WithNotes returns.
func (rs Results) Lines(notes ...Reason) []string {
	var lines []string
	for _, r := range rs.WithNotes(notes...) {
		if r.Reason == Summary {
			lines = append(lines, Printable(r.Message()))
		} else {
			lines = append(lines, r.String())
		}
	}
	return lines
}

// String returns the result as a line for a log.
func (r Result) String() string { return r.line(fmt.Sprintf("%s %s", r.Severity, r.Reason)) }

// WithoutSeverity is like String, for an admission response or an Event, which state the severity themselves.
func (r Result) WithoutSeverity() string { return r.line(string(r.Reason)) }

func (r Result) line(heading string) string {
	at := r.Shown()
	var file, name string
	if at.Resource != nil {
		file = at.Position().String()
		if at.Resource.Kind != "" {
			name = at.Resource.String()
		}
	}
	line := joinWithColons(heading, at.outerUnit(), file, name, at.Field, r.Message())
	if r.hasFinerCause() && !r.endsWithYAML() {
		line += " [" + r.CauseTag + "]"
	}
	return Printable(line)
}

// title is the reason, and the cause if that says more.
func (r Result) title() string {
	if r.hasFinerCause() {
		return string(r.Reason) + "/" + r.CauseTag
	}
	return string(r.Reason)
}

// Message gives the cause, the remedy, the advice and the entry that would excuse the result as one
// text. It is only for printing.
func (r Result) Message() string {
	message := joinWithColons(r.Cause, r.WhatToDo())
	if r.standsFor == nil && r.canBeExcused() {
		message += ". To excuse it, add to the policy's ignore: " + IgnoreEntry(r.tags(), r.Place)
	}
	return message + r.repeats()
}

// WhatToDo gives the remedy with its advice.
func (r Result) WhatToDo() string {
	if r.standsFor != nil && r.Advice != nil {
		return r.Remedy + " what stands below"
	}
	return joinWithColons(r.Remedy, fieldsOnOneLine(r.Advice))
}

// endsWithYAML reports whether the message ends with something to paste.
func (r Result) endsWithYAML() bool {
	return r.standsFor == nil && (r.Advice != nil || r.canBeExcused())
}

// joinWithColons leaves out the parts that are empty.
func joinWithColons(parts ...string) string {
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return strings.Join(parts, ": ")
}

// fieldsOnOneLine writes a map without its outer braces, such as embedded: [{env: IMAGE}].
func fieldsOnOneLine(n *yamledit.Node) string {
	var fields []string
	for key, value := range n.Fields() {
		fields = append(fields, yamledit.Inline(key)+": "+value.Flow())
	}
	return strings.Join(fields, ", ")
}

// commandPrefix starts a workflow command of GitHub Actions in its older form, anywhere in a line.
const commandPrefix = "##["

// Printable escapes the characters with which text from a manifest could break a line, steer a
// terminal or give a command to GitHub Actions. It does the same for bytes that are not UTF-8.
func Printable(s string) string {
	var b strings.Builder
	for i, r := range s {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(s[i:], string(utf8.RuneError)):
			fmt.Fprintf(&b, `\x%02x`, s[i])
		case unicode.IsPrint(r):
			b.WriteRune(r)
		default:
			b.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		}
	}
	return strings.ReplaceAll(b.String(), commandPrefix, `##\x5b`)
}

// Count returns "1 image" or "2 images".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
