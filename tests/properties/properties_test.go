// Package properties holds berth to its promises on generated manifests,
// policies and hand edits. For a long run:
//
//	go test ./tests/properties -seeds 5000
package properties

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"berth.fn/berth/fn"
)

func TestSecondRunChangesNothing(t *testing.T) {
	forAll(t, func(c *trial) {
		stream, policy := c.manifests(), c.policy("p")
		once := c.render(policy, stream)
		c.same("another run on the original", once, c.render(policy, stream))
		c.same("the second run", once, c.render(policy, once))
	})
}

func TestSecondRunWithoutRecordChangesNothing(t *testing.T) {
	forAll(t, func(c *trial) {
		stream, policy := c.manifests(), c.policy("p", renaming)+"  record: false\n"
		once := c.render(policy, stream)
		c.same("the revert", once, c.revert(once))
		c.same("the second run", once, c.render(policy, once))
	})
}

func TestCompleteLockNeedsNoRequest(t *testing.T) {
	forAll(t, func(c *trial) {
		stream, policy := c.manifests(), c.policy("p", everyRun)
		want := c.render(policy, stream)
		lock := filepath.Join(c.dir, "berth.lock.yaml")
		defer os.Remove(lock)
		c.run(policy, stream, "lock")

		registry.ResetCounts()
		c.same("the run from the lock", want, c.render(policy, stream))
		if got := c.run(policy, want, "lock", "--prune"); !strings.HasSuffix(got, " 0 added, 0 dropped\n") {
			c.failf("locking the output says: %s", got)
		}
		if counts := registry.Counts(); counts.Requests() > 0 {
			c.failf("the registry saw %+v", counts)
		}
	})
}

func TestInPlaceEqualsFresh(t *testing.T) {
	forAll(t, func(c *trial) {
		stream := c.manifests()
		inPlace := c.render(c.policy("p"), stream)
		for range 1 + c.roll(2) {
			revised := c.policy("p")
			inPlace = c.render(revised, inPlace)
			c.same("the revised policy in place", c.render(revised, stream), inPlace)
		}
	})
}

func TestInPlaceEqualsFreshAfterHandEdits(t *testing.T) {
	forAll(t, func(c *trial) {
		stream, edits := c.manifests(), several(c.dice, 1, 4, func(int) handEdit { return pick(c.dice, handEdits...) })
		var without []string
		for _, e := range edits {
			without = append(without, e.without)
		}
		rendered := c.render(c.policy("p", without...), stream)
		for _, e := range edits {
			original, places := e.apply(stream)
			// It is not the same edit where berth has copied a value.
			if output, n := e.apply(rendered); n == places && n > 0 {
				stream, rendered = original, output
				c.note("hand edit", e.name)
			}
		}
		revised := c.policy("p")
		c.same("the revised policy in place", c.render(revised, stream), c.render(revised, rendered))
		c.same("the revert", stream, c.revert(rendered))
	})
}

func TestRevertRestoresTheBytes(t *testing.T) {
	forAll(t, func(c *trial) {
		stream := c.manifests()
		rendered := stream
		for range 1 + c.roll(3) {
			rendered = c.render(c.policy(pick(c.dice, "p", "q")), rendered)
		}
		c.same("the revert", stream, c.revert(rendered))
	})
}

func TestCheckPassesExactlyWhenRenderChangesNothing(t *testing.T) {
	forAll(t, func(c *trial) {
		stream, policy := c.manifests(), c.policy("p")
		other := c.render(c.policy(pick(c.dice, "p", "q")), stream)
		for _, input := range []string{stream, other, c.render(policy, stream), c.render(policy, other)} {
			_, stderr, status := c.try(policy, input, "check")
			if settled := c.render(policy, input) == input; settled != (status == 0) {
				c.failf("render changes nothing: %t, but check exits with %d:\n%s\non:\n%s", settled, status, stderr, input)
			}
		}
	})
}

func TestTwoPoliciesSettle(t *testing.T) {
	forAll(t, func(c *trial) {
		stream, base, overlay := c.manifests(), c.policy("base"), c.policy("overlay")
		once := c.render(overlay, c.render(base, stream))
		c.same("the second run of the pipeline", once, c.render(overlay, c.render(base, once)))
	})
}

// inherits matches the kinds in which a part without a list of its own uses another's.
var inherits = regexp.MustCompile(`WorkflowTemplate|PipelineRun|KubeArmorConfig`)

func TestTwoLayersInPlaceEqualFresh(t *testing.T) {
	forAll(t, func(c *trial) {
		// A base that runs first cannot know the mirror of an image that its overlay has renamed.
		stream, base, overlay := c.manifests(), c.policy("base"), c.policy("overlay", renaming)
		if inherits.MatchString(stream) {
			return // A part can keep a list that says the same as the one that it would inherit.
		}
		inPlace := c.render(overlay, c.render(base, stream))
		if c.oneIn(2) {
			base = c.policy("base")
		}
		if c.oneIn(2) {
			overlay = c.policy("overlay", renaming)
		}
		c.same("the revised layers in place", c.render(overlay, c.render(base, stream)), c.render(overlay, c.render(base, inPlace)))
	})
}

func TestRecordSurvivesReencoding(t *testing.T) {
	forAll(t, func(c *trial) {
		stream, policy, revised := c.manifests(), c.policy("p"), c.policy("p")
		built := c.reencode(c.render(policy, stream))
		c.same("the second run", built, c.render(policy, built))
		c.same("the revert", c.reencode(stream), c.reencode(c.revert(built)))
		// A record notes how its input spelt each null.
		spelling := regexp.MustCompile(`(null was|annotations were) (~|null|"")`)
		outcome := func(input string) string {
			return spelling.ReplaceAllString(c.reencode(c.render(revised, input)), "$1")
		}
		c.same("the revised policy", outcome(stream), outcome(built))
	})
}

func TestFunctionAgreesWithRender(t *testing.T) {
	forAll(t, func(c *trial) {
		docs, policy := c.documents(), c.policy("p")
		indent := func(text string) string { return strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ") + "\n" }
		input := "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nfunctionConfig:\n  " + indent(policy) + "items:\n"
		for _, doc := range docs {
			input += "- " + indent(doc)
		}
		run := func(list string) string {
			var out strings.Builder
			if results, err := fn.Run(c.t.Context(), strings.NewReader(list), &out); err != nil || results.ExitCode() != 0 {
				c.failf("fn.Run: %v\n%v", err, results)
			}
			return out.String()
		}
		once := run(c.note("input", input))
		c.same("the second run", once, run(once))
		items := c.values(once)[0].(map[string]any)["items"].([]any)
		c.same("the items", c.reencode(c.render(policy, strings.Join(docs, "---\n"))), c.encode(items))
	})
}

// authoredPair is the one image with a tag and a digest that authors write.
var authoredPair = "quay.io/org/tool:3.0@" + authoredDigest

func TestAdoptedDigestsMoveOnlyOnUpdate(t *testing.T) {
	forAll(t, func(c *trial) {
		stream := strings.ReplaceAll(c.manifests(), "quay.io/org/tool:2.0", authoredPair)
		policy := c.policy("p", everyRun)
		adopting := strings.ReplaceAll(policy, "adopt: false", "adopt: true")
		policy = strings.ReplaceAll(policy, "adopt: true", "adopt: false")
		file, lock := filepath.Join(c.dir, "all.yaml"), filepath.Join(c.dir, "berth.lock.yaml")
		defer os.Remove(lock)
		if c.oneIn(2) {
			c.run(adopting, stream, "lock")
		}
		rendered := c.render(adopting, stream)
		c.same("the pods before an update", c.withoutRecords(c.render(policy, stream)), c.withoutRecords(rendered))

		if err := os.WriteFile(file, []byte(rendered), 0o644); err != nil {
			t.Fatal(err)
		}
		c.run(adopting, "", "update", file)
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		updated := string(data)
		c.same("a run after the update", c.reencode(updated), c.reencode(c.render(adopting, updated)))
		c.run(adopting, updated, "check")
		c.same("the revert", stream, c.revert(updated))
		if _, err := os.Stat(lock); err == nil {
			c.same("the original under the moved lock", c.reencode(updated), c.reencode(c.render(adopting, stream)))
		}
	})
}

func (c *trial) withoutRecords(stream string) string {
	return recordText.ReplaceAllString(c.reencode(stream), "")
}
