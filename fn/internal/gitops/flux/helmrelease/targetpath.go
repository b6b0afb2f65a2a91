package helmrelease

import (
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"

	"berth.fn/berth/fn/internal/render/chart"
)

// set puts a text at the reference's targetPath as Flux does, which is by Helm's parser for
// `--set PATH=TEXT`. It reports whether that worked. The parser's error is dropped, because
// it quotes the text, which may come from a Secret.
func (ref valuesReference) set(values chart.Values, text string) bool {
	path := ref.TargetPath
	var err error
	switch {
	case ref.Literal:
		err = strvals.ParseIntoString(path+"="+escapeSetSyntax(text), values)
	case isQuoted(text):
		err = strvals.ParseIntoString(path+"="+strings.Trim(text, `"'`), values)
	default:
		err = strvals.ParseInto(path+"="+text, values)
		replaceIntegers(values)
	}
	return err == nil
}

// escapeSetSyntax escapes the characters that have a meaning in the value of a --set.
var escapeSetSyntax = strings.NewReplacer(`\`, `\\`, `,`, `\,`, `{`, `\{`).Replace

func isQuoted(text string) bool {
	for _, quote := range []string{`"`, `'`} {
		if strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) {
			return true
		}
	}
	return false
}

// replaceIntegers replaces, in place, each integer that the parser has set with a value that
// a chart prints alike. berth gives Helm the values as a file, in which Helm reads every
// number as a float, and it would print 20240101 as 2.0240101e+07. So a large integer becomes
// a string.
func replaceIntegers(value any) any {
	const firstWithExponent = 1_000_000
	switch value := value.(type) {
	case int64:
		if -firstWithExponent < value && value < firstWithExponent {
			return float64(value)
		}
		return strconv.FormatInt(value, 10)
	case map[string]any:
		for key, field := range value {
			value[key] = replaceIntegers(field)
		}
	case []any:
		for i, item := range value {
			value[i] = replaceIntegers(item)
		}
	}
	return value
}
