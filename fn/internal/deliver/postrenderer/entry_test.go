package postrenderer

import (
	"strings"
	"testing"

	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const digest = "@sha256:1111111111111111111111111111111111111111111111111111111111111111"

// deliver takes resources in which "+text+" stands for what the policy adds.
func deliver(t *testing.T, release *chart.Release, resources string) engine.Delivered {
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
	d := &delivery{release: release, authored: resource.New(yamledit.Map())}
	return d.Deliver(nodes(before), nodes(after))
}

func withSecret(values chart.Values) chart.Release {
	release := chart.Release{Values: values}
	release.AddSecrets("x")
	return release
}

func job(name, container string) string {
	return "---\n{apiVersion: batch/v1, kind: Job, metadata: {name: '" + name + "'}, spec: {containers: [{" + container + "}]}}\n"
}

func TestFloatingWarningCountsWhatIsWithheld(t *testing.T) {
	d := &delivery{release: &chart.Release{Floats: []*problem.Error{problem.Errorf("it moves").Fix("stop it")}}}
	for withheld, want := range []string{"`berth update`: stop it", "1 other edit, such as a pull policy: stop it", "2 other edits, such as pull policies: stop it"} {
		if got := d.Warnings(withheld)[0].Message(); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want it to end in %q", got, want)
		}
	}
}

func TestWhatIsWithheld(t *testing.T) {
	const pullPolicy, flag = "name: c+, imagePullPolicy: Never+", "name: c, args: ['--image=app:1+" + digest + "+']"
	script := "name: c, args: ['run app:1+" + digest + "+ --as hunter2']"
	for name, c := range map[string]struct {
		release   chart.Release
		resources string
		reason    *problem.Error
	}{
		"a random name":                   {resources: job("a-"+chart.Unknown, pullPolicy) + job("b-1", "name: c")},
		"a random name that fits another": {resources: job("a-"+chart.Unknown, pullPolicy) + job("a-1", "name: c"), reason: changesAlways},
		"a random container name":         {resources: job("a", strings.Replace(pullPolicy, "c+", "'"+chart.Unknown+"'+", 1)), reason: changesAlways},
		"a flag beside secrets":           {release: withSecret(chart.Values{"a": "image"}), resources: job("a", flag)},
		"a script":                        {release: chart.Release{Values: chart.Values{"a": "other"}}, resources: job("a", script)},
		"a script with a value":           {release: chart.Release{Values: chart.Values{"a": []any{"hunter2"}}}, resources: job("a", script), reason: revealsValues},
		"a script beside secrets":         {release: withSecret(nil), resources: job("a", script), reason: revealsValues},
		"an element known by a value":     {release: chart.Release{Values: chart.Values{"a": "hunter2"}}, resources: job("a", "token: hunter2+, imagePullPolicy: Never+"), reason: revealsValues},
		"a floating flag":                 {release: chart.Release{Floats: []*problem.Error{{}}}, resources: job("a", flag), reason: floating},
		"a floating pull policy":          {release: chart.Release{Floats: []*problem.Error{{}}}, resources: job("a", pullPolicy), reason: floating},
		"a floating image":                {release: chart.Release{Floats: []*problem.Error{{}}}, resources: job("a", "image: 'app:1+"+digest+"+'")},
		"a floating image with two rules": {release: chart.Release{Floats: []*problem.Error{{}}}, resources: job("a", "image: 'app:1+"+digest+"+'") + job("b", "image: 'app:1'"), reason: floating},
	} {
		d := deliver(t, &c.release, c.resources)
		var reason *problem.Error
		if d.Withheld != nil {
			reason = d.Withheld[0].Reason
		}
		if reason != c.reason || (d.Edit.Value == nil) != (reason != nil) {
			t.Errorf("%s: withheld because %v, want %v, and the entry is %s", name, reason, c.reason, d.Edit.Value.JSON())
		}
	}
}
