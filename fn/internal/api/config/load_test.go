package config

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const (
	policyHead    = "apiVersion: berth.fn/v1\nkind: WorkloadPolicy\nmetadata: {name: p}\nspec: "
	configMapHead = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: short}\ndata: "
)

func read(t *testing.T, text string) *resource.Resource {
	t.Helper()
	stream, err := yamledit.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return resource.New(stream.Docs()[0])
}

func mustLoad(t *testing.T, text string, items ...*resource.Resource) *WorkloadPolicy {
	t.Helper()
	policy, results := Load(read(t, text), items)
	if results != nil {
		t.Fatal(results.Lines())
	}
	return policy
}

func problems(t *testing.T, text string, items ...*resource.Resource) []string {
	t.Helper()
	_, results := Load(read(t, text), items)
	var lines []string
	for _, r := range results {
		lines = append(lines, r.Field+": "+r.Message())
	}
	return lines
}

func TestDefaults(t *testing.T) {
	p := mustLoad(t, policyHead)
	if p.Spec.Mode != Apply || p.Spec.Timeout.Duration != time.Minute || !p.Records() || p.IsShortForm() || !p.Manages(NodeSelector) || p.Spec.Images != nil {
		t.Errorf("got %+v", p)
	}
}

func TestAllErrorsInOneRun(t *testing.T) {
	got := problems(t, policyHead+`
  imagePullPolicy: Always
  forcePullPolicy: true
  mode: Check
  timeout: 0s
  images:
  - {match: "a b", newName: "b:1", newTag: "-", platform: arm64}
  - {match: a, pin: false, digest: "sha256:`+strings.Repeat("a", 64)+`"}
  components:
  - {name: a, select: {name: "*"}}
  - {name: a}
  ignore: [{reason: Uncoverd}]
  registries:
  - {host: docker.io, pullFrom: "https://mirror.example", caBundle: ca.pem, concurrency: 0}
  - {host: index.docker.io}
  - {host: ghcr.io/org}
  verify: [{match: a}]
  embedded: [{arg: image}]
`)
	want := []string{
		`spec.imagePullPolicy: unknown field "imagePullPolicy": did you mean "pullPolicy"?`,
		`spec.mode: "Check" is not allowed here: did you mean "check"?`,
		`spec.timeout: "0s" is not a positive duration: write one such as 90s or 2m`,
		"spec.images[0].match: not an image pattern: write a repository or repository:tag, with * as the only wildcard",
		`spec.images[0].newName: "b:1" is not a repository: write it in lower case, and put a tag in newTag and a digest in digest`,
		`spec.images[0].newTag: "-" is not a tag: use up to 128 letters, digits, dots, dashes and underscores`,
		`spec.images[0].platform: "arm64" is not a platform: write os/arch or os/arch/variant, such as linux/arm64`,
		"spec.images[1].digest: contradicts pin: false: remove one of them",
		`spec.components[0].select.name: "*" is not a regular expression (missing argument to repetition operator): write .* for any characters`,
		`spec.ignore[0].reason: "Uncoverd" is not a reason: did you mean "Uncovered"?`,
		"spec.registries[0].pullFrom: not a host with an optional path: write it like mirror.example.com/cache, with no scheme, user or tag",
		"spec.registries[0].caBundle: holds no certificate: paste the PEM text itself, not a file name or base64",
		"spec.registries[0].concurrency: must be 1 or more",
		"spec.registries[2].host: not a registry host: write a name and optional port, such as ghcr.io or localhost:5000",
		"spec.verify[0]: give exactly one of publicKey and keyless",
		"spec.embedded[0].arg: write the flag with its dashes, such as --image",
		"spec.forcePullPolicy: there is nothing to force: set pullPolicy beside it",
		`spec.components[1].name: "a" is there twice: merge the entries, or rename one`,
		`spec.registries[1].host: "docker.io" is there twice: merge the entries, or rename one`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestShortForm(t *testing.T) {
	full := read(t, policyHead+"{offline: true, pullPolicy: Never}")
	for data, want := range map[string]string{
		"{}":                                        "short apply false [*]  [] [images]",
		"{mode: check, offline: 'true'}":            "short check true [*]  [] [images]",
		"{pin: 'nginx, ghcr.io/*,'}":                "short apply false [nginx ghcr.io/*]  [] [images]",
		"{pin: '', pullPolicy: Always}":             "short apply false [] Always [] [images pullPolicy]",
		"{tolerations: 'a=b:NoSchedule,c,d='}":      "short apply false []  [a=b:NoSchedule c d=] [tolerations]",
		"{policy: p}":                               "p apply true [] Never [] []",
		"{policy: p, mode: update, offline: false}": "p update false [] Never [] []",
	} {
		p := mustLoad(t, configMapHead+data, full)
		var patterns []imageref.Pattern
		for _, rule := range p.Spec.Images {
			patterns = append(patterns, rule.Match)
		}
		got := fmt.Sprintf("%s %s %t %v %s %v %v", p.Name(), p.Spec.Mode, p.Spec.Offline, patterns, p.Spec.PullPolicy, p.Spec.Tolerations, p.shortFormSettings)
		if got != want {
			t.Errorf("%s: got %s, want %s", data, got, want)
		}
	}
	if p, results := Load(nil, nil); results != nil || p.Name() != "function-input" || !p.Manages(Images) || p.Manages(PullPolicy) {
		t.Errorf("without a config: %+v, %v", p, results)
	}
}

func TestShortFormErrors(t *testing.T) {
	for text, want := range map[string]string{
		configMapHead + "{pins: a}":               `data.pins: unknown field "pins": did you mean "pin"?`,
		configMapHead + "{pin: 'a,b@c'}":          `data.pin: "b@c": a pattern cannot hold an @: match the repository or repository:tag`,
		configMapHead + "{offline: yes}":          `data.offline: "yes" is not allowed here: use one of true, false`,
		configMapHead + "{tolerations: a:Noexec}": `data.tolerations: "a:Noexec" is not key[=value][:effect]: effect: "Noexec" is not allowed here: did you mean "NoExecute"?`,
		configMapHead + "{policy: q}":             `data.policy: 0 of the items are a WorkloadPolicy named "q": put exactly one into the package`,
		configMapHead + "{policy: p, pin: a}":     "data.policy: cannot stand beside pin, pullPolicy or tolerations: move those into the policy",
		"{apiVersion: v1, kind: Secret}":          `kind: berth cannot read a config of kind "Secret" in "v1": give it a WorkloadPolicy in berth.fn/v1, or a ConfigMap in v1`,
	} {
		if diff := cmp.Diff([]string{want}, problems(t, text, read(t, policyHead))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestMirrors(t *testing.T) {
	registries := mustLoad(t, policyHead+`{registries: [
		{host: index.docker.io, resolveFrom: "localhost:5000/hub/", pullFrom: mirror.example}, {host: ghcr.io, pullFrom: ghcr.io/cache}]}`).Spec.Registries
	for image, want := range map[string]string{
		"nginx:1":         "localhost:5000/hub/library/nginx mirror.example/library/nginx:1",
		"ghcr.io/a":       "ghcr.io/a ghcr.io/cache/a",
		"ghcr.io/cache/a": "ghcr.io/cache/a ghcr.io/cache/a",
		"quay.io/a":       "quay.io/a quay.io/a",
	} {
		ref := imageref.Split(image)
		if got := registries.ResolveFrom(ref) + " " + registries.PullFrom(ref).String(); got != want {
			t.Errorf("%s: got %s, want %s", image, got, want)
		}
	}
}

// checkLoaded holds Load to its word, whatever it was given.
func checkLoaded(t *testing.T, policy *WorkloadPolicy, results report.Results) {
	t.Helper()
	for _, r := range results {
		if r.Severity != report.Error || r.Reason != report.InvalidConfig || r.Message() == "" {
			t.Errorf("got %v", r)
		}
	}
	if results == nil && (policy.Name() == "" || policy.Spec.Mode == "" || policy.Spec.Timeout.Duration <= 0) {
		t.Errorf("accepted %+v", policy)
	}
}

func FuzzPolicy(f *testing.F) {
	f.Add(policyHead + "{images: [{match: '*', newTag: a}], tolerations: [{key: a, operator: Lt, value: 1}], timeout: 1s, nodeSelector: {a: 1}}")
	f.Add(policyHead + "{components: [{name: a, select: {name: 'a|b', labelSelector: 'a in (b)'}}], registries: [{host: a.b, pullFrom: c.d/e}]}")
	f.Add(policyHead + "{kinds: [{kind: A, parts: [{name: b, image: 'a[].b', containers: ['a[].c']}]}], embedded: [{arg: -a}], verify: [{keyless: {}}]}")
	f.Add(configMapHead + "{policy: short}")
	f.Fuzz(func(t *testing.T, text string) {
		stream, err := yamledit.Parse(text)
		if err != nil || len(stream.Docs()) == 0 {
			return
		}
		doc := resource.New(stream.Docs()[0])
		policy, results := Load(doc, []*resource.Resource{doc})
		checkLoaded(t, policy, results)
	})
}

func FuzzShortForm(f *testing.F) {
	f.Add("nginx,*", "a=b:NoSchedule, c")
	f.Add(",", ":NoExecute,=,%s")
	f.Add("", ":")
	f.Fuzz(func(t *testing.T, pin, tolerations string) {
		data := yamledit.Map().With("pin", yamledit.String(pin)).With("tolerations", yamledit.String(tolerations))
		policy, results := Load(resource.New(read(t, configMapHead).Node.With("data", data)), nil)
		if checkLoaded(t, policy, results); results != nil {
			return
		}
		for i, text := range splitList(tolerations) {
			if got := policy.Spec.Tolerations[i].String(); strings.TrimPrefix(got, "*") != text {
				t.Errorf("%q reads as %s", text, got)
			}
		}
	})
}
