package properties

import (
	"regexp"
	"strings"
	"testing"
)

// anchorEdits are each made at their first place alone. That is where the author wrote the
// value, since an anchor comes before its aliases, and so before berth's copies of them.
var anchorEdits = []handEdit{
	{name: "change a tag", search: `:1\.0\b`, replace: ":1.1"},
	{name: "replace an image", search: `ghcr\.io/org/app:2\.0(@sha256:\w+)?`, replace: "ghcr.io/org/app:3.0"},
	{name: "change a toleration", search: `key: ["']?authored["']?`, replace: "key: changed"},
	{name: "change an annotation", search: `note: ["']?kept["']?`, replace: "note: changed"},
	{name: "change a label", search: `tier: ["']?web["']?`, replace: "tier: db"},
	{name: "change a pull secret", search: `name: ["']?own["']?`, replace: "name: other"},
	{name: "change an argument", search: `--verbose`, replace: "--quiet"},
	{name: "add a field", search: `(?m)^( *- +)&container\d+\r?\n( *)`, replace: "${0}workingDir: /srv\n$2"},
}

// applyOnce makes the edit at its first place outside the records.
func (e handEdit) applyOnce(stream string) (edited string, found bool) {
	search, replace := regexp.MustCompile(e.search), e.replace
	if strings.Contains(stream, "\r\n") {
		replace = strings.ReplaceAll(replace, "\n", "\r\n")
	}
	masked := recordText.ReplaceAllStringFunc(stream, func(record string) string { return strings.Repeat("=", len(record)) })
	at := search.FindStringSubmatchIndex(masked)
	if at == nil {
		return stream, false
	}
	return stream[:at[0]] + string(search.ExpandString(nil, replace, stream, at)) + stream[at[1]:], true
}

var anyMark = regexp.MustCompile(`# berth: |&berth-\d`)

// withCopies returns manifests in which a policy writes out an alias or a merged key, if a few tries find some.
func (c *trial) withCopies(policy string) (stream, rendered string) {
	for range 8 {
		stream = c.manifests()
		// A part that would inherit a list gets the entries of that list, which are no copy of an anchor.
		if !strings.Contains(stream, "&") || inherits.MatchString(stream) {
			continue
		}
		rendered = c.render(policy, stream)
		if anyMark.MatchString(rendered) {
			return stream, rendered
		}
	}
	return "", ""
}

func TestCopiesFollowTheirAnchors(t *testing.T) {
	forAll(t, func(c *trial) {
		policy := c.policy("p", renaming)
		stream, rendered := c.withCopies(policy)
		for _, e := range anchorEdits {
			original, inOriginal := e.applyOnce(stream)
			output, inOutput := e.applyOnce(rendered)
			if !inOriginal || !inOutput || c.oneIn(3) {
				continue
			}
			c.note(e.name, output)
			stream, rendered = original, c.render(policy, output)
			c.same("the policy in place", c.render(policy, stream), rendered)
			c.same("the revert", stream, c.revert(output))
			_, stderr, status := c.try(policy, output, "check")
			if (rendered == output) != (status == 0) {
				c.failf("render changes nothing: %t, but check exits with %d:\n%s", rendered == output, status, stderr)
			}
		}
	})
}
