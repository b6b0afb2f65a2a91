package postrenderer

import (
	"strings"
	"testing"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const digest = "@sha256:1111111111111111111111111111111111111111111111111111111111111111"

// deliverEdits takes resources in which "+text+" stands for what the policy adds.
func deliverEdits(t *testing.T, release *chart.Release, resources string) engine.Delivered {
	t.Helper()
	var before, after string
	for i, part := range strings.Split(resources, "+") {
		after += part
		if i%2 == 0 {
			before += part
		}
	}
	nodes := func(text string) []*yamledit.Node {
		stream, err := yamledit.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		return stream.Docs()
	}
	var rendered []*resource.Resource
	for _, node := range nodes(before) {
		rendered = append(rendered, resource.New(node))
	}
	d := &delivery{renders: &renders{releases: []*chart.Release{release}, parts: make([]part, len(rendered))}, at: fieldpath.Root(yamledit.Map()), options: patch.Options{Policy: &config.Spec{}}}
	return d.Deliver(rendered, nodes(after))
}

func withSecret(values chart.Values) chart.Release {
	release := chart.Release{Values: values}
	release.AddSecrets("x")
	return release
}

func job(name, container string) string {
	return "---\n{apiVersion: batch/v1, kind: Job, metadata: {name: '" + name + "'}, spec: {containers: [{" + container + "}]}}\n"
}

func TestWhatIsWithheld(t *testing.T) {
	const pullPolicy, flag = "name: c+, imagePullPolicy: Never+", "name: c, args: ['--image=app:1+" + digest + "+']"
	script := "name: c, args: ['run app:1+" + digest + "+ --as hunter2']"
	floating := chart.Release{Floats: []*problem.Error{{}}}
	for name, c := range map[string]struct {
		release   chart.Release
		resources string
		// cause is a part of the reason. It is empty if nothing is withheld.
		cause string
	}{
		"a random name":                   {resources: job("a-"+chart.Unknown, pullPolicy) + job("b-1", "name: c")},
		"a random name that fits another": {resources: job("a-"+chart.Unknown, pullPolicy) + job("a-1", "name: c"), cause: "would match another"},
		"a random container name":         {resources: job("a", strings.Replace(pullPolicy, "c+", "'"+chart.Unknown+"'+", 1))},
		"a random word beside an image":   {resources: job("a", strings.Replace(script, "hunter2", chart.Unknown, 1)), cause: changesAlways.Cause},
		"a flag beside secrets":           {release: withSecret(chart.Values{"a": "image"}), resources: job("a", flag)},
		"a script":                        {release: chart.Release{Values: chart.Values{"a": "other"}}, resources: job("a", script)},
		"a script with a value":           {release: chart.Release{Values: chart.Values{"a": []any{"hunter2"}}}, resources: job("a", script), cause: revealsValues.Cause},
		"a script beside secrets":         {release: withSecret(nil), resources: job("a", script), cause: revealsValues.Cause},
		"a script with a variable":        {resources: job("a", strings.Replace(script, "hunter2", "${USER}", 1)), cause: holdsVariable.Cause},
		"a script of several lines":       {resources: job("a", `name: c, args: ["cd\nrun app:1+`+digest+`+"]`), cause: "whole text"},
		"a floating flag":                 {release: floating, resources: job("a", flag)},
		"a floating pull policy":          {release: floating, resources: job("a", pullPolicy)},
		"a floating image with two rules": {release: floating, resources: job("a", "image: 'app:1+"+digest+"+'") + job("b", "image: 'app:1'")},
	} {
		d := deliverEdits(t, &c.release, c.resources)
		isWithheld := c.cause != ""
		if (d.Withheld != nil) != isWithheld || (d.Edits == nil) != isWithheld {
			t.Errorf("%s: %d edits are withheld, and there are %d post-renderers", name, len(d.Withheld), len(d.Edits))
		} else if isWithheld && !strings.Contains(d.Withheld[0].Reason.Cause, c.cause) {
			t.Errorf("%s: withheld because %v, want %q", name, d.Withheld[0].Reason, c.cause)
		}
	}
}

func TestAValueThatTellsElementsApartIsNotRepeated(t *testing.T) {
	d := deliverEdits(t, &chart.Release{}, job("a", "name: c}, {token: hunter2+, imagePullPolicy: Never+"))
	if len(d.Edits) != 1 || strings.Contains(d.Edits[0].Value.JSON(), "hunter2") {
		t.Errorf("got %v", d.Edits)
	}
}
