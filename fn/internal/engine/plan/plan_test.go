package plan_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// digest is what every tag resolves to. The tables write it as @D.
var digest = "sha256:" + strings.Repeat("1", 64)

func parse(t *testing.T, text string) *resource.Resource {
	t.Helper()
	stream, err := yamledit.Parse([]byte(strings.ReplaceAll(text, "@D", "@"+digest)))
	if err != nil {
		t.Fatal(err)
	}
	return resource.New(stream.Docs()[0])
}

func planner(t *testing.T, name, spec string) *plan.Planner {
	t.Helper()
	return plan.NewPlanner(load(t, name, spec))
}

func load(t *testing.T, name, spec string) *config.WorkloadPolicy {
	t.Helper()
	policy, problems := config.Load(parse(t, "{apiVersion: berth.fn/v1, kind: WorkloadPolicy, metadata: {name: "+name+"}, spec: {"+spec+"}}"), nil)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return policy
}

func planOne(p *plan.Planner, r *resource.Resource, recorded []record.Edit, otherItems ...*resource.Resource) *plan.Plan {
	return p.Package(append([]*resource.Resource{r}, otherItems...), nil).Plan(r, recorded)
}

// apply undoes, plans and edits a resource, as a run does.
func apply(t *testing.T, p *plan.Planner, r *resource.Resource, otherItems ...*resource.Resource) (*resource.Resource, *plan.Plan, []record.Edit) {
	t.Helper()
	rec, err := record.Undo(r.Node)
	if err != nil {
		t.Fatal(err)
	}
	planned := planOne(p, r.As(rec.Authored), rec.Edits, otherItems...)
	for _, image := range planned.Images {
		if image.Pin.Image != "" {
			image.SetDigest(digest)
		}
	}
	rec.Edits = planned.Edits()
	edited, err := rec.Apply()
	if err != nil {
		t.Fatal(err)
	}
	return resource.New(edited), planned, rec.Edits
}

func reasons(results report.Results) string {
	var names []string
	for _, r := range results {
		names = append(names, string(r.Reason))
	}
	return strings.Join(names, " ")
}

func pod(spec string) string {
	return "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {" + spec + "}}"
}

func running(image string) string { return pod(`containers: [{name: a, image: "` + image + `"}]`) }

// testCase applies a policy's spec to a resource, by default a pod that runs nginx:1.
type testCase struct {
	name, spec, resource string
	// base is the spec of another policy, which runs first.
	base string
	// edits are lines of "owner path value", with "spec." cut from the path.
	edits   []string
	reasons string
}

func run(t *testing.T, cases []testCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			input := parse(t, cmp.Or(c.resource, running("nginx:1")))
			if c.base != "" {
				input, _, _ = apply(t, planner(t, "base", c.base), input)
			}
			p := planner(t, "p", c.spec)
			output, planned, edits := apply(t, p, input)
			var got []string
			for _, e := range edits {
				value := e.Value.Text()
				if e.Setting.Shape() == config.ListEntry {
					value = e.EntryID()
				}
				got = append(got, e.Owner+" "+strings.TrimPrefix(e.At.String(), "spec.")+" "+strings.ReplaceAll(value, digest, "D"))
			}
			if !slices.Equal(got, c.edits) {
				t.Errorf("edits:\n got %q\nwant %q", got, c.edits)
			}
			if got := reasons(planned.Results); got != c.reasons {
				t.Errorf("reasons are %q, want %q: %v", got, c.reasons, planned.Results)
			}
			if again, _, _ := apply(t, p, output); !yamledit.Equal(again.Node, output.Node) {
				t.Errorf("a second run changes\n%s\nto\n%s", output.Node.JSON(), again.Node.JSON())
			}
		})
	}
}

const (
	pinAll     = `images: [{match: "*"}]`
	tolerateK  = "tolerations: [{key: k, operator: Exists}]"
	image      = "containers[name=a].image "
	pullPolicy = "containers[name=a].imagePullPolicy "
)

func TestImages(t *testing.T) {
	run(t, []testCase{
		{name: "pin", spec: pinAll, edits: []string{"p " + image + "nginx:1@D"}},
		{name: "no tag", spec: pinAll, resource: running("nginx"), edits: []string{"p " + image + "nginx:latest@D"}},
		{name: "the author's digest", spec: pinAll, resource: running("nginx:1@D")},
		{name: "no rule matches", spec: "images: [{match: redis}]"},
		{name: "the first rule decides", spec: `images: [{match: nginx, pin: false}, {match: "*"}]`},
		{name: "rename", spec: "images: [{match: nginx, newName: a.io/b, newTag: v2}]", edits: []string{"p " + image + "a.io/b:v2@D"}},
		{name: "digest only", spec: "images: [{match: nginx, form: digestOnly}]", edits: []string{"p " + image + "nginx@D"}},
		{name: "mirror", spec: "registries: [{host: docker.io, pullFrom: m.io}]", edits: []string{"p " + image + "m.io/library/nginx:1"}},
		{name: "placeholder", spec: pinAll, resource: running("$(IMAGE)"), reasons: "Skipped"},
		{name: "invalid", spec: pinAll, resource: running("Nginx:1"), reasons: "InvalidImage"},
		{name: "not opted in", spec: pinAll + ", optIn: true"},
		{name: "uncovered", spec: pinAll, resource: "{apiVersion: a.io/v1, kind: A, spec: {image: quay.io/a/b:v1}}", reasons: "Uncovered"},
		{name: "wrong kind of value", spec: pinAll, resource: pod("containers: text"), reasons: "InvalidResource"},
	})
}

func TestPullPolicies(t *testing.T) {
	stated := pod("containers: [{name: a, image: nginx, imagePullPolicy: Never}]")
	run(t, []testCase{
		{name: "default", spec: "pullPolicy: Always", edits: []string{"p " + pullPolicy + "Always"}},
		{name: "stated", spec: "pullPolicy: Always", resource: stated},
		{name: "forced", spec: "pullPolicy: Always, forcePullPolicy: true", resource: stated, edits: []string{"p " + pullPolicy + "Always"}},
		{name: "component first", spec: "pullPolicy: Always, components: [{name: c, pullPolicy: Never}]", edits: []string{"p " + pullPolicy + "Never"}},
		{name: "excluded container", spec: "components: [{name: c, exclude: {container: a}, pullPolicy: Never}]"},
		{
			name: "latest is dropped", spec: "images: [{match: nginx, form: digestOnly}]", resource: running("nginx"),
			edits: []string{"p " + image + "nginx@D", "p " + pullPolicy + "Always"},
		},
	})
}

func TestPodSettings(t *testing.T) {
	with := func(field string) string { return pod("containers: [{name: a, image: nginx}], " + field) }
	run(t, []testCase{
		{
			name: "each setting", spec: tolerateK + ", nodeSelector: {b: x, a: z}, imagePullSecrets: [{name: s}]",
			edits: []string{"p tolerations k", "p nodeSelector.a z", "p nodeSelector.b x", "p imagePullSecrets s"},
		},
		{name: "equal toleration", spec: "tolerations: [{key: k, value: v}]", resource: with("tolerations: [{operator: Equal, value: v, key: k}]")},
		{name: "equal secret", spec: "imagePullSecrets: [{name: s}]", resource: with("imagePullSecrets: [{name: s}]")},
		{name: "the author's label", spec: "nodeSelector: {a: x}", resource: with("nodeSelector: {a: z}"), reasons: "Conflict"},
		{name: "not a list", spec: tolerateK, resource: with("tolerations: text"), reasons: "InvalidResource"},
		{name: "not a map", spec: "nodeSelector: {a: x}", resource: with("nodeSelector: [{a: x}]"), reasons: "InvalidResource"},
		{name: "a patch", spec: tolerateK, resource: pod("containers: [{name: a}]")},
		{
			name: "shadowed", spec: tolerateK, resource: with("tolerations: [{operator: Exists, effect: NoExecute, tolerationSeconds: 5}]"),
			edits: []string{"p tolerations k"}, reasons: "Shadowed",
		},
	})
}

func TestFallbacks(t *testing.T) {
	workflow := func(own, template string) string {
		return "{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {generateName: w}, spec: {" + own +
			"templates: [{name: t, " + template + "container: {image: nginx}}]}}"
	}
	const authored = "tolerations: [{key: old, operator: Exists}], "
	run(t, []testCase{
		{name: "inheriting is enough", spec: tolerateK, resource: workflow("", ""), edits: []string{"p tolerations k"}},
		{
			name: "a part with its own list", spec: tolerateK, resource: workflow("", authored),
			edits: []string{"p tolerations k", "p templates[name=t].tolerations k"},
		},
		{
			name: "inherited entries are copied", spec: "components: [{name: c, select: {part: t}, " + tolerateK + "}]", resource: workflow(authored, ""),
			edits: []string{"p templates[name=t].tolerations old", "p templates[name=t].tolerations k"},
		},
	})
}

func TestLayers(t *testing.T) {
	run(t, []testCase{
		{name: "another's edit stays", base: pinAll, spec: tolerateK, edits: []string{"base " + image + "nginx:1@D", "p tolerations k"}},
		{name: "an image is taken over with its tag", base: "images: [{match: nginx, newTag: v2}]", spec: pinAll, edits: []string{"p " + image + "nginx:v2@D"}},
		{name: "a rule that writes nothing takes over too", base: pinAll, spec: "images: [{match: nginx, pin: false}]"},
		{name: "lists add up", base: "tolerations: [{key: b, operator: Exists}]", spec: tolerateK, edits: []string{"base tolerations b", "p tolerations k"}},
		{name: "a label is taken over", base: "nodeSelector: {a: x}", spec: "nodeSelector: {a: z}", edits: []string{"p nodeSelector.a z"}},
		{
			name: "a mirror leaves the owner", base: pinAll, spec: "registries: [{host: docker.io, pullFrom: m.io}]",
			edits: []string{"base " + image + "m.io/library/nginx:1@D"},
		},
	})
}

func TestSiteLimit(t *testing.T) {
	containers := func(n int) string { return pod("containers: [" + strings.Repeat("{image: a},", n) + "]") }
	for name, c := range map[string]struct{ resource, reasons string }{
		"at the limit":   {containers(2000), ""},
		"containers":     {containers(2001), "InvalidResource"},
		"invalid values": {pod("containers: [" + strings.Repeat("a,", 2002) + "]"), "InvalidResource"},
		"uncovered":      {"{apiVersion: v1, kind: ConfigMap, data: {a: " + strings.Repeat("quay.io/a/b:v1 ", 2001) + "}}", "InvalidResource"},
		"embedded, in total": {
			"{apiVersion: v1, kind: ConfigMap, data: {a: '" + containers(1001) + "', b: '" + containers(1000) + "'}}", "InvalidResource",
		},
	} {
		spec := ""
		if strings.HasPrefix(name, "embedded") {
			spec = `embedded: [{configMapKey: "*"}]`
		}
		if got := reasons(planOne(planner(t, "p", spec), parse(t, c.resource), nil).Results); got != c.reasons {
			t.Errorf("%s: reasons are %q, want %q", name, got, c.reasons)
		}
	}
}

func TestUsageAddsUpOverRuns(t *testing.T) {
	policy := load(t, "p", `images: [{match: redis, newTag: v2}], components: [
		{name: c, select: {name: web}, pullPolicy: Never}, {name: d, select: {name: none}, optional: true}]`)
	p := plan.NewPlanner(policy)
	usage := func(text string) plan.Usage {
		u := plan.NewUsage()
		u.Add(planOne(p, parse(t, text), nil))
		return u
	}
	web, db := usage(running("nginx")), usage(strings.Replace(running("redis"), "web", "db", 1))
	for want, usages := range map[string][]plan.Usage{
		"spec.components[0].select spec.images[0].match": nil,
		"spec.images[0].match":                           {web},
		"spec.components[0].select":                      {db},
		"":                                               {web, db},
	} {
		var fields []string
		for _, r := range p.Unmatched(policy.Documents()[0], usages...) {
			fields = append(fields, r.Field)
		}
		if got := strings.Join(fields, " "); got != want {
			t.Errorf("unmatched: %q, want %q", got, want)
		}
	}
}
