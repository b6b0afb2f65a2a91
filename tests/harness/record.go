package harness

import (
	"regexp"
	"strings"
)

// Edit is a line of a berth.fn/applied record.
type Edit struct {
	Policy string
	// Verb and Noun are words such as "added" and "pull policy".
	Verb, Noun string
	// Path is the whole path of the field. For a node label it ends with the label's key.
	Path string
	// Clauses are those after the noun and its label, but for the field and the policy.
	Clauses []string
}

var (
	editLine = regexp.MustCompile(`^(\w+) (image|pull policy|toleration|node label|pull secret|post-renderer) ?(.*)$`)
	// usualFields are those that a line does not name.
	usualFields = map[string]string{
		"image": "image", "pull policy": "imagePullPolicy", "toleration": "tolerations",
		"node label": "nodeSelector", "pull secret": "imagePullSecrets", "post-renderer": "postRenderers",
	}
)

// Edits reads a record as its reference describes it. No value in it may have a comma.
func Edits(record string) []Edit {
	header, rest, _ := strings.Cut(record, "\n")
	policy, _, _ := strings.Cut(strings.TrimPrefix(header, "v2 policy "), ",")
	var edits []Edit
	var headings []string
	for line := range strings.Lines(rest) {
		text := strings.TrimSpace(line)
		if strings.HasPrefix(text, "with a pin of ") {
			continue
		}
		headings = headings[:strings.Index(line, text)/2]
		clauses := strings.Split(text, ", ")
		words := editLine.FindStringSubmatch(clauses[0])
		if words == nil {
			headings = append(headings, text)
			continue
		}
		e := Edit{Policy: policy, Verb: words[1], Noun: words[2]}
		field := usualFields[e.Noun]
		if e.Noun == "node label" {
			field += "." + words[3]
		}
		for _, clause := range clauses[1:] {
			if other, ok := strings.CutPrefix(clause, "at "); ok {
				field = other
			} else if other, ok := strings.CutPrefix(clause, "policy "); ok {
				e.Policy = other
			} else {
				e.Clauses = append(e.Clauses, clause)
			}
		}
		e.Path = strings.ReplaceAll(strings.Join(append(headings[:len(headings):len(headings)], field), "."), ".[", "[")
		edits = append(edits, e)
	}
	return edits
}
