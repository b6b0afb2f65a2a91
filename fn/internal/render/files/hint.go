package files

import (
	"regexp"
	"strings"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// mistakes are the usual reasons why a file that looks right does not parse. The
// parser's messages, such as "found character that cannot start any token", do
// not name them. Each pattern matches a line that has its mistake.
var mistakes = []struct {
	pattern *regexp.Regexp
	what    *problem.Error
}{
	{
		// This matches "<<<<<<< HEAD", "=======" and ">>>>>>> main".
		pattern: regexp.MustCompile(`^(<{7} |={7}\s*$|>{7} )`),
		what:    problem.Errorf("is left over from a merge conflict").Fix("resolve that"),
	},
	{
		// This matches "```yaml".
		pattern: regexp.MustCompile("^```"),
		what:    problem.Errorf("is a Markdown fence").Fix("remove it"),
	},
	{
		// This matches "// note" and "/* note */".
		pattern: regexp.MustCompile(`^\s*(//|/\*)`),
		what:    problem.Errorf("is a comment of a kind that neither YAML nor JSON has").Fix("remove it"),
	},
	{
		// This matches "\tname: web".
		pattern: regexp.MustCompile(`^ *\t\s*[\w-]`),
		what:    problem.Errorf("is indented with a tab").Fix("use spaces"),
	},
	{
		// A star starts an alias. This matches the values *, */app and *app*, which are no valid
		// aliases. It matches a valid alias, such as *app, only after "match:".
		pattern: regexp.MustCompile(`^[^#]*(\bmatch: +\*|(: |- |\[|, ) *\*([^\w]|$|[\w-]+[*/.:]))`),
		what:    problem.Errorf("has a value that starts with *, which YAML reads as an alias").Fix(`put it in quotes, as in "*"`),
	},
}

// explainSyntax words the parser's error. It adds a hint if a line near the error has a known mistake.
func explainSyntax(data []byte, err error) error {
	unreadable := problem.Errorf("not YAML or JSON that berth can read: %w", err)
	if unreadable.Line == 0 {
		return unreadable
	}
	hint := mistakeNear(unreadable.Line, data)
	switch {
	case hint == nil:
		return unreadable
	case unreadable.Remedy == "":
		// The hint is a guess, so the parser's own words follow it.
		return problem.Errorf("%v (%w)", hint, err).OnLine(hint.Line)
	default:
		return unreadable.Fix("%s; %v", unreadable.Remedy, hint)
	}
}

// mistakeNear returns the first known mistake within a few lines of the line that the parser blames, or nil.
func mistakeNear(blamed int, data []byte) *problem.Error {
	const reach = 2
	number := 0
	for line := range strings.Lines(yamledit.ToUTF8(data)) {
		number++
		if number < blamed-reach || number > blamed+reach {
			continue
		}
		what := mistakeIn(strings.TrimRight(line, "\r\n"))
		if what != nil {
			return problem.Errorf("line %d %v", number, what).OnLine(number)
		}
	}
	return nil
}

// mistakeIn returns the mistake in one line, or nil. Besides the patterns, it looks in the key and the
// value for characters that only look like YAML's own.
func mistakeIn(line string) *problem.Error {
	if strings.HasPrefix(line, "\uFEFF") {
		return nil // The parser names a byte order mark itself.
	}
	for _, m := range mistakes {
		if m.pattern.MatchString(line) {
			return m.what
		}
	}
	for part := range strings.SplitSeq(line, ": ") {
		what := yamledit.Lookalike(strings.Trim(strings.TrimLeft(part, " -"), " ,"))
		if what != nil {
			return what
		}
	}
	return nil
}
