package report

// This file prints the YAML that would remedy or excuse some results, as blocks to paste.

import (
	"fmt"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Offers returns the blocks of YAML that would remedy or excuse the results, each under a line that
// says where to paste it. It returns "" if there are none.
func (rs Results) Offers() string {
	var policies []string
	for _, r := range rs {
		if !slices.Contains(policies, r.Policy) {
			policies = append(policies, r.Policy)
		}
	}
	var b strings.Builder
	for _, policy := range policies {
		judged := rs.filter(func(r Result) bool { return r.Policy == policy })
		spec := "the policy's spec"
		if policy != "" {
			spec = "the spec of " + Printable(policy)
		}
		if block := judged.adviceBlock(); block != "" {
			fmt.Fprintf(&b, "\nTo cover what is Uncovered, add this to %s:\n\n%s", spec, block)
		}
		if block := judged.excuseBlock(); block != "" {
			fmt.Fprintf(&b, "\nTo excuse what you do not mend, add its entry to %s:\n\n%s", spec, block)
		}
	}
	if b.Len() > 0 {
		b.WriteString("\n")
	}
	return b.String()
}

// adviceBlock returns the advice of all results as one block to paste under the policy's spec.
func (rs Results) adviceBlock() string {
	var block strings.Builder
	for key, value := range rs.mergedAdvice().Fields() {
		text := string(yamledit.Encode(yamledit.Map(yamledit.Field{Key: key, Value: value})))
		if !isPrintableBlock(text) {
			text = Printable(key) + ": " + printableFlow(value) + "\n"
		}
		for line := range strings.Lines(text) {
			block.WriteString("  " + line)
		}
	}
	return block.String()
}

// excuseBlock returns the ignore list that excuses the results, with one line for each entry.
func (rs Results) excuseBlock() string {
	excuses := rs.excuses()
	if excuses == nil {
		return ""
	}
	var block strings.Builder
	block.WriteString("  ignore:\n")
	for _, e := range excuses {
		if e.places > 0 {
			fmt.Fprintf(&block, "    # This stands for %d entries, and excuses new places too. --results has the narrow ones.\n", e.places)
		}
		fmt.Fprintf(&block, "    - %s\n", printableFlow(e.entry))
	}
	return block.String()
}

// printableFlow returns a value on one line that can be printed, and reads back as the same value.
func printableFlow(n *yamledit.Node) string {
	text := n.Flow()
	if Printable(text) == text {
		return text
	}
	// JSON has each string in double quotes, where YAML reads the escapes of Printable back.
	return Printable(n.JSON())
}

// isPrintableBlock reports whether some lines can be printed as they are. GitHub Actions runs one
// that starts with two colons as a command, however far it is indented.
func isPrintableBlock(text string) bool {
	for line := range strings.SplitSeq(text, "\n") {
		if Printable(line) != line || strings.HasPrefix(strings.TrimSpace(line), "::") {
			return false
		}
	}
	return true
}
