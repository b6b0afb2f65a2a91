package repository_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/argocd"
	"berth.fn/berth/fn/internal/gitops/flux"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/tests/harness"
)

const (
	manifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}\n"
	remote   = "[remote \"origin\"]\n\turl = git@Git.example.com:acme/fleet.git\n"
)

func kustomization(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s}, spec: {%s}}\n", name, spec)
}

func here(name, path string) string {
	return kustomization(name, "sourceRef: {kind: GitRepository, name: flux-system}, path: "+path)
}

func gitRepository(name, url string) string {
	return fmt.Sprintf("---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: %s}, spec: {url: %q}}\n", name, url)
}

func argo(kind, name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: argoproj.io/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}\n", kind, name, spec)
}

// noCharts is the repository.Charts of a policy that renders none.
type noCharts struct{}

func (noCharts) ForBuilds(string) kustomize.Charts { return nil }

func (noCharts) Render(string, *gitops.Release) ([]*resource.Resource, bool) { return nil, true }

// describe returns a line for each unit, with the names that each of its builds gives.
func describe(t *testing.T, tree map[string]string) []string {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, text := range tree {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var lines []string
	r := repository.Open(repository.Root("."))
	r.Configure(config.Repository{}, nil)
	for _, u := range r.Units(kustomize.Options{}, []gitops.Deployer{flux.Deployer{}, argocd.Deployer{}}, noCharts{}) {
		words := []string{files.Relative(u.Dir) + ":"}
		for _, f := range u.Files {
			words = append(words, filepath.Base(f.Path))
		}
		for _, deployment := range u.Builds {
			result, err := kustomize.Build(u.Dir, kustomize.Options{Deployment: deployment})
			if err != nil {
				t.Fatal(err)
			}
			var names []string
			for _, r := range result.File.Resources {
				names = append(names, strings.TrimPrefix(r.String(), r.Kind+"/"))
			}
			words = append(words, fmt.Sprint(names))
		}
		for _, r := range u.Unseen {
			words = append(words, "unseen:"+cmp.Or(r.Resource.Name, r.Resource.File))
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

func TestUnits(t *testing.T) {
	harness.Need(t, "git")
	for _, tc := range []struct {
		name string
		tree map[string]string
		want []string
	}{
		{"kustomizations", map[string]string{
			"base/kustomization.yaml": "resources: [c.yaml]", "base/c.yaml": manifest, "base/unused/c.yaml": manifest,
			"prod/kustomization.yaml": "resources: [../base]\nnamePrefix: p-",
			"part/kustomization.yaml": "kind: Component",
		}, []string{"prod: [p-c]"}},
		{"folders and packages", map[string]string{
			"a/c.yaml": manifest, "a/b/c.yaml": manifest, "a/values.yaml": "a: 1", ".hidden/c.yaml": manifest,
			"pkg/Kptfile": "{apiVersion: kpt.dev/v1, kind: Kptfile}", "pkg/deep/d.yaml": manifest,
		}, []string{"a: c.yaml", "a/b: c.yaml", "pkg: Kptfile d.yaml"}},
		{".krmignore", map[string]string{
			".krmignore": "\ufeff/kustomization.yaml\r\n/\r\n!\r\n**/test/\r\n", "kustomization.yaml": "resources: [absent]",
			"a/c.yaml": manifest, "a/x/test/c.yaml": manifest, "b/.krmignore": "*.yaml\n!d.yaml", "b/c.yaml": manifest, "b/d.yaml": manifest,
		}, []string{"a: c.yaml", "b: d.yaml"}},
		{"charts and jsonnet", map[string]string{
			"chart/Chart.yaml": "name: c", "chart/templates/c.yaml": manifest, "chart/charts/sub/Chart.yaml": "name: s", "code/main.jsonnet": "{}",
		}, []string{"chart: unseen:chart", "code: unseen:code"}},
		{"a parent patches its children, and deploys itself", map[string]string{
			"cluster/sync.yaml":               here("flux-system", "./cluster, patches: [{target: {name: app}, patch: '[{\"op\": \"add\", \"path\": \"/spec/namePrefix\", \"value\": \"x-\"}]'}]"),
			"cluster/team/kustomization.yaml": "resources: [app.yaml]", "cluster/team/app.yaml": here("app", "./app"),
			"app/kustomization.yaml": "resources: [c.yaml]", "app/c.yaml": manifest,
		}, []string{"app: [x-c]", "cluster: sync.yaml [app flux-system]", "cluster/team: [app]"}},
		{"a base that is deployed, in two ways", map[string]string{
			"flux/all.yaml":           here("a", "base, targetNamespace: a") + here("b", "base, targetNamespace: b") + here("same", "base, targetNamespace: b, interval: 1h"),
			"base/kustomization.yaml": "resources: [c.yaml]", "base/c.yaml": manifest, "prod/kustomization.yaml": "resources: [../base]",
		}, []string{"base: [a/c] [b/c]", "flux: all.yaml", "prod: [c]"}},
		{"a Kustomization that is not deployed", map[string]string{
			"flux/kustomization.yaml": "resources: [c.yaml]", "flux/c.yaml": manifest, "flux/off.yaml": here("off", "app, namePrefix: off-"),
			"app/kustomization.yaml": "resources: [c.yaml]", "app/c.yaml": manifest,
		}, []string{"app: [c]", "flux: [c]"}},
		{"Flux sources", map[string]string{
			".git/config": remote,
			"flux/all.yaml": gitRepository("ours", "ssh://git@git.example.com:22/acme/fleet") + gitRepository("theirs", "https://git.example.com/acme/other") +
				kustomization("a", "sourceRef: {kind: GitRepository, name: ours}, path: app, namePrefix: a-") +
				kustomization("b", "sourceRef: {kind: GitRepository, name: theirs}, path: app, namePrefix: b-") +
				kustomization("c", "sourceRef: {kind: GitRepository, name: undefined}, path: app, namePrefix: c-") + here("d", "absent"),
			"app/kustomization.yaml": "resources: [c.yaml]", "app/c.yaml": manifest,
		}, []string{"app: [a-c] [c-c]", "flux: all.yaml unseen:b unseen:c unseen:d"}},
		{"an ArtifactGenerator", map[string]string{
			"flux/all.yaml": kustomization("a", "sourceRef: {kind: ExternalArtifact, name: apps}, path: ./staging, namePrefix: s-") + `---
{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, metadata: {name: g}, spec: {
 sources: [{alias: repo, kind: GitRepository, name: flux-system}], artifacts: [{name: apps, copy: [{from: "@repo/apps/**", to: "@artifact/"}]}]}}`,
			"apps/staging/kustomization.yaml": "resources: [c.yaml]", "apps/staging/c.yaml": manifest,
		}, []string{"apps/staging: [s-c]", "flux: all.yaml"}},
		{"Argo CD", map[string]string{
			".git/config": remote,
			"argo/all.yaml": argo("Application", "a", "source: {repoURL: 'https://git.example.com/acme/fleet.git', path: app, kustomize: {namePrefix: a-}}") +
				argo("Application", "b", "sources: [{repoURL: 'https://git.example.com/acme/fleet', path: plain, directory: {recurse: true}}, {repoURL: 'https://git.example.com/x', path: app}]") +
				argo("Application", "c", "source: {repoURL: 'https://git.example.com/acme/fleet', path: app, plugin: {name: p}}") +
				argo("ApplicationSet", "d", "template: {spec: {source: {repoURL: 'https://git.example.com/acme/fleet', path: '{{path}}'}}}"),
			"app/kustomization.yaml": "resources: [c.yaml]", "app/c.yaml": manifest, "plain/c.yaml": manifest, "plain/deep/d.yaml": manifest,
		}, []string{"app: [a-c]", "argo: all.yaml unseen:c", "argo:", "plain: c.yaml d.yaml"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := describe(t, tc.tree); !slices.Equal(got, tc.want) {
				t.Errorf("got  %q\nwant %q", got, tc.want)
			}
		})
	}
}
