//go:build e2e

package admission

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testchart"
	"berth.fn/berth/tests/testcluster"
)

// workload returns one whose Pods have its name as their label app. metadata are further fields of its own.
func workload(kind, name, metadata, podSpec string) string {
	template := fmt.Sprintf("template: {metadata: {labels: {app: %s}}, spec: {%s}}", name, podSpec)
	apiVersion, spec := "apps/v1", fmt.Sprintf("selector: {matchLabels: {app: %s}}, %s", name, template)
	if strings.HasSuffix(kind, "Job") {
		apiVersion, spec = "batch/v1", strings.Replace(template, "spec: {", "spec: {restartPolicy: Never, ", 1)
	}
	if kind == "CronJob" {
		spec = "schedule: '0 * * * *', jobTemplate: {spec: {" + spec + "}}"
	}
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s, %s}, spec: {%s} }\n", apiVersion, kind, name, metadata, spec)
}

func running(images ...string) string {
	var containers []string
	for i, image := range images {
		containers = append(containers, fmt.Sprintf("{name: c%d, image: '%s'}", i, image))
	}
	return "containers: [" + strings.Join(containers, ", ") + "]"
}

var authorsDigest = "@sha256:" + strings.Repeat("ab", 32)

var shop = []string{
	workload("Deployment", "web", "", running("example.test/web:1")+`, initContainers: [{name: init, image: example.test/init}],
 volumes: [{name: empty, emptyDir: {}}, {name: model, image: {reference: "example.test/model:latest"}}]`),
	workload("Deployment", "spellings", "", running("nginx", "nginx:1", "library/nginx:1", "docker.io/nginx:1", "docker.io/library/nginx:1", "index.docker.io/library/nginx:1", "bitnami/redis:7")),
	workload("Deployment", "mirrored", "", running("quay.io/team/app:1", "quay.io/team/app:2"+authorsDigest, "quay.io/team/dev:1")),
	workload("Deployment", "rules", "", running("example.test/old:1", "example.test/bare:latest", "example.test/web:1"+authorsDigest)),
	workload("StatefulSet", "db", "", running("example.test/db:1")+`, nodeSelector: {disk: ssd}, imagePullSecrets: [{name: own}],
 tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 600}, {key: dedicated, value: shop, effect: NoSchedule}]`),
	workload("Job", "migrate", "annotations: {helm.sh/hook: pre-install}", running("example.test/web:1")),
	workload("CronJob", "report", "", running("example.test/report:1")),
	workload("Deployment", "marked", `annotations: {berth.fn/enabled: "false"}`, running("example.test/web:1", "quay.io/team/app:1")),
	workload("Deployment", "half", "", running("example.test/web:1", "example.test/web:1")),
	workload("Deployment", "preloaded", `labels: {node: has-it}`, "containers: [{name: c0, image: 'example.test/web:1', imagePullPolicy: Never}]"),
}

const shopPolicy = `  images:
  - {match: example.test/old, newName: example.test/new, newTag: "2"}
  - {match: example.test/bare, form: digestOnly}
  - {match: quay.io/team/dev, pin: false}
  - {match: "*"}
  tolerations: [{key: dedicated, value: shop, effect: NoSchedule}]
  ignore: [{reason: Conflict, cause: PreloadedImage}]
  components:
  - name: web
    select: {name: web}
    pullPolicy: IfNotPresent
  - name: state
    select: {name: db|report}
    pullPolicy: Always
    nodeSelector: {example.com/pool: state}
    imagePullSecrets: [{name: login}]
    tolerations: [{key: draining, operator: Exists, effect: NoExecute, tolerationSeconds: 20}]
  - name: half
    select: {name: half, container: c1}
    images: [{match: "*", pin: false}]
`

// podSpecs returns those of some workloads, by their names.
func (f *fixture) podSpecs(manifests string) map[string]corev1.PodSpec {
	specs := map[string]corev1.PodSpec{}
	for _, object := range testchart.Objects(f.T, manifests) {
		var w struct {
			Metadata struct{ Name string }
			Spec     struct {
				Template    *corev1.PodTemplateSpec
				JobTemplate struct {
					Spec struct{ Template *corev1.PodTemplateSpec }
				}
			}
		}
		text, _ := json.Marshal(object)
		f.must(json.Unmarshal(text, &w))
		if w.Spec.Template == nil {
			w.Spec.Template = w.Spec.JobTemplate.Spec.Template
		}
		specs[w.Metadata.Name] = w.Spec.Template.Spec
	}
	return specs
}

func (f *fixture) audit(format string) harness.Output {
	f.Helper()
	command := f.Command
	command.Stdin = f.kubectl("", "get", "pods", "-A", "-o", format)
	return command.Try(f.T, "berth", "audit")
}

func TestPodsOfAChartEqualItsRendering(t *testing.T) {
	f := newFixture(t, harness.Tree{
		"berth.yaml":               policy("") + shopPolicy,
		"argocd/all.yaml":          application("platform", "default", "platform") + application("shop", "shop", "chart"),
		"chart/Chart.yaml":         "{apiVersion: v2, name: shop, version: 1.0.0}",
		"chart/templates/all.yaml": strings.Join(shop, ""),
	})
	harness.Need(t, "kube-controller-manager", "kube-scheduler")
	f.must(f.StartControllerManager())
	f.must(f.StartScheduler())
	f.must(f.Post("/api/v1/nodes", `{metadata: {name: tainted}, spec: {taints: [{key: dedicated, value: shop, effect: NoSchedule}]}, status: {allocatable: {cpu: "8", memory: 16Gi, pods: "99"}}}`))
	f.berth("compile")
	f.berth("check", "-R")

	// While the server has no policy, it shows what becomes of the manifests that berth has edited.
	chart := f.Command.Run(t, "helm", "template", "chart").Stdout
	render := f.Command
	render.Stdin = chart
	want := map[string]testcluster.PodView{}
	for name, spec := range f.podSpecs(render.Run(t, "berth", "render", "-c", "berth.yaml").Stdout) {
		pod := testcluster.PodWith()
		pod.Spec = spec
		want[name] = testcluster.ViewOf(f.admit("shop", pod).Spec)
	}

	f.applyPolicy(1)
	f.kubectl(chart, "apply", "-n", "shop", "-f", "-")
	missed := fmt.Appendf(nil, `{"status": {"lastScheduleTime": %q}}`, time.Now().Add(-2*time.Hour).Format(time.RFC3339))
	f.must(f.Call(http.MethodPatch, "/apis/batch/v1/namespaces/shop/cronjobs/report/status", missed, nil))
	for name, pod := range f.pods(len(shop)) {
		f.same(name, want[name], testcluster.ViewOf(pod.Spec))
	}
	f.same("the image of web", f.pin("web:1", 1), f.pods(1)["web"].Spec.Containers[0].Image)

	f.must(testcluster.Await("the scheduler", func() bool {
		pods := f.pods(1)
		return pods["web"].Spec.NodeName == "tainted" && len(pods["marked"].Status.Conditions) > 0
	}))
	f.same("the node of a Pod without the toleration", "", f.pods(1)["marked"].Spec.NodeName)

	// No workload has changed, so there is nothing to apply, not even to the Job.
	f.kubectl(chart, "diff", "-n", "shop", "-f", "-")
	f.kubectl(chart, "apply", "-n", "shop", "-f", "-")
	f.same("the Deployments with a digest of berth's", false, strings.Contains(f.kubectl("", "get", "deployments", "-n", "shop", "-o", "yaml"), f.pin("web:1", 1)))
	f.same("the number of ReplicaSets", 7, strings.Count(f.kubectl("", "get", "replicasets", "-n", "shop", "-o", "name"), "\n"))

	before := f.audit("json")
	if before.Status != 0 || !strings.Contains(before.Stderr, "10 workloads (6 current, 4 excused)") || !strings.Contains(before.Stdout, "CronJob/report") {
		t.Errorf("the first audit gives:\n%s%s", before.Stdout, before.Stderr)
	}
	f.same("the audit of YAML", before, f.audit("yaml"))

	// A digest that moves reaches a Pod only as that is replaced.
	f.pin("db:1", 2)
	f.pin("probe:1", 2)
	if out := f.berth("update", "-R").Stdout; !strings.Contains(out, "`StatefulSet/shop/db`") || strings.Contains(out, "Deployment/") {
		t.Errorf("update should ask to restart db alone:\n%s", out)
	}
	f.applyPolicy(2)
	after := f.audit("yaml")
	if after.Status != 1 || !strings.Contains(strings.Join(strings.Fields(after.Stdout), " "), "shop StatefulSet/db behind 1 c0 example.test/db:1@") {
		t.Errorf("the audit after the update gives:\n%s%s", after.Stdout, after.Stderr)
	}
	f.kubectl("", "delete", "pod", "-n", "shop", "db-0", "--force")
	f.same("the image of a new Pod", f.pin("db:1", 2), f.pods(len(shop))["db"].Spec.Containers[0].Image)
	f.same("the last audit", before, f.audit("json"))
}
