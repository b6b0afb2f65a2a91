package properties

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/kio"

	"berth.fn/berth/tests/harness"
)

// edits returns, of the edits in a stream's records, those that keep accepts. Each is a text with its
// path and the checksum of its value.
func (c *trial) edits(stream string, keep func(harness.Edit) bool) []string {
	resources, err := kio.FromBytes([]byte(stream))
	if err != nil {
		c.failf("%v in:\n%s", err, stream)
	}
	var lines []string
	for _, r := range resources {
		for _, e := range harness.Edits(r.GetAnnotations()["berth.fn/applied"]) {
			if keep(e) {
				clauses := slices.DeleteFunc(e.Clauses, aboutNames.MatchString)
				lines = append(lines, fmt.Sprintf("%s %s at %s, %s", e.Verb, e.Noun, e.Path, strings.Join(clauses, ", ")))
			}
		}
	}
	return lines
}

// aboutNames matches the clauses that tell an image's earlier names from its present one.
var aboutNames = regexp.MustCompile(`^(source|renamed to|copy of|name was|in mirror) `)

// mirrorOf matches an image's name before a policy's pullFrom, and the checksum of its present name.
func mirrorOf(policy string) *regexp.Regexp {
	return regexp.MustCompile(`mirrored from (\S+) by ` + policy + `, crc \w+`)
}

// withoutMirror returns an edit as it is once a policy no longer renames its image.
func withoutMirror(line, policy string) string {
	return mirrorOf(policy).ReplaceAllStringFunc(line, func(clauses string) string {
		name := mirrorOf(policy).FindStringSubmatch(clauses)[1]
		return "crc " + fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(name)))[:7]
	})
}

// The checksums of the pull policy Always, and of the toleration {operator: Exists}.
const (
	always   = "crc a8a46dd"
	anyTaint = "crc 2c44ed2"
)

var daemonsList = regexp.MustCompile(`toleration at spec.(globalT|kubearmor(Init)?Image.t)olerations,`)

func TestNeitherPolicyStripsTheOther(t *testing.T) {
	forAll(t, func(c *trial) {
		// The operator Equal goes without saying, and would give one toleration two checksums.
		policy := func(name string) string { return strings.ReplaceAll(c.policy(name), "operator: Equal, ", "") }
		stream := c.manifests()
		first := c.render(policy("base"), stream)
		both := c.render(policy("overlay"), first)

		// A single value can be taken over, but lists add up.
		inLists := func(e harness.Edit) bool { return e.Noun == "toleration" || e.Noun == "pull secret" }
		for _, line := range c.edits(first, inLists) {
			if !slices.Contains(c.edits(both, inLists), line) {
				c.failf("the overlay strips %s:\n%s", line, both)
			}
		}
		other := map[string]string{"base": "overlay", "overlay": "base"}
		for _, retired := range []string{"base", "overlay"} {
			want := c.edits(both, func(e harness.Edit) bool { return e.Policy != retired })
			for i, line := range want {
				want[i] = withoutMirror(line, retired)
			}
			wantsAny := func(text string) bool {
				return slices.ContainsFunc(want, func(line string) bool { return strings.Contains(line, text) })
			}
			got := c.edits(c.render(emptyPolicy(retired), both), func(harness.Edit) bool { return true })
			got = slices.DeleteFunc(got, func(line string) bool {
				// digestOnly needs the pull policy Always, so berth writes it again once no other policy sets one.
				isAlways := strings.HasSuffix(line, always) && wantsAny("for tag ")
				// KubeArmor's DaemonSet keeps tolerating everything while the other policy has a list.
				isDefault := daemonsList.MatchString(line) && strings.HasSuffix(line, anyTaint) && slices.ContainsFunc(want, daemonsList.MatchString)
				// A pullFrom outlives the edit that it was laid over, and a renaming the edit that was built on it.
				isImage := strings.Contains(line, " image at ")
				isMirror := isImage && mirrorOf(other[retired]).MatchString(aboutLayers.ReplaceAllString(both, ""))
				isRenaming := retired == "overlay" && strings.HasPrefix(line, "changed image") && renamedByBase.MatchString(both)
				return !slices.Contains(want, line) && (isAlways || isDefault || isMirror || isRenaming)
			})
			c.same("the edits left without "+retired, strings.Join(want, "\n"), strings.Join(got, "\n"))
		}
	})
}

var (
	aboutLayers   = regexp.MustCompile(`, (source|renamed to) [^,]*`)
	renamedByBase = regexp.MustCompile(`, renamed to \S+ by base`)
)
