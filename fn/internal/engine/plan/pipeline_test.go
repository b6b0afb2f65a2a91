package plan_test

import (
	"strings"
	"testing"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
)

// step runs a policy on the output of the step before it. want is as describeEdits returns it.
type step struct{ policy, spec, want string }

// TestPipelines runs the examples at the top of layer.go, mirror.go and carry.go.
func TestPipelines(t *testing.T) {
	const mirror = "registries: [{host: docker.io, pullFrom: m.io}]"
	account := parse(t, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}, imagePullSecrets: [{name: s}]}")
	for name, steps := range map[string][]step{
		"layers": {
			{policy: "a", spec: `images: [{match: nginx, newTag: "2", pin: false}]`, want: "a nginx:2"},
			{policy: "b", spec: pinAll, want: "b nginx:2@D over a nginx:2"},
			{policy: "b", want: "a nginx:2"},
		},
		"mirror": {
			{policy: "a", spec: pinAll, want: "a nginx:1@D"},
			{policy: "b", spec: mirror, want: "a m.io/library/nginx:1@D mirrored by b from nginx"},
			{policy: "a", spec: pinAll, want: "a m.io/library/nginx:1@D mirrored by b from nginx"},
			{policy: "a", want: "b m.io/library/nginx:1"},
		},
		"carried secret": {
			{policy: "a", spec: "imagePullSecrets: [{name: a}]", want: "a a, a s"},
			{policy: "b", spec: "imagePullSecrets: [{name: b}]", want: "a a, b b, b s"},
			{policy: "b", want: "a a, a s"},
			{policy: "a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := parse(t, running("nginx:1"))
			for i, s := range steps {
				var edits []record.Edit
				r, _, edits = apply(t, planner(t, s.policy, s.spec), r, account)
				if got := describeEdits(edits); got != s.want {
					t.Fatalf("step %d gives %q, want %q", i+1, got, s.want)
				}
			}
		})
	}
}

// describeEdits returns the owner and the value of each edit, with its layers and its mirror.
func describeEdits(edits []record.Edit) string {
	var texts []string
	for _, e := range edits {
		value := strings.ReplaceAll(e.Value.Text(), digest, "D")
		if e.Setting.Shape() == config.ListEntry {
			value = e.EntryID()
		}
		text := e.Owner + " " + value
		for _, layer := range e.Under {
			text += " over " + layer.Owner + " " + layer.Image
		}
		if e.Mirror != nil {
			text += " mirrored by " + e.Mirror.Owner + " from " + e.Mirror.Was
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ", ")
}
