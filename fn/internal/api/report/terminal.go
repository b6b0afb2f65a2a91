package report

// This file prints results for somebody at a terminal:
//
//	apps/web.yaml
//	  error NotLocked: line 18, Deployment/web
//	    containers[name=web].image: "nginx:1.28" is not in the lock platform-lock
//	    Fix: run `berth lock` on the same input

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	sdk "github.com/kptdev/krm-functions-sdk/go/fn"
)

// Terminal says how results may be laid out.
type Terminal struct {
	// Width is the number of columns to fill at most.
	Width  int
	Colour bool
}

// The parameters of ANSI's sequence for the style of text.
const (
	bold   = "1"
	red    = "1;31"
	green  = "32"
	yellow = "1;33"
	cyan   = "36"
)

var styles = map[sdk.Severity]string{Error: red, Warning: yellow, Info: cyan}

func (t Terminal) styled(style, text string) string {
	if !t.Colour {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// Grouped returns the results under the names of their files, with an empty line after each file.
// Those without a file come last.
func (t Terminal) Grouped(results Results) string {
	var files []string
	byFile := map[string]Results{}
	for _, r := range results {
		file := cmp.Or(r.atFault().File, r.Unit)
		if byFile[file] == nil && file != "" {
			files = append(files, file)
		}
		byFile[file] = append(byFile[file], r)
	}

	var b strings.Builder
	for _, file := range append(files, "") {
		if byFile[file] == nil {
			continue
		}
		indent := ""
		if file != "" {
			b.WriteString(t.styled(bold, Printable(file)) + "\n")
			indent = "  "
		}
		for _, r := range byFile[file] {
			b.WriteString(t.result(r, indent))
		}
		b.WriteString("\n")
	}
	return commandStart.ReplaceAllString(b.String(), `$1\x3a:`)
}

// commandStart matches the start of a line that GitHub Actions would run, as it does under docker run -t.
var commandStart = regexp.MustCompile(`(?m)^( *)::`)

// atFault returns the line that the reader has to look at.
func (r Result) atFault() Position { return cmp.Or(r.Culprit, r.Position()) }

func (t Terminal) result(r Result, indent string) string {
	severity := string(r.Severity)
	heading := wrap(joinWithColons(severity+" "+r.title(), r.placeInFile()), indent, indent+"    ", t.Width)
	text := strings.Replace(heading, severity, t.styled(styles[r.Severity], severity), 1)

	indent += "  "
	field := toPodSpec.ReplaceAllString(r.Shown().Field, "")
	text += wrap(joinWithColons(field, r.Cause)+r.repeats(), indent, indent, t.Width)
	if remedy := r.WhatToDo(); remedy != "" {
		const label = "Fix:"
		text += strings.Replace(wrap(label+" "+remedy, indent, indent, t.Width), label, t.styled(green, label), 1)
	}
	return text
}

// toPodSpec matches the start of a path that is the same for all fields of a workload's pods.
var toPodSpec = regexp.MustCompile(`^spec\.(jobTemplate\.spec\.)?template\.spec\.`)

// placeInFile says where a result is, for a reader who knows its file.
func (r Result) placeInFile() string {
	at := r.Shown()
	var parts []string
	if line := r.atFault().Line; line != 0 {
		parts = append(parts, fmt.Sprintf("line %d", line))
	}
	if at.Resource != nil && at.Resource.Kind != "" {
		parts = append(parts, at.Resource.String())
	}
	if r.Culprit.File != "" && r.Position().File != "" {
		parts = append(parts, "for "+r.Position().File)
	} else if unit := at.outerUnit(); unit != "" && r.atFault().File != "" {
		parts = append(parts, "for "+unit)
	}
	return strings.Join(parts, ", ")
}

// Summary returns the line that ends a run. It counts the errors and the warnings, and goes on with
// the run's own summary if the results have one. It returns "" if there is nothing to say.
func (t Terminal) Summary(results Results) string {
	var parts []string
	for _, severity := range []sdk.Severity{Error, Warning} {
		if n := len(results.filter(func(r Result) bool { return r.Severity == severity })); n > 0 {
			parts = append(parts, t.styled(styles[severity], Count(n, string(severity))))
		}
	}
	for _, r := range results {
		if r.Reason == Summary {
			parts = append(parts, Printable(r.Cause))
		}
	}
	if parts == nil {
		return ""
	}
	return strings.Join(parts, ", ") + "\n"
}

// wrap returns a text as printable lines of up to a width, each after an indentation. It breaks only
// at spaces, so that an image or a path can be copied in one piece.
func wrap(text, firstIndent, indent string, width int) string {
	var b strings.Builder
	line := firstIndent
	for i, word := range strings.Split(Printable(text), " ") {
		switch {
		case i == 0:
			line += word
		case utf8.RuneCountInString(line+" "+word) <= width:
			line += " " + word
		default:
			b.WriteString(line + "\n")
			line = indent + word
		}
	}
	return b.String() + line + "\n"
}
