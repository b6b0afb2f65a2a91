package kustomize

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
	"berth.fn/berth/tests/harness"
)

const (
	pod       = "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: main, image: 'app:1'}]}}\n"
	policy    = "{apiVersion: berth.fn/v1, kind: WorkloadPolicy, metadata: {name: p, annotations: {config.kubernetes.io/function: 'exec: {path: berth}'}}}\n"
	emptyLock = "{apiVersion: berth.fn/v1, kind: ImageLock, metadata: {name: p, annotations: {config.kubernetes.io/local-config: 'true'}}}\n"
	component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
)

type tree = harness.Tree

// buildApp builds the folder app, with the first policy that it lists.
func buildApp(t *testing.T, options Options) *Result {
	t.Helper()
	if listed, _ := newCache(nil).Listed("app"); len(listed) > 0 {
		options.Policy = listed[0].Config
	}
	options.Lock = "app/berth.lock.yaml"
	result, err := Build("app", options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// replaced returns resources with one text in place of another in their JSON.
func replaced(t *testing.T, items []*resource.Resource, old, text string) []*yamledit.Node {
	var nodes []*yamledit.Node
	for _, r := range items {
		stream, err := yamledit.Parse(strings.ReplaceAll(r.Node.JSON(), old, text))
		if err != nil {
			t.Fatal(err)
		}
		nodes = append(nodes, stream.Docs()[0])
	}
	return nodes
}

func printed(t *testing.T, f *files.File) string {
	t.Helper()
	data, err := files.Join([]*files.File{f})
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestFinish(t *testing.T) {
	const (
		newTag = "images: [{name: app, newTag: '2'}]\n"
		retag  = `{apiVersion: builtin, kind: ImageTagTransformer, metadata: {name: t}, imageTag: {name: app, newTag: "3"}}`
		secret = "secretGenerator: [{name: pull, literals: [a=b]}]\n"
	)
	for name, tc := range map[string]struct {
		kustomization, old, new, want string
		// again says that kustomize has to run a second time.
		again bool
	}{
		"berth is not listed": {kustomization: "namePrefix: x-\n" + secret, old: "app:1", new: "app:9", want: "image: app:9"},
		"berth is last":       {kustomization: newTag + "transformers: [berth.yaml]", old: "app:2", new: "app:9", want: "image: app:9"},
		"a component is last": {kustomization: "components: [../pins]", old: "app:1", new: "app:9", want: "image: app:9"},
		"images after a component": {
			kustomization: newTag + "components: [../pins]", old: "app:1", new: "app:9", want: "image: app:2", again: true,
		},
		"a transformer after berth": {
			kustomization: "transformers: [berth.yaml, retag.yaml]", old: "app:1", new: "app:9", want: "image: app:3", again: true,
		},
		"a transformer before berth": {
			kustomization: "transformers: [retag.yaml, berth.yaml]", old: "app:3", new: "app:9", want: "image: app:9",
		},
		"an inline transformer runs first": {
			kustomization: "transformers: [berth.yaml, '" + retag + "']", old: "app:3", new: "app:9", want: "image: app:9",
		},
		"a new reference to a generated Secret": {
			kustomization: secret, old: `"containers"`, new: `"imagePullSecrets":[{"name":"pull"}],"containers"`, want: "- name: pull-", again: true,
		},
		"an edit that changes a hash": {
			kustomization: "configMapGenerator: [{name: c, literals: [a=old]}]", old: "old", new: "b", want: "name: c-4h2mbtbbt6", again: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			tree{
				"app/kustomization.yaml": "resources: [pod.yaml]\n" + tc.kustomization, "app/pod.yaml": pod, "app/berth.yaml": policy,
				"app/retag.yaml":          retag,
				"pins/kustomization.yaml": component + "transformers: [berth.yaml]", "pins/berth.yaml": policy,
			}.Enter(t)
			result := buildApp(t, Options{})
			result.File.Update(replaced(t, result.File.Resources, tc.old, tc.new))
			final, err := result.Finish()
			if err != nil {
				t.Fatal(err)
			}
			if got := printed(t, final); !strings.Contains(got, tc.want) {
				t.Errorf("want %q in:\n%s", tc.want, got)
			}

			// A second run of kustomize must print the same, whether or not it is needed.
			needed := !result.input.isFinal(result.File.Nodes())
			if needed != tc.again {
				t.Errorf("runs kustomize again: %v, want %v", needed, tc.again)
			}
			result.input.cutOff = true
			again, err := result.Finish()
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(printed(t, again), printed(t, final)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestFinishFailsWhereKustomizeDoes(t *testing.T) {
	for want, files := range map[string]tree{
		"no resource matches strategic merge patch": {
			"app/kustomization.yaml":  "resources: [pod.yaml]\ncomponents: [../pins]\npatches: [{patch: '{apiVersion: v1, kind: Pod, metadata: {name: gone}}'}]",
			"pins/kustomization.yaml": component + "transformers: [berth.yaml]", "pins/berth.yaml": policy,
		},
		"give each policy in a build its own name": {
			"app/kustomization.yaml": "resources: [pod.yaml, ../base, berth.lock.yaml]", "app/berth.lock.yaml": emptyLock,
			"base/kustomization.yaml": "resources: [berth.lock.yaml]", "base/berth.lock.yaml": emptyLock,
		},
		"berth.yaml is not in or below": {"app/kustomization.yaml": "resources: [pod.yaml]\ntransformers: [../berth.yaml]", "berth.yaml": policy},
		"does not say how to run berth": {
			"app/kustomization.yaml": "resources: [pod.yaml]\ntransformers: [berth.yaml]", "app/berth.yaml": strings.Replace(policy, "function", "other", 1),
		},
	} {
		t.Run(want, func(t *testing.T) {
			files["app/pod.yaml"] = pod
			files.Enter(t)
			if _, err := buildApp(t, Options{}).Finish(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestBuildFails(t *testing.T) {
	for kustomization, want := range map[string]string{
		"kind: Kustomization":                           "is empty",
		"resources: [pod.yaml]\ntransformers: a.yaml":   "cannot unmarshal string",
		"resources: [comma.yaml]\nnamePrefix: x-":       "number of previous names",
		"resources: [pod.yaml]\ntransformers: [f.yaml]": "pass --enable-alpha-plugins",
	} {
		tree{
			"app/kustomization.yaml": kustomization, "app/pod.yaml": pod, "app/comma.yaml": strings.Replace(pod, "web", "'a,b'", 1),
			"app/f.yaml": "{apiVersion: example.com/v1, kind: F, metadata: {name: f}}",
		}.Enter(t)
		if _, err := Build("app", Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", kustomization, err, want)
		}
	}
}

func TestFormerNames(t *testing.T) {
	tree{
		"base/kustomization.yaml": "resources: [pod.yaml]\nnamePrefix: a-", "base/pod.yaml": pod,
		"mid/kustomization.yaml": "resources: [../base]\nnamePrefix: b-\nnamespace: shop",
		"app/kustomization.yaml": "resources: [../mid]\nconfigMapGenerator: [{name: c, literals: [a=b]}]",
	}.Enter(t)
	result := buildApp(t, Options{})
	final, err := result.Finish()
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range []*files.File{result.File, final} {
		var got []string
		for _, r := range f.Resources {
			got = append(got, strings.Join(append(r.Names(), r.Former.Namespaces...), " "))
		}
		if want := []string{"c", "b-a-web web a-web default"}; !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLargeIntegersInACRDSurvive(t *testing.T) {
	tree{
		"app/kustomization.yaml": "resources: [crd.yaml]\nnamespace: shop",
		"app/crd.yaml":           "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a.b}, spec: {maximum: 9223372036854775807}}",
	}.Enter(t)
	if got := printed(t, buildApp(t, Options{}).File); !strings.Contains(got, "9223372036854775807") {
		t.Error(got)
	}
}

func TestABasesTransformerRunsFirst(t *testing.T) {
	tree{
		"base/kustomization.yaml": "resources: [pod.yaml, berth.lock.yaml]\ntransformers: [berth.yaml]",
		"base/pod.yaml":           pod, "base/berth.yaml": policy, "base/berth.lock.yaml": emptyLock,
		"app/kustomization.yaml": "resources: [../base]\nnamePrefix: x-",
	}.Enter(t)
	var calls []string
	result := buildApp(t, Options{Run: func(tr Transformer, items, local []*resource.Resource) ([]*yamledit.Node, error) {
		calls = append(calls, tr.Dir+" "+items[0].String()+" "+local[0].String())
		return replaced(t, items, "app:1", "app:9"), nil
	}})
	final, err := result.Finish()
	if err != nil {
		t.Fatal(err)
	}
	if got := printed(t, final); !strings.Contains(got, "app:9") || !result.RunsBerth() || !slices.Equal(calls, []string{"base Pod/web ImageLock/p"}) {
		t.Errorf("calls %q gave:\n%s", calls, got)
	}
}

func TestLocks(t *testing.T) {
	tree{"app/kustomization.yaml": "resources: [pod.yaml]\ntransformers: [berth.yaml]", "app/pod.yaml": pod, "app/berth.yaml": policy}.Enter(t)
	if result := buildApp(t, Options{}); !result.OmitsLock || result.MissingLocks != nil {
		t.Errorf("not listed: %+v", result)
	}
	tree{"app/kustomization.yaml": "resources: [pod.yaml, berth.lock.yaml]\ntransformers: [berth.yaml]", "app/pod.yaml": pod, "app/berth.yaml": policy}.Enter(t)
	if result := buildApp(t, Options{}); result.OmitsLock || !slices.Equal(result.MissingLocks, []string{filepath.FromSlash("app/berth.lock.yaml")}) {
		t.Errorf("listed, but missing: %+v", result)
	}
}

func TestPatchUser(t *testing.T) {
	tree{
		"repo/.git/HEAD":     "",
		"kustomization.yaml": "patches: [{path: repo/beyond.yaml}]",
		"repo/app/kustomization.yaml": `
resources: [pod.yaml]
patches: [{path: ./deep/a.yaml}, {patch: "[]"}]
patchesStrategicMerge: [b.yaml]
patchesJson6902: [{path: c.yaml}]
transformers: [t.yaml]`,
		"repo/app/t.yaml": "{apiVersion: builtin, kind: PatchTransformer, path: d.yaml}\n---\n{apiVersion: builtin, kind: PatchStrategicMergeTransformer, paths: [e.yaml]}",
	}.Enter(t)
	for _, name := range []string{"deep/a.yaml", "b.yaml", "c.yaml", "d.yaml", "e.yaml"} {
		if got := newCache(nil).PatchUser("repo/app/" + name); got != filepath.FromSlash("repo/app") {
			t.Errorf("%s: got %q", name, got)
		}
	}
	for _, path := range []string{"repo/app/pod.yaml", "repo/beyond.yaml"} {
		if got := newCache(nil).PatchUser(path); got != "" {
			t.Errorf("%s: got %q", path, got)
		}
	}
}
