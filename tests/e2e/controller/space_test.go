//go:build e2e

package controller

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testcluster"
	"berth.fn/berth/tests/testregistry"
)

const (
	recordKey     = "berth.fn/applied"
	refreshKey    = "berth.fn/refresh"
	rolloutKey    = "berth.fn/rollout"
	rolledBackKey = "berth.fn/rolled-back"
)

// space is a namespace with a registry.
type space struct {
	t         *testing.T
	namespace string
	registry  *testregistry.Registry
}

// newSpace also makes the test a parallel one.
func newSpace(t *testing.T, options testregistry.Options) *space {
	t.Helper()
	needCluster(t)
	t.Parallel()
	return (&space{registry: namedRegistry(t, options)}).another(t)
}

// newSerialSpace is for a test that no other may run beside.
func newSerialSpace(t *testing.T) *space {
	t.Helper()
	needCluster(t)
	return (&space{registry: namedRegistry(t, testregistry.Options{})}).another(t)
}

// another returns a new namespace with the same registry.
func (s *space) another(t *testing.T) *space {
	t.Helper()
	other := &space{t: t, namespace: "test-" + strings.ToLower(rand.Text()[:8]), registry: s.registry}
	must(t, cluster.Post("/api/v1/namespaces", "metadata: {name: "+other.namespace+"}"))
	t.Cleanup(func() {
		// Every schedule follows the rollouts of all namespaces, and counts those that fail.
		for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet", "CronJob"} {
			must(t, cluster.Call(http.MethodDelete, other.path(kind), nil, nil))
		}
	})
	return other
}

// image returns the full name of an image in the registry.
func (s *space) image(name string) string { return s.registry.Host() + "/" + name }

// push publishes a build under a tag, and returns the pinned image.
func (s *space) push(name string, build int) string {
	return s.image(name) + "@" + s.registry.Push(name, build)
}

func (s *space) command(stdin string) harness.Command {
	return harness.Command{Stdin: stdin, Env: []string{
		"KUBECONFIG=" + cluster.Kubeconfig, "KUBECACHEDIR=" + filepath.Join(dir, "cache"), "KUBERC=off",
		"HELM_CACHE_HOME=" + dir, "HELM_CONFIG_HOME=" + dir, "HELM_DATA_HOME=" + dir,
	}}
}

// try runs kubectl, whatever its exit status.
func (s *space) try(stdin string, args ...string) harness.Output {
	s.t.Helper()
	return s.command(stdin).Try(s.t, "kubectl", append([]string{"--namespace", s.namespace}, args...)...)
}

func (s *space) kubectl(stdin string, args ...string) harness.Output {
	s.t.Helper()
	return s.command(stdin).Run(s.t, "kubectl", append([]string{"--namespace", s.namespace}, args...)...)
}

func (s *space) apply(m manifest) harness.Output {
	s.t.Helper()
	return s.kubectl(m.String(), "apply", "-f-")
}

// wantDenied applies a manifest that has to be refused with these words.
func (s *space) wantDenied(m manifest, words ...string) {
	s.t.Helper()
	out := s.try(m.String(), "apply", "-f-")
	wantText(s.t, out.Stderr, append(words, "denied the request")...)
}

// helm installs or upgrades a chart that holds one manifest.
func (s *space) helm(m manifest, flags ...string) {
	s.t.Helper()
	harness.Need(s.t, "helm")
	chart := s.t.TempDir()
	write(s.t, chart, "Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
	write(s.t, chart, "templates/app.yaml", m.String())
	s.command("").Run(s.t, "helm", append([]string{"upgrade", "--install", "--namespace", s.namespace, cmp.Or(m.name, "app"), chart}, flags...)...)
}

// deployer is a way to deploy a manifest, the first time and again.
type deployer struct {
	name   string
	deploy func(*space, manifest)
}

var deployers = []deployer{
	{"kubectl client-side", func(s *space, m manifest) { s.apply(m) }},
	{"kubectl server-side", func(s *space, m manifest) { s.kubectl(m.String(), "apply", "--server-side", "-f-") }},
	{"helm client-side", func(s *space, m manifest) { s.helm(m, "--server-side=false") }},
	{"helm server-side", func(s *space, m manifest) { s.helm(m, "--server-side=true") }},
}

// manifest describes a workload. Its zero values are a Deployment named app.
type manifest struct {
	kind, name string
	images     []string
	// metadata, spec, pod and container are further fields of these, in YAML's flow style.
	metadata, spec, pod, container string
}

func app(images ...string) manifest { return manifest{images: images} }

func (m manifest) String() string {
	kind, name := cmp.Or(m.kind, "Deployment"), cmp.Or(m.name, "app")
	var containers []string
	for i, image := range m.images {
		containers = append(containers, fmt.Sprintf("{name: c%d, image: %q, %s}", i, image, m.container))
	}
	pod := fmt.Sprintf("containers: [%s], %s", strings.Join(containers, ", "), m.pod)
	job := "template: {spec: {restartPolicy: Never, " + pod + "}}, "
	spec := map[string]string{"Pod": pod, "Job": job, "CronJob": `schedule: "@yearly", jobTemplate: {spec: {` + job + "}}, "}[kind]
	if spec == "" {
		spec = fmt.Sprintf("selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {%s}}, ", name, pod)
	}
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s, %s}\nspec: {%s%s}\n", apiVersionOf(kind), kind, name, m.metadata, spec, m.spec)
}

func apiVersionOf(kind string) string {
	return cmp.Or(map[string]string{"Job": "batch/v1", "CronJob": "batch/v1", "Pod": "v1", "Event": "v1", "Secret": "v1", "ServiceAccount": "v1"}[kind], "apps/v1")
}

func (s *space) path(kind string) string {
	root := "/apis/"
	if apiVersionOf(kind) == "v1" {
		root = "/api/"
	}
	return root + apiVersionOf(kind) + "/namespaces/" + s.namespace + "/" + strings.ToLower(kind) + "s"
}

// create makes an object without the cost of running kubectl.
func (s *space) create(m manifest) error {
	return cluster.Post(s.path(cmp.Or(m.kind, "Deployment")), m.String())
}

func (s *space) dryRun(m manifest) error {
	return cluster.Post(s.path(cmp.Or(m.kind, "Deployment"))+"?dryRun=All", m.String())
}

func (s *space) patch(kind, name, patch string) error {
	body, err := yaml.YAMLToJSON([]byte(patch))
	must(s.t, err)
	return cluster.Call(http.MethodPatch, s.path(kind)+"/"+name+"?fieldManager=test", body, nil)
}

// workload holds what the tests read of any kind.
type workload struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		corev1.PodSpec
		Template    *corev1.PodTemplateSpec
		JobTemplate *struct {
			Spec struct{ Template corev1.PodTemplateSpec }
		}
	}
	Status struct {
		ObservedGeneration, AvailableReplicas int64
		Phase                                 string
	}
}

func (w workload) pod() corev1.PodSpec {
	switch {
	case w.Spec.Template != nil:
		return w.Spec.Template.Spec
	case w.Spec.JobTemplate != nil:
		return w.Spec.JobTemplate.Spec.Template.Spec
	}
	return w.Spec.PodSpec
}

func (w workload) images() string {
	var images []string
	for _, c := range w.pod().Containers {
		images = append(images, c.Image)
	}
	return strings.Join(images, " ")
}

func (s *space) get(kind, name string) (w workload) {
	s.t.Helper()
	must(s.t, cluster.Get(s.path(kind)+"/"+name, &w))
	return w
}

func (s *space) list(kind string) []workload {
	s.t.Helper()
	var list struct{ Items []workload }
	must(s.t, cluster.Get(s.path(kind), &list))
	return list.Items
}

// wantImages checks those of the Deployment named app.
func (s *space) wantImages(images ...string) {
	s.t.Helper()
	want(s.t, "the Deployment's images", s.get("Deployment", "app").images(), strings.Join(images, " "))
}

// settle waits until the controller manager has dealt with a workload.
func (s *space) settle(kind, name string) {
	s.t.Helper()
	await(s.t, "the controller manager", func() bool {
		w := s.get(kind, name)
		return w.Status.ObservedGeneration == w.Generation
	})
}

// wantRollouts checks how many templates the Deployment named app has had.
func (s *space) wantRollouts(n int) {
	s.t.Helper()
	s.settle("Deployment", "app")
	want(s.t, "the number of ReplicaSets", len(s.list("ReplicaSet")), n)
}

// awaitPod returns the first pod whose name starts with a workload's.
func (s *space) awaitPod(name string) (pod workload) {
	s.t.Helper()
	await(s.t, "a pod of "+name, func() bool {
		for _, pod = range s.list("Pod") {
			if strings.HasPrefix(pod.Name, name+"-") {
				return true
			}
		}
		return false
	})
	return pod
}

// review returns the body with which the API server would ask about a new object.
func (s *space) review(m manifest) []byte {
	object, err := yaml.YAMLToJSON([]byte(m.String()))
	must(s.t, err)
	return fmt.Appendf(nil, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","operation":"CREATE","namespace":%q,"object":%s}}`, s.namespace, object)
}

// ask calls a controller's webhook directly.
func ask(c *testcluster.Controller, body []byte) (*admissionv1.AdmissionResponse, error) {
	response, err := c.Client.Post(c.URL+cluster.MutatePath()+"?timeout=30s", "application/json", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var review admissionv1.AdmissionReview
	err = json.NewDecoder(response.Body).Decode(&review)
	return review.Response, err
}

// patchFrom returns the patch with which a controller allows a new object.
func (s *space) patchFrom(c *testcluster.Controller, m manifest) string {
	s.t.Helper()
	response, err := ask(c, s.review(m))
	must(s.t, err)
	if !response.Allowed {
		s.t.Fatalf("denied: %v", response.Result)
	}
	return string(response.Patch)
}
