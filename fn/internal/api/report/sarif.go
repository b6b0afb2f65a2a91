package report

// This file prints results as SARIF 2.1.0: https://docs.oasis-open.org/sarif/sarif/v2.1.0/sarif-v2.1.0.html.
// GitHub's code scanning asks for more than the schema does. It refuses a whole log in which one
// result has no location, and it wants three texts for each rule.

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	Results []sarifResult `json:"results"`
}

type sarifDriver struct {
	Name    string      `json:"name"`
	Version string      `json:"version"`
	Rules   []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID               Reason    `json:"id"`
	ShortDescription sarifText `json:"shortDescription"`
	FullDescription  sarifText `json:"fullDescription"`
	Help             sarifText `json:"help"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifResult struct {
	RuleID     Reason          `json:"ruleId"`
	Level      string          `json:"level"`
	Message    sarifText       `json:"message"`
	Locations  []sarifLocation `json:"locations"`
	Properties sarifProperties `json:"properties"`
}

// sarifProperties has no field "tags", since SARIF keeps that name for a list of strings.
type sarifProperties struct {
	Cause string `json:"cause"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// SARIF returns a log of the errors and warnings that the given version of berth has found. Each
// reason is a rule. Notes are left out, since each result becomes an alert.
func SARIF(annotations []Annotation, version string) (string, error) {
	// To SARIF, an empty list says that nothing was found, and null that the tool could not start.
	run := sarifRun{Results: []sarifResult{}}
	rules := []sarifRule{}
	for _, a := range annotations {
		r := a.Result
		if r.Severity == Info {
			continue
		}
		if !slices.ContainsFunc(rules, func(rule sarifRule) bool { return rule.ID == r.Reason }) {
			rules = append(rules, ruleFor(r.Reason))
		}
		run.Results = append(run.Results, sarifResult{
			RuleID:     r.Reason,
			Level:      string(r.Severity),
			Message:    plainText(r.line("")),
			Locations:  []sarifLocation{locationOf(a.At)},
			Properties: sarifProperties{Cause: r.CauseTag},
		})
	}
	run.Tool.Driver = sarifDriver{Name: "berth", Version: version, Rules: rules}
	data, err := json.MarshalIndent(sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []sarifRun{run}}, "", "  ")
	return PrintableJSON(string(data)) + "\n", err
}

func ruleFor(reason Reason) sarifRule {
	meaning := sarifText{Text: meanings[reason]}
	help := sarifText{Text: "The message ends with what to do. For more, see " + string(reason) + " in docs/reference/results.md of berth's manual."}
	return sarifRule{ID: reason, ShortDescription: meaning, FullDescription: meaning, Help: help}
}

var (
	escapeBraces   = strings.NewReplacer("{", "{{", "}", "}}").Replace
	escapeBrackets = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace
)

// plainText keeps a viewer from taking {0} for a placeholder (section 3.11.5), and [text](target) for
// a link (section 3.11.6). Brackets that form no link need no escape, and most fields have some.
func plainText(s string) sarifText {
	if strings.Contains(s, "](") {
		s = escapeBrackets(s)
	}
	return sarifText{Text: escapeBraces(s)}
}

// locationOf returns the top of the repository for a result that no file can show.
func locationOf(at Position) sarifLocation {
	var location sarifLocation
	location.Physical.Artifact.URI = uriOf(cmp.Or(at.File, "."))
	location.Physical.Region.StartLine = max(at.Line, 1)
	return location
}

func uriOf(path string) string {
	if filepath.IsAbs(path) {
		// A path on Windows starts with its drive, and needs a slash before that.
		return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(path, "/")}).String()
	}
	// What comes before a colon would be taken for a scheme.
	return strings.ReplaceAll((&url.URL{Path: path}).EscapedPath(), ":", "%3A")
}
