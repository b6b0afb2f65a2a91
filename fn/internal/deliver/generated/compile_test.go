package generated_test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth.fn/berth/fn/internal/deliver"
	"berth.fn/berth/fn/internal/deliver/generated"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/tests/harness"
)

const (
	app        = "r.example/app:1"
	listsAll   = "resources: [all.yaml]\n"
	tolerating = "tolerations: [{key: a, operator: Exists}], "
)

// withFields adds fields to the container main.
func withFields(deployment, fields string) string {
	return strings.Replace(deployment, "{name: main,", "{name: main, "+fields+",", 1)
}

func TestTheGeneratedFile(t *testing.T) {
	tree{
		"app/kustomization.yaml": listsAll + "namePrefix: prod-\nnamespace: shop\n",
		"app/all.yaml":           deployment("web", "main="+app) + deployment("api", "main="+app),
	}.enter(t)
	u := unit{dir: "app", spec: tolerating}
	wantResults(t, compiled(t, u))
	wantRendered(t, u)
	want := "# Written by `berth compile`. Do not edit it: change the policy, and compile again.\n" + `# Each edit is made only where the manifests still fit it, so a new tag cannot fail the build.
# +argocd:skip-file-rendering
apiVersion: builtin
kind: PatchTransformer
metadata: {name: berth-api-read}
target: {group: apps, kind: Deployment, name: "api|web"}
patch: |
  # Copies fields into annotations, by which the patches below select. An absent field gives null.
  - {op: copy, from: /spec/template/spec/tolerations, path: /metadata/annotations/berth.tolerations}
---
apiVersion: builtin
kind: PatchTransformer
metadata: {name: berth-api-tolerations}
target: {group: apps, kind: Deployment, name: "api|web", annotationSelector: "berth.tolerations=null"}
patch: |
  - {op: add, path: /spec/template/spec/tolerations, value: []}
  - {op: add, path: /metadata/annotations/berth.tolerations, value: ""}
---
apiVersion: builtin
kind: PatchTransformer
metadata: {name: berth-api-tolerations--2}
target: {group: apps, kind: Deployment, name: "api|web", annotationSelector: "berth.tolerations="}
patch: |
  - {op: add, path: /spec/template/spec/tolerations/-, value: {key: a, operator: Exists}}
---
apiVersion: builtin
kind: PatchTransformer
metadata: {name: berth-api-clean-up}
target: {group: apps, kind: Deployment, name: "api|web"}
patch: |
  # Removes those annotations, whether or not they were set.
  - {op: add, path: /metadata/annotations/berth.tolerations, value: ""}
  - {op: remove, path: /metadata/annotations/berth.tolerations}
---
apiVersion: builtin
kind: ImageTagTransformer
metadata:
  name: berth-app-1
imageTag:
  name: r\.example/app:1$
  newTag: "1"
  digest: ` + digestOf(app) + "\n"
	if diff := cmp.Diff(want, onDisk()["app/berth.gen.yaml"]); diff != "" {
		t.Error(diff)
	}
}

func TestStockKustomizeBuildsWhatBerthRenders(t *testing.T) {
	optedOut := strings.Replace(deployment("out", "main="+app), "metadata:", "metadata:\n  annotations: {berth.fn/enabled: 'false'}", 1)
	var many string
	for i := range 30 {
		many += deployment(fmt.Sprint("w", i), fmt.Sprintf("c%d=%s", i, app))
	}
	for name, tc := range map[string]struct {
		files          tree
		spec           string
		patches, retag int
	}{
		"many workloads share patches": {tree{"app/all.yaml": many}, tolerating + "pullPolicy: Always", 6, 1},
		"an exempt user of an image":   {tree{"app/all.yaml": deployment("web", "main="+app) + optedOut}, "", 2, 1},
		"tags that begin alike": {
			tree{"app/all.yaml": deployment("web", "a=r.example/a", "b=r.example/a:1", "c=r.example/a:1.0", "d=r.example/a:1x0", "e=r.example/a:1@"+digestOf("e"))}, "", 0, 4,
		},
		"two results for one image": {
			tree{"app/all.yaml": deployment("web", "main="+app) + deployment("db", "main="+app)},
			"components: [{name: db, select: {name: db}, images: [{match: '*', newTag: '2'}]}]", 2, 2,
		},
		"two tags change places": {
			tree{"app/all.yaml": deployment("web", "a=r.example/a:1", "b=r.example/a:2")},
			"images: [{match: 'r.example/a:1', newTag: '2', pin: false}, {match: 'r.example/a:2', newTag: '1', pin: false}]", 8, 2,
		},
		"a mirror": {
			tree{"app/all.yaml": deployment("web", "a="+app, "b=r.example/b@"+digestOf("b"))}, "registries: [{host: r.example, pullFrom: 'm.example:5000/x'}]", 0, 3,
		},
		"an image in a custom resource": {
			tree{"app/all.yaml": "{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: p}, spec: {image: '" + app + "'}}"}, "", 0, 1,
		},
		"flags and variables": {
			tree{"app/all.yaml": withFields(deployment("web", "main="+app), "args: [-v, '--image=r.example/b:1', --image, r.example/b], env: [{name: IMAGE, value: 'r.example/c:1'}]")},
			"embedded: [{arg: --image}, {env: IMAGE}]", 5, 4,
		},
		"a variable with the same text that is no image": {
			tree{"app/all.yaml": withFields(deployment("web", "main="+app), "env: [{name: NOTE, value: 'r.example/c:1'}, {name: IMAGE, value: 'r.example/c:1'}]")},
			"embedded: [{env: IMAGE}]", 5, 2,
		},
		"a variable in a container whose own image is exempt": {
			tree{"app/all.yaml": deployment("web", "main="+app) + withFields(deployment("db", "main=r.example/app:2"), "env: [{name: IMAGE, value: '"+app+"'}]")},
			"images: [{match: '*:2', pin: false}, {match: '*'}], embedded: [{env: IMAGE}]", 6, 1,
		},
		"a line with odd characters and two images": {
			tree{"app/all.yaml": withFields(deployment("web", "main="+app), `args: ['--images=<b> & ${C} $$ "é" r.example/a:1,r.example/b:1 # [']`)},
			"embedded: [{arg: --images}]", 5, 3,
		},
		"a list of containers that kustomize cannot read": {
			tree{"app/all.yaml": deployment("web", "main="+app) + "---\n{apiVersion: x.example/v1, kind: X, metadata: {name: x}, spec: {containers: [a], initContainers: [{image: {tag: b}}]}}"},
			"", 7, 1,
		},
		"odd names": {
			tree{"app/all.yaml": deployment("a.b", "main="+app) + deployment("axb", "main="+app) + deployment("${x}|$$(", "main="+app)},
			"components: [{name: c, select: {name: 'a[.]b'}, " + tolerating + "}, {name: d, select: {name: '.*[|].*'}, pullPolicy: Always}]", 7, 1,
		},
		"a generated ConfigMap and Secret": {
			tree{
				"app/all.yaml": deployment("web", "main="+app), "app/conf": app,
				"app/kustomization.yaml": listsAll + "namePrefix: x-\nconfigMapGenerator: [{name: settings, files: [conf]}]\nsecretGenerator: [{name: pull, literals: [a=b]}]",
			},
			"imagePullSecrets: [{name: pull}], embedded: [{configMapKey: conf, select: {name: settings}}]", 4, 1,
		},
		"copies of one base": {
			tree{
				"base/kustomization.yaml": listsAll, "base/all.yaml": deployment("web", "main="+app),
				"canary/kustomization.yaml": "resources: [../base]\nnamePrefix: canary-\nlabels: [{pairs: {track: canary}}]",
				"moved/kustomization.yaml":  "resources: [../base]\nnamespace: other\nlabels: [{pairs: {track: moved}}]",
				"app/kustomization.yaml":    "resources: [../canary, ../moved, ../base]",
			},
			"components: [{name: c, select: {labelSelector: '!track'}, " + tolerating + "}, {name: d, select: {labelSelector: track=moved}, pullPolicy: Always}]", 9, 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			all := tree{"app/kustomization.yaml": listsAll}
			maps.Copy(all, tc.files)
			all.enter(t)
			u := unit{dir: "app", spec: tc.spec}
			wantResults(t, compiled(t, u))
			wantRendered(t, u)
			wantReplayed(t, u)
			wantText(t, onDisk()["app/berth.gen.yaml"], tc.patches, "kind: PatchTransformer")
			wantText(t, onDisk()["app/berth.gen.yaml"], tc.retag, "kind: ImageTagTransformer")
		})
	}
}

func TestTheEntryComesAndGoesToTheByte(t *testing.T) {
	const other = "'{apiVersion: builtin, kind: PrefixTransformer, metadata: {name: t}, fieldSpecs: []}'"
	for _, text := range []string{
		"resources:\n- all.yaml\n",
		"# top\nresources:\n    - all.yaml # why\n\n# bottom\n",
		"---\nresources: [all.yaml]\n...\n",
		"resources: [all.yaml]\n---\n",
		"transformers: []\nresources: [all.yaml]\n",
		"transformers: [ ] # none\nresources: [all.yaml]\n",
		"transformers:\n# - old.yaml\nresources: [all.yaml]\n",
		"resources: [all.yaml]\ntransformers:\n",
		"resources: [all.yaml]\ntransformers: ~\n",
		"resources: [all.yaml]\ntransformers: [" + other + "]\n",
		"resources: [all.yaml]\ntransformers:\n  - " + other + " # last\n",
		"{resources: [all.yaml]}\n",
		"{\"resources\": [\"all.yaml\"]}\n",
		"{\n  \"resources\": [\n    \"all.yaml\"\n  ],\n  \"transformers\": []\n}\n",
		"{\n\t\"transformers\": null,\n\t\"resources\": [\"all.yaml\"]\n}\n",
		"\ufeffresources: [all.yaml]\n",
		"resources: [all.yaml]\npatches:\n- target: {kind: Pod}\n  patch: |-\n    - {op: remove, path: /spec}\n",
	} {
		for _, text := range []string{text, strings.TrimSuffix(text, "\n"), strings.ReplaceAll(text, "\n", "\r\n")} {
			before := tree{"app/kustomization.yaml": text, "app/all.yaml": deployment("web", "main="+app)}
			before.enter(t)
			// The second policy rewrites the file, which must remember what it replaced.
			for _, u := range []unit{{dir: "app"}, {dir: "app", spec: tolerating}} {
				wantResults(t, compiled(t, u))
				wantRendered(t, u)
			}
			after := onDisk()
			save(must(generated.Remove(".", "app")))
			if diff := cmp.Diff(before, onDisk()); diff != "" {
				t.Errorf("removing it from %q:\n%s", after["app/kustomization.yaml"], diff)
			}
			after.write(t)
			compiled(t, unit{dir: "app", spec: "images: [{match: '*', pin: false}]"})
			if diff := cmp.Diff(before, onDisk()); diff != "" {
				t.Errorf("with nothing to edit, from %q:\n%s", after["app/kustomization.yaml"], diff)
			}
		}
	}
}

func TestWhatIsStale(t *testing.T) {
	tree{"app/kustomization.yaml": listsAll, "app/all.yaml": deployment("web", "main="+app)}.enter(t)
	u := unit{dir: "app", spec: tolerating}
	compiled(t, u)
	good := onDisk()
	text := good["app/berth.gen.yaml"]
	for _, tc := range []struct{ path, text, written string }{
		{"app/berth.gen.yaml", strings.ReplaceAll(text, "\n", "\r\n"), ""},
		{"app/berth.gen.yaml", strings.ReplaceAll(text, "Exists", "Equal"), "app/berth.gen.yaml"},
		{"app/berth.gen.yaml", "<<<<<<< ours\n" + text, "app/berth.gen.yaml"},
		{"app/all.yaml", deployment("web", "renamed=r.example/app:2"), "app/berth.gen.yaml"},
		{"app/kustomization.yaml", listsAll, "app/kustomization.yaml"},
		{"app/kustomization.yaml", listsAll + "transformers: [./berth.gen.yaml]", ""},
		{"app/kustomization.yaml", listsAll + "transformers: [berth.gen.yaml, '{apiVersion: builtin, kind: PrefixTransformer, metadata: {name: t}, fieldSpecs: []}']", "app/kustomization.yaml"},
	} {
		good.write(t)
		tree{tc.path: tc.text}.write(t)
		if lines, written, _ := compileOnce(u); lines != nil || strings.Join(written, " ") != tc.written {
			t.Errorf("with %q in %s, it wrote %q and said %q", tc.text, tc.path, written, lines)
		}
		wantRendered(t, u)
	}
}

func TestWhatBuiltinsCannotDoIsWithheld(t *testing.T) {
	// kustomize fills vars in after the last transformer, so no transformer can match the second flag.
	flags := "{name: main, args: ['--image=r.example/b:1', '--both=$(NAME) r.example/c:1'],"
	tree{
		"vars/kustomization.yaml": listsAll + "vars: [{name: NAME, objref: {apiVersion: apps/v1, kind: Deployment, name: web}}]",
		"vars/all.yaml":           strings.Replace(deployment("web", "main="+app), "{name: main,", flags, 1),
		"big/kustomization.yaml":  listsAll,
		"big/all.yaml":            strings.Replace(deployment("big", "main="+app), "spec:", "spec:\n  seed: 9007199254740993", 1),
	}.enter(t)
	lines := compiled(t, unit{dir: "vars", spec: tolerating + "embedded: [{arg: '--image'}, {arg: '--both'}]"}, unit{dir: "big", spec: tolerating})
	wantResults(t, lines, `args[1]: "--both=web r.example/c:1@`, "Deployment/big: spec.template.spec.tolerations: ")
	got := must(stock("vars")) + must(stock("big"))
	wantText(t, got, 2, pinned(app))
	wantText(t, got, 1, pinned("r.example/b:1"))
	wantText(t, got, 1, "tolerations")
	wantText(t, got, 1, "9007199254740993")
}

func TestABuildThatIsNeverTheSame(t *testing.T) {
	harness.Need(t, "helm")
	tree{
		"app/kustomization.yaml": "helmCharts: [{name: c, releaseName: c}]", "app/charts/c/values.yaml": "{}",
		"app/charts/c/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}",
		"app/charts/c/templates/all.yaml": deployment("web", "main="+app) + "      hostname: h{{ randNumeric 9 }}\n---\n" +
			"apiVersion: v1\nkind: Secret\nmetadata:\n  name: s{{ randNumeric 9 }}\n",
	}.enter(t)
	wantResults(t, compiled(t, unit{dir: "app", spec: tolerating}))
	wantText(t, onDisk()["app/berth.gen.yaml"], 5, "apiVersion: builtin")

	// The same goes for an includer, whose builds a cache could answer with each other's output.
	tree{
		"base/kustomization.yaml": listsAll, "base/all.yaml": deployment("db", "main=r.example/db:1"),
		"app/kustomization.yaml": "resources: [../base]\nhelmCharts: [{name: c, releaseName: c}]",
	}.write(t)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	compileOnce(unit{dir: "base"})
	lines, _, _ := compileOnce(unit{dir: "app", spec: tolerating, cache: kustomize.NewCache()})
	wantResults(t, lines)
	wantText(t, onDisk()["app/berth.gen.yaml"], 1, digestOf(app))
}

func TestAUnitInsideAnother(t *testing.T) {
	const db = "r.example/db:1"
	for name, tc := range map[string]struct {
		outer, spec string
		withheld    []string
	}{
		"a new tag":   {outer: "images: [{name: r.example/app, newTag: '2'}]", spec: tolerating},
		"more edits":  {outer: "namePrefix: x-", spec: tolerating + "pullPolicy: Always"},
		"a new name":  {outer: "images: [{name: r.example/app, newName: r.example/fork}]", spec: tolerating},
		"fewer edits": {spec: ""},
		"other edits": {spec: "tolerations: [{key: b, operator: Exists}], registries: [{host: r.example, pullFrom: m.example}]"},
		"other form":  {spec: "images: [{match: '*', form: digestOnly}]"},
		"no pins":     {outer: "images: [{name: r.example/app, newName: r.example/fork}]", spec: "images: [{match: '*', pin: false}]"},
		"no pin for one user of an image": {
			outer: "patches: [{target: {name: web}, patch: '[{\"op\": \"add\", \"path\": \"/spec/template/spec/containers/-\", \"value\": {\"name\": \"own\", \"image\": \"" + app + "@" + digestOf("own") + "\"}}]'}]",
			spec:  tolerating + "components: [{name: db, select: {container: db}, images: [{match: '*', pin: false}]}]",
		},
		"a replacement of the tag": {
			outer: "replacements: [{sourceValue: '2', targets: [{select: {name: web}, fieldPaths: [spec.template.spec.containers.1.image], options: {delimiter: ':', index: 1}}]}]",
			spec:  tolerating, withheld: []string{pinned(db)},
		},
		"a copy of the image": {
			outer: "replacements: [{source: {name: web, fieldPath: spec.template.spec.containers.1.image}, targets: [{select: {name: web}, fieldPaths: [spec.note], options: {create: true}}]}]",
			spec:  tolerating, withheld: []string{pinned(db)},
		},
		"a patch that tests the image": {
			outer: "patches: [{target: {name: web}, patch: '[{\"op\": \"test\", \"path\": \"/spec/template/spec/containers/0/image\", \"value\": \"" + app + "\"}]'}]",
			spec:  tolerating, withheld: []string{pinned(app)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			tree{
				"inner/kustomization.yaml": listsAll, "inner/all.yaml": deployment("web", "main="+app, "db="+db),
				"middle/kustomization.yaml": "resources: [../inner]\nnamespace: shop",
				"outer/kustomization.yaml":  "resources: [../middle]\n" + tc.outer,
			}.enter(t)
			inner, middle, outer := unit{dir: "inner", spec: tolerating}, unit{dir: "middle", spec: tolerating}, unit{dir: "outer", spec: tc.spec}
			lines := compiled(t, outer, middle, inner)
			// The unit in the middle wants the same edit, and is refused it too.
			wantResults(t, lines, append(tc.withheld, tc.withheld...)...)
			wantRendered(t, outer)
			if tc.withheld == nil {
				wantRendered(t, inner, middle)
				return
			}
			wantText(t, lines[0], 1, "it would change the result of outer")
			got := must(stock("inner"))
			if kept := strings.Count(got, "@sha256:") + strings.Count(got, "tolerations"); kept != 2 {
				t.Errorf("inner has %d of its 3 edits:\n%s", kept, got)
			}
		})
	}
}

func TestAnIncluderKeepsItsOwnTagOfAMirroredImage(t *testing.T) {
	const mirror = "registries: [{host: r.example, pullFrom: m.example}]"
	for images, want := range map[string]string{
		"{name: r.example/app, newTag: '1'}":                          "m.example/app:1@" + digestOf(app),
		"{name: r.example/app, newTag: '0'}":                          "m.example/app:0@" + digestOf("r.example/app:0"),
		"{name: r.example/app, digest: '" + digestOf("own") + "'}":    "m.example/app@" + digestOf("own"),
		"{name: r.example/app, newName: r.example/fork, newTag: '1'}": "m.example/fork:1@" + digestOf("r.example/fork:1"),
		"{name: r.example/app, newName: r.example/fork}":              "m.example/fork:2",
		"": "m.example/app:2",
	} {
		tree{
			"inner/kustomization.yaml": listsAll, "inner/all.yaml": deployment("web", "main="+app, "db=r.example/db:1"),
			"middle/kustomization.yaml": "resources: [../inner]",
			"outer/kustomization.yaml":  "resources: [../middle]\nimages: [" + images + "]",
		}.enter(t)
		units := []unit{{dir: "outer", spec: mirror}, {dir: "middle", spec: mirror}, {dir: "inner", spec: mirror}}
		compiled(t, units...)
		wantRendered(t, units...)

		tree{"inner/all.yaml": deployment("web", "main=r.example/app:2", "db=r.example/db:2")}.write(t)
		got := must(stock("outer"))
		wantText(t, got, 1, "image: "+want+"\n")
		wantText(t, got, 1, "image: m.example/db:2\n")
	}
}

func TestAnIncluderOverridesEditsThatChangeNames(t *testing.T) {
	tree{
		"inner/kustomization.yaml": listsAll + "configMapGenerator: [{name: settings, files: [conf]}]\nsecretGenerator: [{name: pull, literals: [a=b]}]",
		"inner/all.yaml":           strings.Replace(deployment("web", "main="+app), "{name: main,", "{name: main, envFrom: [{configMapRef: {name: settings}}],", 1),
		"inner/conf":               app,
		"outer/kustomization.yaml": "resources: [../inner]\nnamePrefix: o-",
	}.enter(t)
	const spec = "embedded: [{configMapKey: conf}], imagePullSecrets: [{name: pull}"
	inner := unit{dir: "inner", spec: spec + "]"}
	for _, outer := range []unit{
		{dir: "outer", spec: spec + "]"},
		{dir: "outer", spec: "images: [{match: '*', newTag: '2'}], " + spec + ", {name: other}]"},
		{dir: "outer", spec: "images: [{match: '*', pin: false}], " + spec + "]"},
	} {
		wantResults(t, compiled(t, outer, inner))
		wantRendered(t, outer, inner)
	}
}

func TestManyUnitsCostTheirIncluderOneBuild(t *testing.T) {
	all, outer := tree{"kustomization.yaml": "resources:\n"}, unit{dir: ".", keep: true, runs: new(atomic.Int32)}
	units := []unit{outer}
	for i := range 10 {
		dir := fmt.Sprint("u", i)
		all["kustomization.yaml"] += "- " + dir + "\n"
		all[dir+"/kustomization.yaml"], all[dir+"/all.yaml"] = listsAll, deployment(dir, "main="+app)
		units = append(units, unit{dir: dir})
	}
	all.enter(t)
	if lines, written, _ := compileOnce(units...); lines != nil || len(written) != 20 || outer.runs.Load() != 1 {
		t.Errorf("it built the includer %d times, wrote %q and said %q", outer.runs.Load(), written, lines)
	}
	wantRendered(t, units...)
}

func TestUnitsThatAreNotWritten(t *testing.T) {
	all := tree{"outer/kustomization.yaml": "resources: [../inner]\nimages: [{name: r.example/app, newName: r.example/fork}]", "foreign/berth.gen.yaml": "mine"}
	for _, dir := range []string{"inner", "good", "foreign", "linked"} {
		all[dir+"/kustomization.yaml"], all[dir+"/all.yaml"] = listsAll, deployment("web", "main="+app)
	}
	outside := t.TempDir()
	tree{outside + "/kustomization.yaml": listsAll, outside + "/all.yaml": deployment("web", "main="+app)}.write(t)
	all.enter(t)
	must(0, os.Symlink(outside, "away"))
	must(0, os.Symlink(outside+"/target", "linked/berth.gen.yaml"))

	lines, written, _ := compileOnce(unit{dir: "outer", failed: true}, unit{dir: "inner"}, unit{dir: "foreign"}, unit{dir: "linked"}, unit{dir: "away"}, unit{dir: "good"})
	wantResults(t, lines, "inner: it cannot be compiled while outer fails", "berth did not write this file", "symbolic link", "away: it leads out of the repository")
	if got := strings.Join(written, " "); got != "good/berth.gen.yaml good/kustomization.yaml" || len(must(os.ReadDir(outside))) != 2 {
		t.Errorf("it wrote %s", got)
	}

	lines, written, _ = compileOnce(unit{dir: "outer", keep: true}, unit{dir: "inner"})
	if wantResults(t, lines, withheld); written != nil {
		t.Errorf("it wrote %q", written)
	}
}

func TestAFolderThatIsNoLongerAUnitLosesItsFile(t *testing.T) {
	before := tree{"base/kustomization.yaml": listsAll, "base/all.yaml": deployment("web", "main="+app)}
	before.enter(t)
	compiled(t, unit{dir: "base"})
	tree{"app/kustomization.yaml": "resources: [../base]\nimages: [{name: r.example/app, newName: r.example/fork}]"}.write(t)
	u := unit{dir: "app"}
	units := []*deliver.Unit{u.given(), {Dir: "base", UsesKustomize: true}}
	generated.Delivery{Root: "."}.Deliver(units)
	for _, delivered := range units {
		save(delivered.Outcome.Files)
	}
	wantRendered(t, u)
	if after := onDisk(); after["base/kustomization.yaml"] != listsAll || after["base/berth.gen.yaml"] != "" {
		t.Error(after)
	}
}
