package charts

import (
	"regexp"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/yaml"

	"berth.fn/berth/tests/testchart"
)

const admissionFile = "platform/berth.admission.yaml"

// newAdmissionFixture has a chart at version 1.0.0, and an Application that deploys the admission policy.
func newAdmissionFixture(t *testing.T, charts ...testchart.Chart) *fixture {
	f := newArgoFixture(t, append(charts, webChart("1.0.0"))...)
	f.write("berth.yaml", argoPolicy+"  admission: {path: "+admissionFile+"}\n",
		"platform/namespace.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n",
		"argocd/platform.yaml", application("platform", "source: {"+fleetURL+", path: platform}"),
		"argocd/web.yaml", application("web", `source: {repoURL: "CHARTS", chart: web, targetRevision: 1.0.0}`))
	return f
}

func (f *fixture) addToPolicy(lines string) { f.write("berth.yaml", f.read("berth.yaml")+lines) }

// entry returns the line of the table for an image of the host example.test.
func (f *fixture) entry(repoTag string) string {
	_, tag, _ := strings.Cut(repoTag, ":")
	return `"example.test/` + repoTag + `": "*:` + tag + "@" + f.registry.Push(repoTag, 1) + `",`
}

func TestAdmissionPinsAnApplicationsChart(t *testing.T) {
	f := newAdmissionFixture(t, webChart("1.1.0").Replace("chart}", "newer}"))
	f.addToPolicy("  tolerations: [{key: dedicated, operator: Exists}]\n")
	f.has(f.fail("berth check -R"), "does not exist: run `berth compile`")
	f.lacks(f.run("berth compile"), "warning")
	f.has(f.read(admissionFile), f.entry("main:chart"), `"shop/Deployment/web": {"tolerations": [{"key": "dedicated", "operator": "Exists"}]},`)
	f.has(f.run("berth check -R"), "1 image pinned, 0 unpinned")
	f.has(f.run("berth list -R -o json"), `"pinnedBy": "admission"`, f.pin("main:chart"), "dedicated")
	f.unchangedBy("berth compile")

	// A new tag is unpinned until the file has it. The lock alone is not enough.
	f.replace("argocd/web.yaml", "1.0.0", "1.1.0")
	f.run("berth lock -R")
	f.lists("web main:newer unpinned")
	f.has(f.run("berth list -R -o images"), f.pin("main:newer"))
	f.has(f.fail("berth check -R"), "error OutOfDate: "+admissionFile)
	before := f.read(admissionFile)
	f.run("berth compile")
	f.same(before, strings.Replace(f.read(admissionFile), "        "+f.entry("main:newer")+"\n", "", 1))

	// A formatter may change the bytes.
	f.replace(admissionFile, "\n", "\r\n")
	f.unchangedBy("berth compile")
	f.run("berth check -R")
}

func TestAdmissionPinsThePlatformOfTheRule(t *testing.T) {
	f := newAdmissionFixture(t)
	f.addToPolicy("  strict: true\n")
	index, manifests := f.registry.PushIndex("main:chart", 1, "linux/amd64", "linux/arm64")
	f.run("berth compile")
	f.has(f.read(admissionFile), index)

	// The lock still has the index.
	f.replace("berth.yaml", `{match: "*"}`, `{match: "*", platform: linux/arm64}`)
	f.run("berth compile")
	f.has(f.read(admissionFile), manifests["linux/arm64"])
	f.lacks(f.read(admissionFile), index)
	f.run("berth check -R")
}

func TestAdmissionIsOfKubernetesTypes(t *testing.T) {
	f := newAdmissionFixture(t)
	f.replace("berth.yaml", admissionFile, admissionFile+", enforce: Deny")
	f.run("berth compile")
	types := []any{
		&admissionv1.MutatingAdmissionPolicy{}, &admissionv1.MutatingAdmissionPolicyBinding{},
		&admissionv1.ValidatingAdmissionPolicy{}, &admissionv1.ValidatingAdmissionPolicyBinding{}, &admissionv1.ValidatingAdmissionPolicyBinding{},
	}
	documents := strings.Split(f.read(admissionFile), "\n---\n")
	f.same(len(types), len(documents))
	for i, document := range documents {
		f.has(document, "apiVersion: admissionregistration.k8s.io/v1\n", "ServerSideApply=true")
		if err := yaml.UnmarshalStrict([]byte(document), types[i]); err != nil {
			t.Error(err)
		}
	}

	f.replace("berth.yaml", "Deny", "None")
	f.run("berth compile")
	f.lacks(f.read(admissionFile), "Validating")
}

// Follows the remedy of AdmissionNotApplied.
func TestAdmissionCountsOnlyInItsOwnCluster(t *testing.T) {
	f := newAdmissionFixture(t)
	f.run("berth compile")
	f.replace("argocd/web.yaml", "namespace: shop", `namespace: shop, server: "https://edge.test"`)
	f.has(f.fail("berth check -R"), "its cluster does not deploy the admission policy", "PinWithheld")
	f.lists("web main:chart unpinned")
	f.replace("argocd/platform.yaml", "namespace: shop", `namespace: shop, server: "https://edge.test/"`)
	f.run("berth check -R")

	// The folder is deployed, but the file is not.
	f.replace("argocd/platform.yaml", "path: platform", `path: platform, directory: {exclude: "berth.*"}`)
	f.has(f.fail("berth check -R"), "AdmissionNotApplied")
	f.replace("argocd/platform.yaml", `, directory: {exclude: "berth.*"}`, "")
	f.lacks(f.run("berth check -R"), "warning")

	// No Application needs the policy, and none deploys it.
	f.replace("argocd/web.yaml", `{repoURL: "`+f.charts.URL+`", chart: web, targetRevision: 1.0.0}`, "{"+fleetURL+", path: argocd}")
	f.run("rm argocd/platform.yaml")
	f.has(f.fail("berth check -R"), "AdmissionNotApplied")
}

func TestAdmissionBesideAKustomization(t *testing.T) {
	f := newAdmissionFixture(t)
	const kustomization = "# The platform.\nresources:\n  - namespace.yaml\n  - pod.yaml\nnamespace: shop\n"
	f.write("platform/kustomization.yaml", kustomization,
		"platform/pod.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: 'example.test/a:1'}]}}\n")
	f.lacks(f.run("berth compile"), "warning")
	f.has(f.run("kustomize build platform"), "kind: MutatingAdmissionPolicy\n", "image: "+f.pin("a:1"))
	f.run("berth check -R")
	f.unchangedBy("berth compile")

	f.run("rm " + admissionFile)
	f.has(f.fail("berth check -R"), "run `berth compile`")
	f.lacks(f.run("berth compile"), "warning")
	f.run("berth check -R")

	// The binding would name a policy that does not exist.
	f.replace("platform/kustomization.yaml", "namespace: shop", "namePrefix: p-")
	f.has(f.fail("berth check -R"), "is deployed under another name")
	f.replace("platform/kustomization.yaml", "namePrefix: p-", "namespace: shop")

	f.has(f.run("berth revert -R -w"), "2 generated files removed")
	f.same(kustomization, f.read("platform/kustomization.yaml"))
	f.lacks(f.run("ls platform"), "berth")

	const generates = "configMapGenerator: [{name: a}]\n"
	f.write("platform/kustomization.yaml", generates)
	f.run("berth compile")
	f.run("berth revert -R -w")
	f.same(generates, f.read("platform/kustomization.yaml"))
}

func TestAdmissionInsideAChart(t *testing.T) {
	f := newAdmissionFixture(t)
	f.replace("berth.yaml", admissionFile, "platform/templates/berth.yml")
	f.write("platform/Chart.yaml", "{apiVersion: v2, name: platform, version: 1.0.0}")
	f.run("berth compile")
	f.lacks(f.run("berth check -R"), "warning")
	f.run("berth revert -R -w")
	f.lacks(f.run("find platform"), "berth")
}

// Follows the remedy of OperatorsPod.
func TestWhatAdmissionCannotPromise(t *testing.T) {
	f := newAdmissionFixture(t, webChart("2.0.0").Replace("kind: Deployment", "kind: DaemonSet").With("templates/db.yaml",
		"{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: db}, spec: {image: 'example.test/prometheus:1'}}"))
	f.replace("argocd/web.yaml", "1.0.0", "2.0.0")
	f.run("berth compile")
	f.has(f.read(admissionFile), f.entry("prometheus:1"))
	f.has(f.fail("berth check -R"), "only in a Pod that no operator owns directly")
	f.addToPolicy("  ignore: [{reason: Unsupported, cause: OperatorsPod}]\n")
	f.lists("web main:chart pinned", "web prometheus:1 excused")
	f.run("berth check -R")

	f.addToPolicy("  tolerations: [{key: dedicated, operator: Exists}]\n")
	f.run("berth compile")
	f.lacks(f.read(admissionFile), "dedicated")
	f.has(f.fail("berth check -R"), "a DaemonSet has chosen its nodes", "cannot tell which Pods belong to this kind")

	f.charts.Add(webChart("3.0.0").Replace("metadata: {labels: {", `metadata: {labels: {berth.fn/enabled: "false", `))
	f.replace("argocd/web.yaml", "2.0.0", "3.0.0")
	f.run("berth compile")
	f.has(f.fail("berth check -R"), "passes over its Pods")
}

func TestAdmissionLocksGuessesAndListedImages(t *testing.T) {
	f := newAdmissionFixture(t)
	f.write("platform/widgets.yaml", `{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {image: {repository: example.test/split, tag: "1"}}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: b}, spec: {image: {repository: example.test/gone, tag: "1"}}}
`)
	f.registry.Push("gone:1", 1)
	f.registry.Delete("gone:1")
	f.replace("berth.yaml", admissionFile, admissionFile+", images: [example.test/proxy:1]")
	f.has(f.run("berth compile"), `the admission policy pins "example.test/split:1" if that exists`)
	f.run("berth lock -R --prune")
	f.has(f.read(admissionFile), f.entry("split:1"), f.entry("proxy:1"))
	f.lacks(f.read(admissionFile)+f.read("berth.lock.yaml"), "gone")
	f.addToPolicy("  ignore: [{reason: ImplicitImage, cause: SplitImage}]\n")
	f.has(f.run("berth check -R --offline"), "2 images pinned")

	split, proxy := f.registry.Push("split:1", 2), f.registry.Push("proxy:1", 2)
	f.has(f.run("berth update -R"), "restart these", "`Widget/a`", "Any that runs it")
	f.has(f.read(admissionFile), split, proxy)

	f.replace("berth.yaml", "proxy:1", "gone:1")
	f.has(f.fail("berth compile"), "berth.yaml:9: WorkloadPolicy/platform: spec.admission.images[0]: \"example.test/gone:1\" cannot be looked up")
	f.replace("berth.yaml", `{match: "*"}`, `{match: "*", update: everyRun}`)
	f.has(f.fail("berth compile"), "has update: everyRun, which a table cannot do")
}

func TestAdmissionTakesWhatAJobOrAReleaseCannot(t *testing.T) {
	f := newFixture(t, testchart.Shop())
	f.addToPolicy("  admission: {path: apps/berth.admission.yaml}\n")
	f.write("apps/kustomization.yaml", "resources: [source.yaml, release.yaml, job.yaml]\n", "apps/source.yaml", source,
		"apps/release.yaml", release("shop", "1.0.0")+"  postRenderStrategy: nohooks\n",
		"apps/job.yaml", "{apiVersion: batch/v1, kind: Job, metadata: {name: once, namespace: apps}, spec: {template: {spec: {containers: [{name: a, image: 'example.test/once:1'}]}}}}\n")
	f.lacks(f.run("berth compile"), "warning")
	f.run("berth check -R")
	list := f.run("berth list -R")
	for _, image := range []string{"migrate:1.0", "once:1"} {
		f.has(f.read("apps/berth.admission.yaml"), f.entry(image))
		f.lacks(f.read("apps/berth.gen.yaml"), f.registry.Push(image, 1))
		f.same(true, regexp.MustCompile(image+`@\S+\s+pinned \(admission\).*dedicated`).MatchString(list))
	}
	f.has(f.read("apps/berth.admission.yaml"), `"apps/Job/once": {"tolerations"`, `"apps/Job/shop-migrate": {"tolerations"`)
	f.has(list, "pinned (postRenderer)")
}

func TestAdmissionLosesNothingToAPartialRun(t *testing.T) {
	f := newAdmissionFixture(t)
	f.addToPolicy("  components: [{name: b, select: {name: b}, tolerations: [{key: dedicated, operator: Exists}]}]\n")
	for _, name := range []string{"a", "b"} {
		f.writeChart("charts/"+name, webChart("1.0.0").Replace("chart}", name+"}"))
		f.write("argocd/"+name+".yaml", application(name, "source: {"+fleetURL+", path: charts/"+name+"}"))
	}
	f.run("berth compile")
	f.run("berth check -R charts/a")
	f.unchangedBy("berth compile charts/a")

	// A node label that it keeps gives way to its new value.
	f.replace("berth.yaml", "select: {name: b},", "select: {name: b}, nodeSelector: {pool: old},")
	f.run("berth compile")
	f.replace("berth.yaml", "pool: old", "pool: new")
	f.run("berth compile charts")
	f.has(f.read(admissionFile), `"nodeSelector": [{"key": "pool", "value": "new"}]`)

	f.write("charts/b/templates/broken.yaml", "{{ fail `broken` }}")
	f.replace("charts/a/values.yaml", "main: a", "main: a2")
	f.fail("berth compile")
	f.has(f.read(admissionFile), f.entry("main:a2"), f.entry("main:b"), `"shop/Deployment/b"`)
}

func TestAdmissionForNamesakesThatDisagree(t *testing.T) {
	f := newAdmissionFixture(t)
	labelled := strings.Replace(application("other", `source: {repoURL: "CHARTS", chart: web, targetRevision: 1.0.0, helm: {releaseName: web}}`), "name: other,", "name: other, labels: {env: prod},", 1)
	f.write("argocd/other.yaml", labelled)
	f.addToPolicy("  components: [{name: prod, select: {labelSelector: env=prod}, tolerations: [{key: dedicated, operator: Exists}]}]\n")
	f.run("berth compile")
	f.lacks(f.read(admissionFile), "dedicated")
	f.has(f.fail("berth check -R"), "another unit deploys a namesake")
}

func TestAdmissionLeavesAnExcludedChartAlone(t *testing.T) {
	f := newAdmissionFixture(t)
	f.replace("argocd/web.yaml", "name: web,", `name: web, labels: {berth.fn/enabled: "false"},`)
	f.run("berth compile")
	f.has(f.read(admissionFile), `{"container": "", "image": "", "namespace": "^shop$", "to": ""},`)
}

func TestMergeConflictInTheAdmissionPolicy(t *testing.T) {
	for name, kustomization := range map[string]string{"directory": "platform/README.md", "kustomization": "platform/kustomization.yaml"} {
		t.Run(name, func(t *testing.T) {
			f := newAdmissionFixture(t)
			f.write(kustomization, "resources: [namespace.yaml]\n")
			f.run("berth compile")
			want := f.read(admissionFile)
			line := "        " + f.entry("main:chart") + "\n"
			f.replace(admissionFile, line, "<<<<<<< HEAD\n"+strings.ReplaceAll(line, "main:chart", "main:old")+"=======\n"+line+">>>>>>> main\n")
			f.has(f.fail("berth check -R"), "run `berth compile`")
			f.run("berth compile")
			f.same(want, f.read(admissionFile))
		})
	}
}

func TestRetaggedLockDoesNotReachTheAdmissionPolicy(t *testing.T) {
	f := newAdmissionFixture(t, webChart("1.1.0").Replace("chart}", "newer}"))
	f.run("berth compile")
	f.replace("argocd/web.yaml", "1.0.0", "1.1.0")
	f.replace("berth.lock.yaml", "main:chart", "main:newer")
	f.has(f.run("berth compile"), "RetaggedEntry")
	f.has(f.read(admissionFile), f.entry("main:newer"))
}

// Follows the remedy of OrphanedAdmission.
func TestAdmissionPath(t *testing.T) {
	f := newAdmissionFixture(t)
	f.run("berth compile")
	for path, message := range map[string]string{
		"platform/namespace.yaml": "is not as `berth compile` writes it, and so is not overwritten",
		"../outside.yaml":         "lies outside the repository",
		"platform":                "is not the relative path of a YAML file",
	} {
		f.replace("berth.yaml", "{path: "+admissionFile, "{path: "+path)
		f.has(f.fail("berth compile"), "spec.admission", message)
		f.replace("berth.yaml", "{path: "+path, "{path: "+admissionFile)
	}

	f.replace("berth.yaml", admissionFile, "platform/moved.yaml")
	f.run("berth compile")
	f.has(f.fail("berth check -R"), admissionFile, "OrphanedAdmission")
	f.run("rm " + admissionFile)
	f.lacks(f.run("berth check -R"), "warning")
}
