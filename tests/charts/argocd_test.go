package charts

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"berth.fn/berth/tests/testchart"
	"berth.fn/berth/tests/testsigner"
)

// webChart has one image for each of its values.
func webChart(version string) testchart.Chart {
	return testchart.New("web", version, "values.yaml", "tags: {main: chart}\n", "templates/web.yaml", `apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec:
      containers:
      {{- range $name, $tag := .Values.tags }}
      - {name: {{ $name }}, image: "example.test/{{ $name }}:{{ $tag }}"}
      {{- end }}
`)
}

const (
	fleetURL = `repoURL: "https://example.test/fleet"`
	// argoPolicy only pins. It ends inside its spec.
	argoPolicy = `apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata: {name: platform, annotations: {config.kubernetes.io/local-config: "true"}}
spec:
  repository: {urls: ["https://example.test/fleet"]}
  charts: {render: true}
  registries: [{host: example.test, resolveFrom: REGISTRY}]
  images: [{match: "*"}]
`
)

func application(name, spec string) string {
	return "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: " + name + ", namespace: argocd}\nspec: {destination: {namespace: shop}, " + spec + "}\n"
}

func newArgoFixture(t *testing.T, charts ...testchart.Chart) *fixture {
	f := newFixture(t, charts...)
	f.write("berth.yaml", argoPolicy)
	return f
}

func (f *fixture) writeChart(dir string, chart testchart.Chart) {
	f.Helper()
	for name, text := range chart {
		f.write(dir+"/"+name, text)
	}
}

// lists checks the entries of `berth list`, each given as "APPLICATION IMAGE STATUS" without the host and the digest.
func (f *fixture) lists(want ...string) {
	f.Helper()
	var entries []struct{ Application, Image, Status string }
	if err := json.Unmarshal([]byte(f.output("berth list -R -o json").Stdout), &entries); err != nil {
		f.Fatal(err)
	}
	var got []string
	for _, e := range entries {
		image, _, _ := strings.Cut(strings.TrimPrefix(e.Image, "example.test/"), "@")
		got = append(got, strings.Join(strings.Fields(strings.TrimPrefix(e.Application, "argocd/")+" "+image+" "+e.Status), " "))
	}
	f.same(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))
}

func TestApplicationChartsFromEverySource(t *testing.T) {
	f := newArgoFixture(t, webChart("1.0.0"), webChart("1.1.0").Replace("chart}", "newer}"))
	if _, err := webChart("2.0.0").Replace("chart}", "oci}").Push(f.registry.Host() + "/charts/web:2.0.0"); err != nil {
		t.Fatal(err)
	}
	git := testchart.ServeGit(t, "")
	git.Commit("charts/web", webChart("1.0.0").Replace("chart}", "git}"))
	f.writeChart("local", webChart("1.0.0").Replace("chart}", "local}"))
	f.write("umbrella/Chart.yaml", `{apiVersion: v2, name: umbrella, version: 1.0.0, dependencies: [{name: web, version: 1.0.0, repository: "CHARTS"}]}`,
		"umbrella/values.yaml", "web: {tags: {main: umbrella}}",
		"argocd/all.yaml", application("local", "source: {"+fleetURL+", path: local}")+
			application("umbrella", "source: {"+fleetURL+", path: umbrella}")+
			application("http", `source: {repoURL: "CHARTS", chart: web, targetRevision: 1.0.0}`)+
			application("range", `source: {repoURL: "CHARTS", chart: web, targetRevision: 1.*}`)+
			application("oci", `source: {repoURL: "REGISTRY/charts", chart: web, targetRevision: 2.0.0}`)+
			application("artifact", `source: {repoURL: "oci://REGISTRY/charts/web", path: ., targetRevision: 2.0.0}`)+
			application("git", `source: {repoURL: "`+git.URL+`", path: charts/web, targetRevision: main}`))

	out := f.run("berth compile")
	f.has(out, "FloatingChart")
	f.lacks(out, "post-renderer", "ChartFolder")
	f.lists("local main:local unpinned", "umbrella main:umbrella unpinned", "http main:chart unpinned", "range main:newer unpinned",
		"oci main:oci unpinned", "artifact main:oci unpinned", "git main:git unpinned")
	f.has(f.read("berth.lock.yaml"), "version: 1.1.0", "example.test/main:umbrella", f.registry.Push("main:git", 1))

	// The lock and the cache are all that the gate needs.
	f.charts.Close()
	f.same(7, strings.Count(f.fail("berth check -R --offline"), "[PinWithheld]"))
}

func TestApplicationValuesOverrideInOrder(t *testing.T) {
	f := newArgoFixture(t, webChart("1.0.0"))
	f.writeChart("web", webChart("1.0.0"))
	f.write("web/first.yaml", "tags: {a: first, b: first, c: first, d: first, e: first}",
		"envs/second.yaml", "\uFEFFtags:\r\n  b: second\r\n  c: second\r\n",
		"web/.argocd-source-local.yaml", "helm: {parameters: [{name: tags.d, value: updater}, {name: tags.e, value: $ARGOCD_APP_NAME, forceString: true}]}",
		"argocd/all.yaml", application("local", "source: {"+fleetURL+`, path: web, helm: {valueFiles: [first.yaml, /envs/second.yaml, none.yaml], ignoreMissingValueFiles: true,
 values: "tags: {main: unused}", valuesObject: {tags: {c: object, d: object}}, parameters: [{name: tags.d, value: parameter}]}}`)+
			application("remote", `sources: [{repoURL: "CHARTS", chart: web, targetRevision: 1.0.0, helm: {valueFiles: [$fleet/envs/second.yaml], values: "tags: {c: text}",
 parameters: [{name: tags.main, value: parameter}]}}, {`+fleetURL+", ref: fleet}]"))
	f.run("berth compile")
	f.lists("local main:chart unpinned", "local a:first unpinned", "local b:second unpinned", "local c:object unpinned", "local d:updater unpinned", "local e:local unpinned",
		"remote main:parameter unpinned", "remote b:second unpinned", "remote c:text unpinned")

	f.replace("argocd/all.yaml", "ignoreMissingValueFiles: true,", "")
	f.has(f.fail("berth compile"), `the values file "web/none.yaml" is not in its repository`)
}

func TestChartThatItsValuesPinPassesTheGate(t *testing.T) {
	f := newArgoFixture(t, webChart("1.0.0"))
	f.write("berth.yaml", argoPolicy+"  pullPolicy: IfNotPresent\n",
		"argocd/web.yaml", application("web", `source: {repoURL: "CHARTS", chart: web, targetRevision: 1.0.0, helm: {valuesObject: {tags: {main: "1"}}}}`))
	before := f.read("argocd/web.yaml")
	f.run("berth compile")
	f.same(before, f.read("argocd/web.yaml"))
	f.has(f.fail("berth check -R"), "PinWithheld", "Application/argocd/web")

	f.replace("argocd/web.yaml", `main: "1"`, `main: "`+strings.TrimPrefix(f.pin("main:1"), "example.test/main:")+`"`)
	f.lacks(f.run("berth compile"), "warning")
	f.has(f.run("berth check -R"), "1 image pinned, 0 unpinned")

	// A toleration does not get there.
	f.write("berth.yaml", argoPolicy+"  tolerations: [{key: dedicated, operator: Exists}]\n")
	f.has(f.fail("berth check -R"), "SettingWithheld")
}

func TestApplicationChartIsVerified(t *testing.T) {
	f := newArgoFixture(t, webChart("1.0.0"))
	key := testsigner.NewKey("shop")
	publicKey, _ := json.Marshal(key.PublicKey())
	pinned := f.pin("main:1")
	f.write("berth.yaml", argoPolicy+"  verify: [{match: '*', publicKey: "+string(publicKey)+"}]\n", "argocd/web.yaml",
		application("web", `source: {repoURL: "CHARTS", chart: web, targetRevision: 1.0.0, helm: {valuesObject: {tags: {main: "`+strings.TrimPrefix(pinned, "example.test/main:")+`"}}}}`))
	f.has(f.fail("berth compile"), "Unverified")
	if err := key.Sign(f.registry.Host()+"/main@"+f.registry.Push("main:1", 1), testsigner.Bundle); err != nil {
		t.Fatal(err)
	}
	f.run("berth compile")
	f.run("berth check -R")
}

func TestUpdateMovesAnApplicationsChart(t *testing.T) {
	f := newArgoFixture(t, webChart("1.0.0"))
	f.write("argocd/web.yaml", application("web", `source: {repoURL: "CHARTS", chart: web, targetRevision: 1.*}`))
	f.run("berth compile")
	f.charts.Add(webChart("1.1.0").Replace("chart}", "newer}"))
	f.unchangedBy("berth compile")
	f.has(f.run("berth update -R"), "1.1.0", "main:newer")
	f.lists("web main:newer unpinned")
}

func TestApplicationsThatAChartRendersAreFollowed(t *testing.T) {
	f := newArgoFixture(t, webChart("1.0.0"))
	f.writeChart("root", testchart.New("root", "1.0.0", "values.yaml", "tag: '1'", "templates/all.yaml",
		application("plain", "source: {"+fleetURL+`, path: plain, kustomize: {images: ["example.test/plain:{{ .Values.tag }}"]}}`)+`---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: envs}
spec:
  generators: [{list: {elements: [{env: dev}, {env: prod}]}}]
  template:
    metadata: {name: '{{ "{{env}}" }}'}
    spec: {source: {repoURL: "CHARTS", chart: web, targetRevision: 1.0.0, helm: {parameters: [{name: tags.main, value: '{{ "{{env}}" }}'}]}}}
`))
	f.write("plain/kustomization.yaml", "resources: [pod.yaml]\n",
		"plain/pod.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: plain}, spec: {containers: [{name: main, image: 'example.test/plain:0'}]}}\n",
		"argocd/root.yaml", application("root", "source: {"+fleetURL+", path: root, helm: {parameters: [{name: tag, value: '2'}]}}"))
	f.run("berth compile")
	f.lists("plain:2 pinned", "dev main:dev unpinned", "prod main:prod unpinned")

	// While the chart that leads there is broken, the folder keeps its pin.
	generated := f.read("plain/berth.gen.yaml")
	f.write("root/templates/broken.yaml", "{{ fail `broken` }}")
	f.fail("berth compile")
	f.same(generated, f.read("plain/berth.gen.yaml"))
}

// Follows the remedy of ApplicationChart.
func TestApplicationChartNeedsRendering(t *testing.T) {
	f := newArgoFixture(t)
	f.writeChart("web", webChart("1.0.0").Replace("main: chart", `main: "`+strings.TrimPrefix(f.pin("main:1"), "example.test/main:")+`"`))
	f.write("argocd/web.yaml", application("web", "source: {"+fleetURL+", path: web}"))
	f.replace("berth.yaml", "render: true", "render: false")
	out := f.fail("berth check -R")
	f.has(out, "set charts.render: true", "ApplicationChart")
	f.lacks(out, "post-renderer")

	f.replace("berth.yaml", "render: false", "render: true")
	f.lacks(f.run("berth compile")+f.run("berth check -R"), "warning")
}

func TestHooksOfAnApplicationRunOnEverySync(t *testing.T) {
	job := func(name, hook string) string {
		return "---\napiVersion: batch/v1\nkind: Job\nmetadata: {name: " + name + ", annotations: {helm.sh/hook: " + hook + "}}\n" +
			"spec: {template: {spec: {containers: [{name: main, image: 'example.test/" + name + ":1'}]}}}\n"
	}
	f := newArgoFixture(t, testchart.New("hooks", "1.0.0", "templates/all.yaml", job("install", "pre-install")+job("test", "test")))
	f.write("argocd/web.yaml", application("web", `source: {repoURL: "CHARTS", chart: hooks, targetRevision: 1.0.0}`))
	f.lacks(f.run("berth compile"), "InstallOnlyHook")
	f.lists("web install:1 unpinned")
}

// Accepting that a Job changes would not pin it, since berth stores no edit in the chart.
func TestJobOfAnApplicationNeedsAdmission(t *testing.T) {
	f := newArgoFixture(t, testchart.New("job", "1.0.0", "templates/job.yaml",
		"{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {template: {spec: {containers: [{name: main, image: 'example.test/migrate:1'}]}}}}"))
	f.write("argocd/web.yaml", application("web", `source: {repoURL: "CHARTS", chart: job, targetRevision: 1.0.0}`))
	out := f.run("berth compile")
	f.has(out, "set admission.path", "[PinWithheld]")
	f.lacks(out, "Immutable")
}

func TestHelmChartsAreLockedAndCached(t *testing.T) {
	asking := webChart("1.0.0").Replace("{{ $tag }}", `{{ $.Capabilities.KubeVersion.Minor }}-{{ $.Capabilities.APIVersions.Has `+"`example.com/v1`"+` }}`)
	f := newArgoFixture(t, asking)
	f.writeChart("app/charts/local", webChart("1.0.0").Replace("name: web", "name: local", "chart}", "local}"))
	f.replace("berth.yaml", "render: true", `render: true, kubeVersion: "1.33.0", apiVersions: [example.com/v1]`)
	f.write("app/kustomization.yaml", `helmCharts: [{name: web, repo: "CHARTS", version: 1.0.0, releaseName: a}, {name: local, releaseName: b}]`+"\n",
		"argocd/app.yaml", application("app", "source: {"+fleetURL+", path: app}"))
	f.lacks(f.run("berth compile"), "warning")
	f.lists("main:33-true pinned", "main:local pinned")
	f.has(f.read("berth.lock.yaml"), "version: 1.0.0")
	f.lacks(f.run("find app"), "web-1.0.0")
	f.has(f.run("kustomize build --enable-helm --helm-kube-version 1.33.0 --helm-api-versions example.com/v1 app"), f.pin("main:33-true"), f.pin("main:local"))
	f.run("rm -r app/charts/web-1.0.0")

	f.charts.Requests()
	f.has(f.run("berth check -R"), "2 images pinned, 0 unpinned, 0 unlocked\n")
	f.same([]string(nil), f.charts.Requests())

	// An archive that was published again is not taken for the locked one.
	f.charts.Add(asking.With("README.md", "again"))
	f.run("rm -r " + f.home + "/berth")
	f.has(f.fail("berth check -R"), "berth update")
}

func TestApplicationIsReadAsKubernetesReadsIt(t *testing.T) {
	f := newArgoFixture(t, webChart("1.0.0"))
	f.write("argocd/web.yaml", application("web", `source: {repoURL: "CHARTS", chart: web, targetRevision: 1.0.0, helm: {valuesObject: {tags: {main: no, quoted: "no"}}}}`))
	f.run("berth compile")
	f.lists("web main:false unpinned", "web quoted:no unpinned")
}
