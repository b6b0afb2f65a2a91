package generated_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/tests/harness"
)

// fluxBuild returns what the real flux program builds for one of a unit's deployments.
func (u unit) fluxBuild(t *testing.T, i int) string {
	t.Helper()
	harness.Need(t, "flux")
	file := filepath.Join(t.TempDir(), "ks.yaml")
	tree{file: fluxKustomization(0, u.flux[i])}.write(t)
	return harness.Command{}.Run(t, "flux", "build", "kustomization", "k0", "--dry-run", "--path", u.dir, "--kustomization-file", file).Stdout
}

// normalized returns resources in a fixed order, without Flux's labels and berth's record.
func normalized(resources []*resource.Resource) (texts []string) {
	for _, r := range resources {
		n := patch.WithoutRecord(nil, r.Node)
		labels := n.Get("metadata").Get("labels").With("kustomize.toolkit.fluxcd.io/name", nil).With("kustomize.toolkit.fluxcd.io/namespace", nil)
		if labels.Len() == 0 {
			labels = nil
		}
		texts = append(texts, sortedJSON(n.With("metadata", n.Get("metadata").With("labels", labels))))
	}
	slices.Sort(texts)
	return texts
}

func TestFluxBuildsWhatBerthRenders(t *testing.T) {
	tree{
		"app/kustomization.yaml":   listsAll + "namespace: old\nimages: [{name: r.example/app, newTag: '2'}, {name: r.example/db, newTag: '2'}]\nconfigMapGenerator: [{name: c, files: [../conf]}]",
		"app/all.yaml":             deployment("web", "main="+app, "db=r.example/db:1"),
		"conf":                     app,
		"extra/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n" + listsAll, "extra/all.yaml": deployment("extra", "main="+app),
	}.enter(t)
	u := unit{dir: "app", spec: tolerating + "pullPolicy: Always, embedded: [{configMapKey: conf}]", flux: []string{`targetNamespace: shop, namePrefix: a-, nameSuffix: -z,
		components: [../extra], images: [{name: r.example/app, newName: r.example/fork, newTag: '3'}, {name: r.example/db, newTag: '4'}],
		patches: [{target: {name: web}, patch: '[{"op": "add", "path": "/spec/template/spec/tolerations", "value": [{"key": "b"}]}]'}]`}}
	wantResults(t, compiled(t, u))
	got := u.fluxBuild(t, 0)
	if diff := cmp.Diff(normalized(parse(u.rendered()[0])), normalized(parse(got))); diff != "" {
		t.Errorf("(-berth +flux):\n%s", diff)
	}
	wantText(t, got, 2, pinned("r.example/fork:3"))
}

func TestAnImageThatDependsOnTheVersionOfFlux(t *testing.T) {
	tree{"app/kustomization.yaml": listsAll + "images: [{name: r.example/app, newTag: '2'}]", "app/all.yaml": deployment("web", "main="+app)}.enter(t)
	wantResults(t, compiled(t, unit{dir: "app", flux: []string{"images: [{name: r.example/app, newName: r.example/fork}]"}}), "Flux up to 2.8")
	wantText(t, onDisk()["app/berth.gen.yaml"], 1, digestOf("r.example/fork:2"))
}

func TestPostBuildSubstitutesAsItWouldWithoutBerth(t *testing.T) {
	script := "echo ${WHO} $${KEPT} $$ $HOME \\$x && run " + app
	tree{
		"app/kustomization.yaml": listsAll,
		"app/all.yaml":           strings.Replace(deployment("${WHO}", "main=r.example/b:${TAG}"), "{name: main,", "{name: main, args: ['"+script+"'],", 1),
	}.enter(t)
	u := unit{dir: "app", spec: tolerating + "embedded: [{path: 'spec.template.spec.containers[].args[]'}]", flux: []string{"postBuild: {substitute: {WHO: web, TAG: '7'}}"}}
	want := parse(u.fluxBuild(t, 0))[0].Node.JSON()
	wantResults(t, compiled(t, u))
	got := parse(u.fluxBuild(t, 0))[0].Node.JSON()
	want = strings.NewReplacer(app, pinned(app), `"name":"main"}]`, `"name":"main"}],"tolerations":[{"key":"a","operator":"Exists"}]`).Replace(want)
	if got != want || !strings.Contains(got, "echo web ${KEPT} $ $HOME") {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTwoDeploymentsOfOneFolder(t *testing.T) {
	tree{"app/kustomization.yaml": listsAll, "app/all.yaml": deployment("web", "main="+app, "db=r.example/db:1")}.enter(t)
	u := unit{
		dir: "app", spec: tolerating + "components: [{name: p, select: {namespace: prod}, nodeSelector: {pool: prod}}]",
		flux: []string{"targetNamespace: prod, namePrefix: p-", "targetNamespace: staging, images: [{name: r.example/app, newTag: '2'}]"},
	}
	wantResults(t, compiled(t, u))
	_, _, outcomes := compileOnce(u)
	for i := range u.flux {
		got := u.fluxBuild(t, i)
		wantText(t, got, 2, "@sha256:")
		wantText(t, got, 1, "tolerations")
		wantText(t, got, 1-i, "pool: prod")
		if diff := cmp.Diff(normalized(outcomes[0].Deployed[i]), normalized(parse(got))); diff != "" {
			t.Errorf("(-berth +flux):\n%s", diff)
		}
	}
}

func TestCommonMetadataOverridesAnEdit(t *testing.T) {
	tree{
		"app/kustomization.yaml": listsAll,
		"app/all.yaml":           "{apiVersion: v1, kind: Service, metadata: {name: s, annotations: {a: '" + app + "', b: '" + app + "'}}}",
	}.enter(t)
	u := unit{dir: "app", spec: "embedded: [{path: 'metadata.annotations.*'}]", flux: []string{"commonMetadata: {annotations: {a: other}}"}}
	wantResults(t, compiled(t, u), "metadata.annotations.a: ")
	wantText(t, must(stock("app")), 1, pinned(app))
}

func TestAFluxPathWithoutAKustomization(t *testing.T) {
	images := func(prefix string) []string {
		return []string{"kept=r.example/" + prefix + ":1", "renamed=r.example/old:1", "retagged=" + app}
	}
	for _, record := range []string{"true", "false"} {
		tree{
			"path/deep/loose.yaml": deployment("loose", images("a")...), "path/notes.txt": "text",
			"path/.sourceignore": "*.skip.yaml\n", "path/values.skip.yaml": "no: resource",
			"path/sub/kustomization.yaml": listsAll, "path/sub/all.yaml": deployment("sub", images("b")...),
		}.enter(t)
		spec := tolerating + "record: " + record
		outer := unit{dir: "path", spec: spec, flux: []string{"images: [{name: r.example/old, newName: r.example/new}, {name: r.example/app, newTag: '2'}]"}}
		units := []unit{outer, {dir: "path/sub", spec: spec}}
		lines := compiled(t, units...)
		wantResults(t, lines, "loose: spec.template.spec.containers[name=re", "loose: spec.template.spec.containers[name=re", "sub: spec", "sub: spec")
		wantText(t, lines[0], 1, "add a kustomization.yaml to path")
		wantText(t, onDisk()["path/deep/loose.yaml"]+onDisk()["path/sub/berth.gen.yaml"], 0, digestOf(app))

		got := outer.fluxBuild(t, 0)
		for _, image := range []string{"image: r.example/new:1\n", "image: r.example/app:2\n", "  tolerations:"} {
			wantText(t, got, 2, image)
		}
		wantText(t, got, 1, "image: "+pinned("r.example/a:1"))
		wantText(t, got, 1, "image: "+pinned("r.example/b:1"))
		_, _, outcomes := compileOnce(units...)
		if diff := cmp.Diff(normalized(outcomes[0].Deployed[0]), normalized(parse(got))); diff != "" {
			t.Errorf("(-berth +flux):\n%s", diff)
		}
	}
}

func TestOneFluxPathInsideAnother(t *testing.T) {
	tree{
		"path/a.yaml":    deployment("a", "main="+app),
		"path/in/b.yaml": deployment("b", "main="+app, "renamed=r.example/old:1"),
	}.enter(t)
	outer := unit{dir: "path", except: "path/in/", flux: []string{"images: [{name: r.example/old, newName: r.example/new}]"}}
	wantResults(t, compiled(t, outer, unit{dir: "path/in", flux: []string{"wait: true"}}), "Deployment/b: spec.template.spec.containers[name=renamed].image")
	got := outer.fluxBuild(t, 0)
	wantText(t, got, 2, "image: "+pinned(app))
	wantText(t, got, 1, "image: r.example/new:1\n")
}
