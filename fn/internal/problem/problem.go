// Package problem has an error that keeps its cause and its remedy apart, so that both are still
// data when the error becomes a result.
package problem

import "fmt"

// Error says what is wrong and, if that is known, what to do about it.
type Error struct {
	Cause, Remedy string
	// Line is the line of the input that is at fault, or 0. File is set if that line is in
	// another file than the one that the error is about.
	Line int
	File string

	// cause and remedy are what Cause and Remedy were made from. See [Error.Hiding].
	cause, remedy phrase
	wrapped       error
}

// Errorf is like fmt.Errorf. An argument that is an *Error adds only its cause to the text, and
// hands its remedy and its line on.
//
// The format must hold nothing but berth's own words. What comes from the input is an argument.
func Errorf(format string, args ...any) *Error {
	e := &Error{wrapped: fmt.Errorf(format, args...)}
	causes := make([]any, len(args))
	for i, arg := range args {
		causes[i] = arg
		inner, _ := arg.(*Error)
		if inner == nil {
			continue
		}
		causes[i] = inner.causeAlone()
		if inner.Remedy != "" {
			e.Remedy, e.remedy = inner.Remedy, inner.remedy
		}
		if inner.Line != 0 || inner.File != "" {
			e.File, e.Line = inner.File, inner.Line
		}
	}
	e.Cause = fmt.Errorf(format, causes...).Error()
	e.cause = phrase{text: e.Cause, format: format, args: causes}
	return e
}

// Fix returns the error with a remedy.
func (e *Error) Fix(format string, args ...any) *Error {
	fixed := *e
	fixed.Remedy = fmt.Sprintf(format, args...)
	fixed.remedy = phrase{text: fixed.Remedy, format: format, args: args}
	return &fixed
}

// FixAlso returns the error with a further remedy, after the one that it may have.
func (e *Error) FixAlso(format string, args ...any) *Error {
	if e.Remedy == "" {
		return e.Fix(format, args...)
	}
	return e.Fix("%v; %v", e.remedyAlone(), Errorf(format, args...))
}

// causeAlone and remedyAlone return one half of the error, to be an argument of another.
func (e *Error) causeAlone() *Error  { return &Error{Cause: e.Cause, cause: e.cause} }
func (e *Error) remedyAlone() *Error { return &Error{Cause: e.Remedy, cause: e.remedy} }

// OnLine returns the error as one about a line of the input.
func (e *Error) OnLine(line int) *Error {
	placed := *e
	placed.Line = line
	return &placed
}

// InFile returns the error as one whose fault lies in another file than the one that it is about.
func (e *Error) InFile(path string) *Error {
	placed := *e
	placed.File = path
	return &placed
}

// Error gives the cause, then the remedy.
func (e *Error) Error() string {
	if e.Remedy == "" {
		return e.Cause
	}
	return e.Cause + ": " + e.Remedy
}

// Wording returns the formats that the cause is made of. It is the same for errors that differ only in
// what the input has given them.
func (e *Error) Wording() string {
	wording := e.cause.format
	for _, arg := range e.cause.args {
		if inner, _ := arg.(*Error); inner != nil {
			wording += inner.Wording()
		}
	}
	return wording
}

// Unwrap leads to the arguments that were formatted with %w.
func (e *Error) Unwrap() error { return e.wrapped }
