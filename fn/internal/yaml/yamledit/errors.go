package yamledit

import (
	"regexp"
	"strconv"
	"strings"

	"berth.fn/berth/fn/internal/problem"
)

// errorOnLine returns an error about a line, which its text names too.
func errorOnLine(line int, format string, args ...any) *problem.Error {
	return problem.Errorf("line %d: %w", line, problem.Errorf(format, args...)).OnLine(line)
}

// An escapeError is the library's complaint about an escape in a quoted string.
type escapeError string

func (e escapeError) Error() string { return string(e) }

// The library has no types for its errors, so these expressions take its messages apart.
var (
	// libraryError matches every message, such as "yaml: line 3: found a tab". Its groups are the
	// line, which may be missing, and the cause.
	libraryError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	// unknownAnchor matches a cause such as "unknown anchor 'base' referenced".
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced$`)
	// grammarError matches causes such as "did not find expected key". The library counts lines
	// from 0 for these, and from 1 for the rest.
	grammarError = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)|^found (undefined tag|duplicate %|incompatible YAML)`)
)

// syntaxError rewords the library's error so that it always names a line. text is what the
// library was given, which follows linesBefore lines of the stream.
func syntaxError(err error, text string, linesBefore int) error {
	match := libraryError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1]) // It is 0 if the library names none.
	cause := match[2]
	if grammarError.MatchString(cause) {
		line++
	}
	line = linesBefore + max(line, 1)
	lineAt := func(offset int) int { return linesBefore + 1 + countBreaks(text[:max(0, offset)]) }

	anchor := unknownAnchor.FindStringSubmatch(cause)
	switch {
	case anchor != nil:
		// The message leaves the name out, since it may be a password that starts with a star.
		line = lineAt(strings.Index(text, "*"+anchor[1]))
		return errorOnLine(line, "an alias has no anchor before it").Fix("add the anchor, or quote the value if it is text")
	case strings.HasPrefix(cause, "control characters"):
		line = lineAt(strings.IndexFunc(text, isControlCharacter))
	case strings.HasPrefix(cause, "exceeded max depth"):
		return tooDeep(line)
	case strings.Contains(cause, "escape"):
		return errorOnLine(line, "%w", escapeError(cause))
	}
	return errorOnLine(line, "%s", cause)
}

// isControlCharacter reports whether YAML forbids a character anywhere in a stream.
func isControlCharacter(r rune) bool {
	return !printable(r) && !strings.ContainsRune("\t\r\n\u0085\u2028\u2029\uFEFF", r)
}
