package properties

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"berth.fn/berth/tests/harness"
)

// pods generates two Deployments in plain style, whose containers all have different images.
func (c *trial) pods() string {
	var docs []string
	for i := range 2 {
		containers := several(c.dice, 2, 3, func(j int) string {
			return fmt.Sprintf("      - name: c%d%d\n        image: %s%[1]d%[2]d:1.0\n", i, j, pick(c.dice, "quay.io/org/tool", "bitnami/redis")) +
				pick(c.dice, "", "", "        imagePullPolicy: Always\n", "        imagePullPolicy: IfNotPresent\n")
		})
		docs = append(docs, fmt.Sprintf("apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: r%d\nspec:\n  template:\n    spec:\n      containers:\n%s", i, strings.Join(containers, "")))
	}
	return c.note("manifests", strings.Join(docs, "---\n"))
}

// rearrangement is what an author does to the first container of the first of two pods.
type rearrangement struct {
	name string
	do   func(container *yaml.RNode, pod, other *yaml.RNode)
}

var rearrangements = []rearrangement{
	{"rename", func(c, _, _ *yaml.RNode) { set(c, "name", "renamed") }},
	{"rename and retag", func(c, _, _ *yaml.RNode) { set(c, "name", "renamed"); retag(c) }},
	{"move to the end", func(c, pod, _ *yaml.RNode) { cut(pod); paste(c, pod, "containers") }},
	{"move to the init containers", func(c, pod, _ *yaml.RNode) { cut(pod); paste(c, pod, "initContainers") }},
	{"copy and retag", func(c, pod, _ *yaml.RNode) { paste(copyOf(c), pod, "containers") }},
	{"copy to another pod and retag", func(c, _, other *yaml.RNode) { paste(copyOf(c), other, "containers") }},
	{"move to another pod and retag", func(c, pod, other *yaml.RNode) { cut(pod); paste(copyOf(c), other, "containers") }},
}

func set(n *yaml.RNode, key, value string) { n.Field(key).Value.YNode().Value = value }

func retag(c *yaml.RNode) {
	set(c, "image", strings.Replace(c.Field("image").Value.YNode().Value, ":1.0", ":2.0", 1))
}

// copyOf returns a container with a new name and tag. It has no pull policy, because a copy of
// berth's would be the author's.
func copyOf(c *yaml.RNode) *yaml.RNode {
	image := c.Field("image").Value.YNode().Value
	c = yaml.MustParse("name: copy\nimage: " + image)
	retag(c)
	return c
}

func cut(pod *yaml.RNode) {
	list := pod.Field("containers").Value.YNode()
	list.Content = list.Content[1:]
}

func paste(c, pod *yaml.RNode, list string) {
	if err := pod.PipeE(yaml.LookupCreate(yaml.SequenceNode, list), yaml.Append(c.YNode())); err != nil {
		panic(err)
	}
}

func (r rearrangement) apply(stream string) string {
	var docs, pods []*yaml.RNode
	for text := range strings.SplitSeq(stream, "---\n") {
		doc := yaml.MustParse(text)
		docs, pods = append(docs, doc), append(pods, doc.Field("spec").Value.Field("template").Value.Field("spec").Value)
	}
	r.do(yaml.NewRNode(pods[0].Field("containers").Value.Content()[0]), pods[0], pods[1])
	return docs[0].MustString() + "---\n" + docs[1].MustString()
}

var pullPolicyLines = regexp.MustCompile(`(?m)^ *imagePullPolicy: .*\n`)

// An author who rearranges rendered containers gets what rearranging the originals would give,
// or is told which edit was lost.
func TestContainersAreFollowedOrSaidToBeLost(t *testing.T) {
	forAll(t, func(c *trial) {
		policy := func(name string) string {
			spec := pick(c.dice, `images: [{match: "*"}]`, `images: [{match: "*", update: manual}]`, `images: [{match: "bitnami/*"}]`, "images: []") +
				pick(c.dice, "", "\n  pullPolicy: IfNotPresent", "\n  pullPolicy: Never\n  forcePullPolicy: true")
			mirror := pick(c.dice, "", ", pullFrom: mirror.example/one")
			if !strings.Contains(spec, `"*"`) {
				mirror = "" // A copy of an image without a digest says nothing of its origin.
			}
			return c.note("policy", emptyPolicy(name)+fmt.Sprintf("  %s\n  tolerations: [{operator: Exists}]\n"+
				"  registries: [{host: quay.io, resolveFrom: %[2]s/quay.io%[3]s}, {host: docker.io, resolveFrom: %[2]s/docker.io}]\n", spec, registry.Host(), mirror))
		}
		stream, layers := c.pods(), []string{policy("base")}
		if c.oneIn(3) {
			layers = append(layers, policy("overlay"))
		}
		var messages []string
		pipeline := func(stream string) string {
			for _, layer := range layers {
				stdout, stderr, status := c.try(layer, stream, "render")
				if status != 0 {
					c.failf("exit status %d\n%s\non:\n%s", status, stderr, stream)
				}
				stream, messages = stdout, append(messages, stderr)
			}
			return c.reencode(stream)
		}
		r := pick(c.dice, rearrangements...)
		c.note("the author's change", r.name)
		rendered := stream
		for _, layer := range layers {
			rendered = c.render(layer, rendered)
		}
		want, got := pipeline(r.apply(stream)), pipeline(r.apply(rendered))
		if len(layers) > 1 && strings.HasPrefix(r.name, "move to another") && strings.Contains(messages[2], "has the digest of") {
			return // The base has dropped the overlay's line, and said what that leaves behind.
		}
		if slices.ContainsFunc(messages, func(m string) bool { return strings.Contains(m, "LostEdit") }) {
			if want == got && strings.Contains(r.name, "rename") && len(layers) == 1 {
				c.failf("nothing is lost, but berth says:\n%s", messages)
			}
			want, got = c.withoutPullPolicies(want), c.withoutPullPolicies(got)
		}
		c.same("the pipeline in place", want, got)
	})
}

// withoutPullPolicies returns the resources and then the edits of their records, but for all pull policies.
func (c *trial) withoutPullPolicies(stream string) string {
	edits := c.edits(stream, func(e harness.Edit) bool { return e.Noun != "pull policy" })
	return pullPolicyLines.ReplaceAllString(c.withoutRecords(stream), "") + strings.Join(edits, "\n")
}
