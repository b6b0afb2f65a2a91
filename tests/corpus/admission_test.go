//go:build e2e

package corpus

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testcluster"
)

// Each install is the chart of an Application. A Pod of each of its workloads has to come out of the API
// server as it does without any policy, if `berth render` has edited the workload.
func TestAdmittedPodsEqualTheRendering(t *testing.T) {
	const floor = 45
	c := open(t)
	harness.Need(t, "helm", "kubectl")
	plane := startControlPlane(t)
	policy := c.policy(
		"charts: {render: true}",
		"admission: {path: argocd/berth.admission.yaml, apiVersion: v1beta1, images: [quay.io/probe:1]}",
		"pullPolicy: Always",
		"imagePullSecrets: [{name: mirror}]",
		"components:",
		"- {name: placed, optional: true, exclude: {kind: DaemonSet}, nodeSelector: {pool: platform}, tolerations: [{key: dedicated, value: platform, effect: NoSchedule}]}",
	)
	policy = strings.Replace(policy, "host: quay.io,", "host: quay.io, pullFrom: mirror.test/quay,", 1)
	repository := harness.Tree{".git/HEAD": "", "berth.yaml": policy}
	var authored, want []corev1.Pod
	for _, name := range c.names {
		pods := podsOf(t, c.text[name])
		if pods == nil {
			continue
		}
		rendered, _ := c.render(t, policy, c.text[name])
		authored = append(authored, pods...)
		for _, pod := range podsOf(t, rendered) {
			_ = plane.Post("/api/v1/namespaces", "{metadata: {name: "+pod.Namespace+"}}") // It may exist already.
			admitted, err := plane.Admit(pod.Namespace, pod)
			must(t, err)
			want = append(want, admitted)
		}
		chart := strings.TrimSuffix(name, ".yaml")
		repository[chart+"/Chart.yaml"] = "{apiVersion: v2, name: " + chart + ", version: 1.0.0}"
		repository[chart+"/all.txt"] = c.text[name]
		repository[chart+"/templates/all.yaml"] = `{{ .Files.Get "all.txt" }}`
		repository["argocd/"+name] = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: " + chart +
			"}, spec: {destination: {namespace: default}, source: {repoURL: 'https://example.test/fleet', path: " + chart + "}}}"
	}

	in := harness.Command{Dir: t.TempDir(), Env: append(c.env, harness.CacheEnv(t.TempDir())...)}
	must(t, repository.Write(in.Dir))
	in.Run(t, "berth", "compile")
	file := harness.Read(t, filepath.Join(in.Dir, "argocd", "berth.admission.yaml"))
	must(t, plane.ApplyPolicy(file, "quay.io/probe:1", "mirror.test/quay/probe:1@"+c.registry.Push("probe:1", 1)))
	for i, pod := range authored {
		admitted, err := plane.Admit(pod.Namespace, pod)
		must(t, err)
		if diff := cmp.Diff(testcluster.ViewOf(want[i].Spec), testcluster.ViewOf(admitted.Spec)); diff != "" {
			t.Errorf("%s/%s (-rendered +admitted):\n%s", pod.Namespace, pod.OwnerReferences[0].Name, diff)
		}
	}
	t.Logf("%d Pods are compared", len(authored))
	if len(authored) < floor {
		t.Errorf("want at least %d", floor)
	}
}

// podsOf returns a Pod for each workload, with the marks that its controller would give it.
func podsOf(t *testing.T, manifests string) []corev1.Pod {
	var pods []corev1.Pod
	for _, doc := range documents(t, manifests) {
		owner := metav1.OwnerReference{APIVersion: field(doc, "apiVersion").Value, Kind: field(doc, "kind").Value, Name: field(doc, "metadata", "name").Value, UID: "1"}
		spec := field(doc, "spec", "template", "spec")
		if spec.Kind != yaml.MappingNode || owner.APIVersion != "apps/v1" && owner.APIVersion != "batch/v1" {
			continue
		}
		pod := testcluster.PodWith()
		text, err := json.Marshal(decode(t, spec))
		must(t, err)
		must(t, json.Unmarshal(text, &pod.Spec))
		if owner.Kind == "Deployment" {
			owner.Kind, owner.Name = "ReplicaSet", owner.Name+"-5d8f"
			pod.Labels = map[string]string{"pod-template-hash": "5d8f"}
		}
		pod.OwnerReferences = []metav1.OwnerReference{owner}
		if pod.Namespace = field(doc, "metadata", "namespace").Value; pod.Namespace == "" {
			pod.Namespace = "default"
		}
		pod.Spec.PriorityClassName = "" // The cluster has none of the install's.
		pods = append(pods, pod)
	}
	return pods
}
