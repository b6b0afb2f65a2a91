package helm

// This file turns what helm prints on failure into an error. Helm's message is not passed on as it
// is, since a template can put any value into it, plain or encoded.

import (
	"bytes"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
)

// These match the parts of Helm's messages that may be repeated.
var (
	// templateLine matches a place such as app/templates/web.yaml:3.
	templateLine = memo.Regexp(`[\w./-]*templates/[\w./-]+(?::\d+)?`)
	// chartRefuses captures what a chart gave to fail or required, as in
	// "execution error at (app/templates/web.yaml:3:4): set a host".
	chartRefuses = memo.Regexp(`execution error at \([^)]*\): (.*)`)
	// badExpression captures the expression in "at <.Values.db.host>: nil pointer evaluating".
	badExpression = memo.Regexp(`at <([$.\w]+)>:\s+(nil pointer|can't evaluate field|wrong type for value|invalid value|range can't iterate)`)
	// undefinedName matches `function "lookup2" not defined` and `no template "app.labels"`.
	undefinedName = memo.Regexp(`function "\w+" not defined|no template "[\w.-]+"`)
	// wrongKubeVersion captures the rest of a line such as "Error: chart requires kubeVersion: >=1.30.0".
	wrongKubeVersion = memo.Regexp(`(?m)^Error: (chart requires kubeVersion: .*)`)
	// badMetadata captures a fault of the chart as a whole, such as "validation: chart.metadata.name is required".
	badMetadata = memo.Regexp(`(?m)^Error: .*?(validation: chart\.metadata.*|cannot load (?:Chart|values)\.yaml|found in Chart\.yaml, but missing in charts/ directory.*|library charts are not installable)`)
)

// explainTemplate words a failure of `helm template`.
func (j *job) explainTemplate(stderr string, f files) *chart.Error {
	mismatch := wrongKubeVersion().FindStringSubmatch(stderr)
	if mismatch != nil {
		return chart.Errorf(report.InvalidResource, "its %s", mismatch[1]).Fix("set charts.kubeVersion in the policy to the cluster's version")
	}
	if strings.Contains(stderr, "unknown flag: --skip-schema-validation") {
		return chart.Errorf(report.Unsupported, "its chart cannot be rendered, since the helm on the PATH is too old").Fix("install Helm 3.16 or later")
	}

	why := j.diagnose(stderr, f)
	at := templateLine().FindString(stderr)
	if at != "" && f.hasTemplate(at) {
		why = problem.Errorf("at %s %v", at, why)
	}
	if j.LacksValues {
		return chart.Errorf(report.ChartNeedsValues, "its chart does not render without the values that are encrypted or not in the repository, since %v", why).
			Fix("give the required values harmless stand-ins in a file that spec.repository.assume lists, and use `berth compile`")
	}
	return chart.Errorf(report.InvalidResource, "its chart does not render, since %v", why)
}

// diagnose recognises the common faults of a chart or its values in Helm's message.
func (j *job) diagnose(stderr string, f files) *problem.Error {
	const runHelm = "run `helm template` with the release's values to read Helm's own message"
	refusal := chartRefuses().FindStringSubmatch(stderr)
	expression := badExpression().FindStringSubmatch(stderr)
	metadata := badMetadata().FindStringSubmatch(stderr)
	undefined := undefinedName().FindString(stderr)
	switch {
	case refusal != nil:
		return problem.Errorf(`the chart says "%s"`, j.chartsOwnWords(refusal[1], f)).
			Fix("correct the values, or set charts.apiVersions in the policy if the chart asks for an API")
	case expression != nil:
		return problem.Errorf("%s is missing or has the wrong type", expression[1]).Fix("correct the values")
	case metadata != nil:
		return problem.Errorf("%s", metadata[1]).Fix("correct the chart")
	case undefined != "":
		return problem.Errorf("%s", j.chartsOwnWords(undefined, f, "function", "not", "defined", "no", "template")).
			Fix("correct the chart, or install a later Helm")
	case strings.Contains(stderr, "failed parsing --set"):
		return problem.Errorf("Helm cannot read one of its parameters").Fix("write each name like image.tag or args[0]")
	case strings.Contains(stderr, "release name"):
		return problem.Errorf("Helm refuses the name of the release").Fix("give it at most 53 lower-case letters, digits and hyphens")
	case strings.Contains(stderr, "YAML parse error"):
		return problem.Errorf("the output is not valid YAML").Fix(runHelm)
	case strings.Contains(stderr, "parse error"):
		return problem.Errorf("the template has a syntax error").Fix("correct the chart")
	default:
		return problem.Errorf("helm fails").Fix(runHelm)
	}
}

// hasTemplate reports whether a place such as app/templates/web.yaml:3 names a file of the chart.
func (f files) hasTemplate(place string) bool {
	withinChart := place[strings.LastIndex(place, "templates/"):]
	file, _, _ := strings.Cut(withinChart, ":")
	for name := range f {
		if strings.HasSuffix(name, file) {
			return true
		}
	}
	return false
}

// blank stands for the words that are left out of a chart's message.
const blank = "…"

var (
	// word matches letters and digits in a row, such as hunter2.
	word = memo.Regexp(`[\pL\pN]+`)
	// blanks matches blanks in a row with the punctuation between and around them, such as "…-…=".
	blanks = memo.Regexp(`[^\pL\pN\s]*…(?:[^\pL\pN]*…)*[^\pL\pN\s]*`)
)

// chartsOwnWords blanks each word of a message that the chart's templates do not hold, or that is
// in one of the values. "the password hunter2 is weak" becomes "the password … is weak". The
// allowed words stay in any case.
func (j *job) chartsOwnWords(message string, f files, allowed ...string) string {
	if f.hasLiteral(message) {
		return message
	}
	isShown := f.wordsInTemplates()
	for _, value := range j.Texts() {
		if strings.Contains(message, value) {
			for _, w := range word().FindAllString(value, -1) {
				isShown[w] = false
			}
		}
	}
	for _, w := range allowed {
		isShown[w] = true
	}
	blanked := word().ReplaceAllStringFunc(message, func(w string) string {
		if isShown[w] {
			return w
		}
		return blank
	})
	// Blanks are joined, so that their number says nothing and is the same on each run.
	return blanks().ReplaceAllString(blanked, blank)
}

// hasLiteral reports whether one of the templates holds a text in double quotes.
func (f files) hasLiteral(text string) bool {
	for name, content := range f {
		if isTemplate(name) && bytes.Contains(content, []byte(`"`+text+`"`)) {
			return true
		}
	}
	return false
}

func (f files) wordsInTemplates() map[string]bool {
	words := map[string]bool{}
	for name, content := range f {
		if !isTemplate(name) {
			continue
		}
		for _, w := range word().FindAll(content, -1) {
			words[string(w)] = true
		}
	}
	return words
}

// isTemplate reports whether a file is among the templates of the chart or of a subchart.
func isTemplate(name string) bool { return strings.Contains("/"+name, "/templates/") }
