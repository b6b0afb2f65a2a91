package admission

// This file writes the table as CEL literals, with a line for each entry, into the objects of policy.tmpl.

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
)

const formatVersion = "v1"

// inKubeSystem ends the name of the binding for that namespace.
const inKubeSystem = "-kube-system"

const (
	// maxFile keeps each object well below the 1.5 MiB that etcd takes by default.
	maxFile = 1 << 20
	// maxLiteral is below the 100,000 characters that Kubernetes allows an expression.
	maxLiteral = 90_000
	// usualLines is the average length of a literal.
	usualLines = 256
)

//go:embed policy.tmpl
var policyTemplate string

// content fills the template in.
type content struct {
	Name, APIVersion, Mark, Format string
	Enforce                        config.Enforcement
	InKubeSystem                   string
	// Edits are for the mutation, and Excuses for the validation.
	Edits, Excuses literals
}

// literals is a table as lines of CEL. Each list of lines in Images and Workloads becomes one variable.
type literals struct {
	Mirrors, Rules, Exemptions, Patterns []string
	Images, Workloads                    [][]string
}

func (p *Policy) render(t *table) ([]byte, *problem.Error) {
	c := content{
		Name: p.name(), APIVersion: cmp.Or(p.settings.APIVersion, "v1"), Mark: files.AdmissionMark, Format: formatVersion,
		Enforce: cmp.Or(p.settings.Enforce, config.EnforceWarn), InKubeSystem: inKubeSystem,
		Edits: t.literals(), Excuses: t.excuses().literals(),
	}
	var text bytes.Buffer
	if err := template.Must(template.New("policy").Parse(policyTemplate)).Execute(&text, c); err != nil {
		return nil, problem.Errorf("%w", err)
	}
	isTooLong := func(line string) bool { return len(line) > maxLiteral }
	if slices.ContainsFunc(slices.Concat(c.Edits.Workloads...), isTooLong) {
		return nil, problem.Errorf("the edits of one workload take more than %d bytes, which is berth's limit", maxLiteral).Fix("exclude that workload")
	}
	if text.Len() > maxFile {
		return nil, problem.Errorf("the admission policy would take %d KiB, and berth's limit is %d", text.Len()>>10, maxFile>>10).
			Fix("run `berth lock -R --prune`, or split the repository between two policies")
	}
	return text.Bytes(), nil
}

func (t *table) literals() literals {
	l := literals{Mirrors: lines(t.mirrors, quote), Images: split(t.images, quote), Workloads: split(t.workloads, edits.literal)}
	for _, r := range t.rules {
		l.Rules = append(l.Rules, entry{"match": r.match, "pin": strconv.FormatBool(r.pins)}.literal())
	}
	for _, e := range t.exemptions {
		l.Exemptions = append(l.Exemptions, entry{"namespace": e.Namespace, inContainer: e.Container, "image": e.Image, to: e.To}.literal())
	}
	for _, key := range t.patterns {
		l.Patterns = append(l.Patterns, quote(key))
	}
	return l
}

// lines returns the entries of a map, sorted.
func lines[V any](entries map[string]V, literal func(V) string) []string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		all = append(all, quote(key)+": "+literal(entries[key]))
	}
	return all
}

// split divides the lines of a map among one literal or more. The keys decide where one ends, so that a new
// line seldom moves any other.
func split[V any](entries map[string]V, literal func(V) string) [][]string {
	literals := [][]string{nil}
	size := 0
	for _, line := range lines(entries, literal) {
		key, _ := strconv.QuotedPrefix(line)
		size += len(line) + len("  ,\n")
		if last := literals[len(literals)-1]; last != nil && (size > maxLiteral || crc32.ChecksumIEEE([]byte(key))%usualLines == 0) {
			literals = append(literals, nil)
			size = len(line)
		}
		literals[len(literals)-1] = append(literals[len(literals)-1], line)
	}
	return literals
}

func (e entry) literal() string { return "{" + strings.Join(lines(e, quote), ", ") + "}" }

func (e edits) literal() string {
	list := func(entries []entry) string {
		texts := make([]string, len(entries))
		for i, each := range entries {
			texts[i] = each.literal()
		}
		return fmt.Sprintf("[%s]", strings.Join(texts, ", "))
	}
	return "{" + strings.Join(lines(e, list), ", ") + "}"
}

// quote returns a string literal that CEL and YAML read alike. It has nothing that Flux would take for a
// variable, or Helm for an action.
func quote(text string) string { return escapes.Replace(strconv.QuoteToASCII(text)) }

var escapes = strings.NewReplacer("{", `\x7b`, "$$", `$\x24`)
