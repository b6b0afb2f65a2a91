package crd_test

import (
	"fmt"
	"strings"
	"testing"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/strict"
	"berth.fn/berth/fn/internal/engine/crd"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// types are the pieces of schema that the cases use by their anchors.
const types = `
types:
- &s {type: string}
- &tolerations {type: array, items: {properties: {key: *s, operator: *s, value: *s, effect: *s}}}
- &labels {type: object, additionalProperties: *s}
- &secrets {type: array, items: {properties: {name: *s}, required: [name]}}
- &containers {type: array, items: {properties: {name: *s, image: *s, imagePullPolicy: *s, terminationMessagePath: *s}}}
- &untyped {type: object, x-kubernetes-preserve-unknown-fields: true}
- &pod {properties: {tolerations: *tolerations, nodeSelector: *labels}}
- &podSpec {properties: {containers: *containers, tolerations: *tolerations}, required: [containers]}
`

func parse(t testing.TB, text string) *yamledit.Node {
	t.Helper()
	stream, err := yamledit.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return stream.Docs()[0]
}

func withSpec(fields string) string {
	return types + "properties: {spec: {properties: {" + fields + "}}}"
}

func TestDerive(t *testing.T) {
	for _, c := range []struct{ name, spec, want string }{
		{"the whole resource",
			`image: *s, imagePullPolicy: *s, tolerations: *tolerations, nodeSelector: *labels, imagePullSecrets: *secrets, sidecars: *containers, extra: *containers`,
			`{image: spec.image, pullPolicy: spec.imagePullPolicy, containers: ["spec.{sidecars,extra}[]"],
			  tolerations: spec.tolerations, nodeSelector: spec.nodeSelector, imagePullSecrets: spec.imagePullSecrets}`},
		{"volumes, and pull secrets by name",
			`volumes: {type: array, items: {properties: {emptyDir: {}, image: {properties: {reference: *s, pullPolicy: *s}}}}}, pullSecrets: {type: array, items: *s}`,
			`{volumes: ["spec.volumes[]"], pullSecretNames: spec.pullSecrets}`},
		{"objects, lists and maps are parts",
			`api: *pod, pools: {type: array, items: *pod}, zones: {additionalProperties: *pod}`,
			`parts: [{name: api, at: [spec.api], tolerations: tolerations, nodeSelector: nodeSelector},
			  {name: pools, at: ["spec.pools[]"], tolerations: tolerations, nodeSelector: nodeSelector},
			  {name: zones, at: ["spec.zones.*"], tolerations: tolerations, nodeSelector: nodeSelector}]`},
		{"a stem pairs fields",
			`exporter_image: *s, exporter_image_pull_policy: *s, package: *s, packagePullPolicy: *s, dockerImage: *s`,
			`{image: spec.dockerImage, parts: [{name: exporter, image: spec.exporter_image, pullPolicy: spec.exporter_image_pull_policy},
			  {name: package, image: spec.package, pullPolicy: spec.packagePullPolicy}]}`},
		{"a plain holder is created",
			`api: {properties: {template: {properties: {pod: *pod}}}}`,
			`parts: [{name: api, at: [spec.api], tolerations: template.pod.tolerations, nodeSelector: template.pod.nodeSelector}]`},
		{"a holder with a required field is not",
			`template: {properties: {spec: *podSpec}}`,
			`parts: [{name: template, at: [spec.template.spec], containers: ["containers[]"], tolerations: tolerations}]`},
		{"nor one with a switch, a default or a rule",
			`nodeSelector: *s, a: {properties: {pod: {properties: {enabled: {type: boolean}, tolerations: *tolerations}}}},
			 b: {properties: {pod: {default: {x: y}, properties: {tolerations: *tolerations}}}},
			 c: {x-kubernetes-validations: [{rule: "!has(self.pod)"}], properties: {pod: {properties: {tolerations: *tolerations}}}}`,
			`parts: [{name: pod, at: [spec.a.pod], tolerations: tolerations}, {name: b, at: [spec.b.pod], tolerations: tolerations},
			  {name: c, at: [spec.c.pod], tolerations: tolerations}]`},
		{"nor one of a choice of workloads",
			`deployment: *pod, daemonSet: *pod`,
			`parts: [{name: deployment, at: [spec.deployment], tolerations: tolerations, nodeSelector: nodeSelector},
			  {name: daemonSet, at: [spec.daemonSet], tolerations: tolerations, nodeSelector: nodeSelector}]`},
		{"a second list for the same pod falls back to the first",
			`override: {properties: {podTemplate: {properties: {spec: *podSpec}}}}, tolerations: *tolerations`,
			`{tolerations: spec.tolerations,
			  parts: [{name: override, at: [spec.override.podTemplate.spec], containers: ["containers[]"], tolerations: tolerations, fallback: true}]}`},
		{"a pull policy stays with its image",
			`image: *s, container: {properties: {image: *s, imagePullPolicy: *s}}`,
			`{image: spec.image, parts: [{name: container, at: [spec.container], image: image, pullPolicy: imagePullPolicy}]}`},
		{"image objects",
			`image: {properties: {name: *s, pullPolicy: *s}}, images: {properties: {api: *s, web: *s, registry: *s}}`,
			`parts: [{name: images, at: [spec.images], image: "{api,web}"}, {name: image, at: [spec.image], image: name, pullPolicy: pullPolicy}]`},
		{"split images keep only their pull policy",
			`image: *s, image_version: *s, baseImage: *s, ui: {properties: {image: {properties: {repository: *s, tag: *s, pullPolicy: *s}}}},
			 gpu: {properties: {repository: *s, image: *s, version: *s}}`,
			`parts: [{name: ui, at: [spec.ui.image], pullPolicy: pullPolicy}]`},
		{"an untyped pod template",
			`podTemplate: *untyped, template: *untyped`,
			`{containers: ["spec.podTemplate.spec.{initContainers,containers}[]"], tolerations: spec.podTemplate.spec.tolerations,
			  nodeSelector: spec.podTemplate.spec.nodeSelector, imagePullSecrets: spec.podTemplate.spec.imagePullSecrets}`},
		{"a field without a type is the list that it is named for",
			`affinity: *s, tolerations: &any {x-kubernetes-preserve-unknown-fields: true}, initContainers: *any, web: {properties: {tolerations: *untyped}}`,
			`{containers: ["spec.initContainers[]"], tolerations: spec.tolerations}`},
		{"a reference beside a pull policy",
			`plugin: {properties: {reference: *s, pullPolicy: *s}}, owner: {properties: {reference: *s}}`,
			`parts: [{name: plugin, at: [spec.plugin], image: reference, pullPolicy: pullPolicy}]`},
		{"what the schema would reject is withheld",
			`image: {type: string, pattern: "^[^@]+$"}, imagePullPolicy: {type: string, enum: [Always, IfNotPresent]}`,
			`parts: [{name: image, image: spec.image,
			  withhold: [{setting: images, why: "the kind's schema admits no digest here: leave the image out with pin: false"}]},
			  {name: imagePullPolicy, pullPolicy: spec.imagePullPolicy,
			  withhold: [{setting: pullPolicy, value: Never, why: "the kind's schema does not admit Never, so choose another"}]}]`},
		{"what may never change is withheld",
			`db: {x-kubernetes-validations: [{rule: self == oldSelf}], properties: {tolerations: *tolerations, affinity: *s}}`,
			`parts: [{name: db, at: [spec.db], tolerations: tolerations, withhold: [{setting: tolerations,
			  why: "the kind's schema lets no live resource change here: write the value in the manifest before the resource is created"}]}]`},
		{"a target that shows pods",
			`target: {properties: {image: *s, imagePullPolicy: *s}}`,
			`parts: [{name: target, at: [spec.target], image: image, pullPolicy: imagePullPolicy}]`},
		{"a list with room for one entry", `affinity: *s, tolerations: {<<: *tolerations, maxItems: 1}`, ``},
		{"what is pushed, watched or booted",
			`affinity: *s, destImage: *s, push: &image {properties: {image: *s}}, bootDisk: *image, wasm: *image, outputs: {type: array, items: *image},
			 images: {properties: {output: *s, exclude: *s}}`, ``},
		{"keys that need quotes",
			`"a.b": *pod, "*": *pod`,
			`parts: [{name: a.b, at: ['spec["a.b"]'], tolerations: tolerations, nodeSelector: nodeSelector},
			  {name: "*", at: ['spec["*"]'], tolerations: tolerations, nodeSelector: nodeSelector}]`},
		{"an image without any sign of pods", `image: *s, zone: *s`, ``},
		{"tolerations without any sign of pods", `tolerations: *tolerations`, ``},
		{"a node selector on its own", `nodeSelector: *labels`, ``},
		{"the right names with other types",
			`affinity: *s, tolerations: *s, imagePullSecrets: *s, imagePullPolicy: {type: string, enum: [daily]}, image: {type: integer}`, ``},
		{"a list with a default, which berth's would replace",
			`affinity: *s, tolerations: {<<: *tolerations, default: [{operator: Exists}]}`, ``},
		{"what is not run",
			`affinity: *s, output: {properties: {image: *s}}, rbd: {properties: {image: *s}}, status: *pod, targetImage: *s, allowedImage: *s, exclude: {properties: {image: *s}}, clusterTolerations: *tolerations`, ``},
	} {
		t.Run(c.name, func(t *testing.T) {
			kind, err := crd.Derive(parse(t, withSpec(strings.ReplaceAll(c.spec, "\t", " "))))
			switch {
			case err != nil:
				t.Fatal(err)
			case kind == nil && c.want == "":
			case kind == nil:
				t.Errorf("got nothing, want %s", c.want)
			case c.want == "" || !yamledit.Equal(crd.Node(kind), parse(t, strings.ReplaceAll(c.want, "\t", " "))):
				t.Errorf("got %s\nwant %s", crd.Node(kind).JSON(), c.want)
			default:
				checkPastes(t, kind)
			}
		})
	}
}

func TestDeriveWithholdsADigestThatTheSchemaRejects(t *testing.T) {
	for constraint, want := range map[string]bool{
		`pattern: '^[a-z0-9./:]+:v[0-9]+$'`:                       true,
		`pattern: '^quay\.io/.+:[0-9]+\.[0-9]+$'`:                 true,
		`pattern: ':v[0-9]+$'`:                                    true,
		`pattern: '^quay\.io/'`:                                   false,
		`pattern: '^quay\.io/\S+$'`:                               false,
		`pattern: '^[a-z/]+(:\w+)?(@sha256:[0-9a-f]{64})?$'`:      false,
		`maxLength: 128`:                                          true,
		`maxLength: 253`:                                          false,
		`x-kubernetes-validations: [rule: "!self.contains('@')"]`: true,
		`x-kubernetes-validations: [rule: "self.contains('@')"]`:  false,
		`x-kubernetes-validations: [rule: self == oldSelf]`:       true,
	} {
		kind, err := crd.Derive(parse(t, withSpec("affinity: *s, image: {type: string, "+constraint+"}")))
		if err != nil {
			t.Fatal(err)
		}
		if got := crd.Node(kind).JSON(); strings.Contains(got, "withhold") != want {
			t.Errorf("with %s, got %s", constraint, got)
		}
	}
}

// checkPastes checks that a policy accepts a printed description as it is.
func checkPastes(t *testing.T, kind *config.Kind) {
	t.Helper()
	kind.Kind = "Widget"
	var pasted config.Kind
	for _, mistake := range strict.Decode(parse(t, string(yamledit.Encode(crd.Node(kind)))), &pasted) {
		t.Error(mistake)
	}
	if got, want := crd.Node(&pasted), crd.Node(kind); !yamledit.Equal(got, want) {
		t.Errorf("pasted %s\nprinted %s", got.JSON(), want.JSON())
	}
}

func TestDeriveRefusesExcess(t *testing.T) {
	// Each level repeats the one before it ten times, through aliases.
	multiplied := func(leaf string, levels int) string {
		text := types + "- &l0 " + leaf + "\n"
		for i := range levels {
			text += fmt.Sprintf("- &l%d {properties: {", i+1)
			for key := range 10 {
				text += fmt.Sprintf("k%d: *l%d, ", key, i)
			}
			text += "}}\n"
		}
		return text + fmt.Sprintf("properties: {a: *l%d, b: *l%[1]d}", levels)
	}
	var wide strings.Builder
	for i := range 2001 {
		fmt.Fprintf(&wide, "k%d: *s, ", i)
	}
	for want, schema := range map[string]string{
		"there is no schema":      "[]",
		"nested more than":        strings.Repeat("{properties: {a: ", 200) + "{}" + strings.Repeat("}}", 200),
		"an object with more":     withSpec(wide.String()),
		"more than 250000 fields": multiplied("{}", 5),
		"patterns of the schema":  multiplied("{properties: {image: {type: string, pattern: 'a{900}'}}}", 3),
		"images and settings":     multiplied("{properties: {image: *s, imagePullPolicy: *s}}", 4),
	} {
		if kind, err := crd.Derive(parse(t, schema)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, %v; want an error with %q", kind, err, want)
		}
	}
}

// FuzzDerive checks that no schema, however malformed, gives a description that
// a policy would refuse.
func FuzzDerive(f *testing.F) {
	f.Add(withSpec(`image: *s, a: {properties: {podTemplate: *untyped}}, "": *pod, "[]": {items: *pod, type: [array, "null"]}`))
	f.Add(`{properties: [1], items: x, type: {}, required: 3, additionalProperties: true}`)
	f.Add(types + `properties: {image: {type: string, pattern: "("}, imagePullPolicy: *s, spec: {type: array, items: *pod}}`)
	f.Add(types + `additionalProperties: *pod`)
	f.Fuzz(func(t *testing.T, text string) {
		stream, err := yamledit.Parse(text)
		if err != nil || len(stream.Docs()) == 0 {
			return
		}
		if kind, _ := crd.Derive(stream.Docs()[0]); kind != nil {
			checkPastes(t, kind)
		}
	})
}
