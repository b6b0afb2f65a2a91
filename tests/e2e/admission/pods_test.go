//go:build e2e

package admission

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testcluster"
)

func ownedBy(apiVersion, kind, name string, pod corev1.Pod) corev1.Pod {
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: name, UID: "1"}}
	return pod
}

func (f *fixture) imageOf(namespace string, pod corev1.Pod) string {
	f.Helper()
	return f.admit(namespace, pod).Spec.Containers[0].Image
}

// hostile is text that would end a string of CEL, or be filled in by another tool.
const hostile = `a"' + x) \ ${HOME} {{ .b }} é`

func TestPodsThatNoManifestShows(t *testing.T) {
	f := newFixture(t, harness.Tree{
		"berth.yaml": policy("") + `  images: [{match: "*"}]
  components:
  - {name: system, optional: true, select: {namespace: kube-.*}, images: [{match: "*", pin: false}]}
  - {name: mesh, optional: true, select: {container: mesh}, images: [{match: example.test/*, pin: false}]}
  - {name: hook, select: {kind: Job|Pod}, tolerations: [{key: dedicated, operator: Exists}]}
  ignore: [{reason: ImplicitImage}, {reason: Unsupported}]
`,
		"argocd/all.yaml":  application("platform", "default", "platform") + application("shop", "shop", "chart"),
		"chart/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}",
		"chart/all.yaml": strings.Replace(workload("Job", "hook", "", running("example.test/web:1")), "name: hook,", "generateName: hook.-,", 1) +
			workload("Job", strconv.Quote(hostile), "", running("example.test/web:1")) +
			"---\n{apiVersion: v1, kind: Pod, metadata: {generateName: check-, annotations: {argocd.argoproj.io/hook: PostSync}}, spec: {" + running("example.test/web:1") + "}}\n" +
			workload("StatefulSet", "twin", "", running("example.test/web:1")) +
			"---\n{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {" + running("example.test/web:1") + "}}\n",
		"chart/templates/all.yaml": `{{ .Files.Get "all.yaml" }}`,
		"platform/operators.yaml": `{apiVersion: example.com/v1, kind: Widget, metadata: {name: a, namespace: shop}, spec: {image: {repository: example.test/split, tag: "1"}}}
---
{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: a}, spec: {version: v3.0.0}}
` + workload("Deployment", "operator", "", running("example.test/kubearmor-operator:1")) +
			workload("StatefulSet", "twin", `annotations: {berth.fn/enabled: "false"}`, running("example.test/web:1")),
		// Nothing says into which namespace this one goes.
		"argocd/twin.yaml": workload("StatefulSet", "twin", `annotations: {berth.fn/enabled: "false"}`, running("example.test/web:1")),
	})
	f.berth("compile")
	f.berth("check", "-R")
	f.applyPolicy(1)

	never := testcluster.PodWith("quay.io/team/app:1")
	never.Spec.Containers[0].ImagePullPolicy = corev1.PullNever
	marked := testcluster.PodWith("example.test/web:1")
	marked.Labels = map[string]string{"berth.fn/enabled": "false"}
	mirrorPod := testcluster.PodWith("example.test/web:1")
	mirrorPod.Annotations = map[string]string{"kubernetes.io/config.mirror": "1"}
	mirrorPod.Spec.NodeName = "node"
	bare := testcluster.PodWith("example.test/web:1")
	bare.Name = "bare"
	mesh := testcluster.PodWith("example.test/web:1")
	mesh.Spec.Containers[0].Name = "mesh"
	for name, pod := range map[string]corev1.Pod{
		"an exempt container":   mesh,
		"pinned already":        testcluster.PodWith("example.test/web:1" + authorsDigest),
		"not in the lock":       testcluster.PodWith("example.test/web:2"),
		"in the mirror already": testcluster.PodWith("mirror.test/quay/team/app:1"),
		"withheld":              testcluster.PodWith("example.test/kubearmor-operator:1"),
		"not an image":          testcluster.PodWith("quay.io/" + hostile),
		"only a host":           testcluster.PodWith("/"),
		"on the node":           never,
		"marked":                marked,
		"a mirror Pod":          mirrorPod,
		"in a manifest":         bare,
		"an operator's own":     ownedBy("postgresql.cnpg.io/v1", "Cluster", "db", testcluster.PodWith("example.test/web:1")),
	} {
		f.same(name, pod.Spec.Containers[0].Image, f.imageOf("shop", pod))
	}
	f.same("an exempt namespace", "example.test/web:1", f.imageOf("kube-system", testcluster.PodWith("example.test/web:1")))

	twin := ownedBy("apps/v1", "StatefulSet", "twin", testcluster.PodWith("example.test/web:1"))
	f.same("a workload with excluded namesakes", f.pin("web:1", 1), f.imageOf("shop", twin))
	f.same("an excluded namesake", "example.test/web:1", f.imageOf("default", twin))
	check := testcluster.PodWith("example.test/web:1")
	check.Name, check.GenerateName = "", "check-"
	f.same("the toleration of a hook that has no name yet", "dedicated", f.admit("shop", check).Spec.Tolerations[0].Key)

	prometheus := "mirror.test/quay/prometheus/prometheus:v3.0.0@" + f.registry.Push("prometheus/prometheus:v3.0.0", 1)
	for image, want := range map[string]string{
		"example.test/web:1":                            f.pin("web:1", 1),
		"example.test/split:1":                          f.pin("split:1", 1),
		"quay.io/prometheus/prometheus:v3.0.0":          prometheus,
		"mirror.test/quay/prometheus/prometheus:v3.0.0": prometheus,
		"quay.io/team/app":                              "mirror.test/quay/team/app",
	} {
		f.same(image, want, f.imageOf("shop", ownedBy("apps/v1", "StatefulSet", "made", testcluster.PodWith(image))))
	}
	for job, want := range map[string]bool{"hook.-x7k2p": true, hostile: true, "hookx-x7k2p": false} {
		tolerations := f.admit("shop", ownedBy("batch/v1", "Job", job, testcluster.PodWith("example.test/web:1"))).Spec.Tolerations
		f.same("the toleration of "+job, want, tolerations[0].Key == "dedicated")
	}
	large := f.admit("shop", testcluster.PodWith(strings.Fields(strings.Repeat("example.test/web:1 ", 200))...))
	f.same("the last of many containers", f.pin("web:1", 1), large.Spec.Containers[199].Image)

	warnings, err := f.create("shop", testcluster.PodWith("example.test/web:1", "example.test/web:2"))
	if err != nil || !strings.Contains(warnings, "no digest for example.test/web:2:") {
		t.Errorf("an image that the lock lacks should get a warning, and gets %q and %v", warnings, err)
	}

	f.injectSidecar("example.test/proxy:1")
	f.must(testcluster.Await("the sidecar", func() bool { return len(f.admit("shop", bare).Spec.Containers) == 2 }))
	injected := f.admit("shop", ownedBy("batch/v1", "Job", "hook.-x7k2p", testcluster.PodWith("example.test/web:1"))).Spec
	f.same("a Pod with a sidecar", []string{f.pin("web:1", 1), f.pin("proxy:1", 1)}, []string{injected.Containers[0].Image, injected.Containers[1].Image})
	f.same("its tolerations, after two calls", 3, len(injected.Tolerations))
}

// injectSidecar installs a webhook that adds a container to each Pod.
func (f *fixture) injectSidecar(image string) {
	patch := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, `[{"op": "add", "path": "/spec/containers/-", "value": {"name": "proxy", "image": %q}}]`, image))
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review struct{ Request struct{ UID string } }
		_ = json.NewDecoder(r.Body).Decode(&review) // Without its UID the answer fails the Pod.
		fmt.Fprintf(w, `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": {"uid": %q, "allowed": true, "patchType": "JSONPatch", "patch": %q}}`, review.Request.UID, patch)
	}))
	f.Cleanup(server.Close)
	ca := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	f.must(f.Post("/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations", fmt.Sprintf(`{metadata: {name: injector}, webhooks: [{name: injector.example.test,
 admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %q, caBundle: %s}, rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}]}`, server.URL, ca)))
}

func TestDeny(t *testing.T) {
	f := newFixture(t, harness.Tree{
		"berth.yaml": policy(", enforce: Deny") + `  images: [{match: "quay.io/team/*:dev-*", pin: false}, {match: example.test/*}, {match: quay.io/*}]
  components:
  - {name: dev, select: {name: dev}, images: [{match: "*", pin: false}]}
  - {name: mesh, optional: true, select: {container: c1, namespace: shop}, images: [{match: quay.io/mesh/*, pin: false}]}
`,
		"platform/dev.yaml": workload("StatefulSet", "dev", "namespace: shop", running("example.test/web:1")),
	})
	f.berth("compile")
	old := `{metadata: {name: old}, spec: {containers: [{name: c0, image: "example.test/web:1"}]}}`
	f.must(f.Post("/api/v1/namespaces/shop/pods", old))
	f.applyPolicy(1)
	unknown := testcluster.PodWith("example.test/web:2")
	f.must(testcluster.Await("the denial", func() bool {
		warnings, _ := f.create("kube-system", unknown)
		_, err := f.Admit("shop", unknown)
		return err != nil && strings.Contains(warnings, "no digest")
	}))

	for _, image := range []string{"example.test/web", "quay.io/mesh/proxy:1", "mirror.test/quay/team/app:1"} {
		if _, err := f.Admit("shop", testcluster.PodWith(image)); err == nil || !strings.Contains(err.Error(), "no digest for") {
			t.Errorf("%s should be denied, and gives %v", image, err)
		}
	}
	f.admit("kube-system", unknown)
	f.admit("shop", testcluster.PodWith("example.test/probe:1", "quay.io/mesh/proxy:1"))
	f.admit("shop", testcluster.PodWith("example.test/probe:1", "example.test/web:2"+authorsDigest, "quay.io/team/app:dev-1", "nginx"))
	f.admit("shop", ownedBy("apps/v1", "StatefulSet", "dev", unknown))

	// A Pod from before the policy can still be changed, but gets no further image without a digest.
	f.kubectl("", "label", "-n", "shop", "pod/old", "a=b")
	f.kubectl("", "debug", "-n", "shop", "old", "--profile=general", "--image", f.pin("debug:1", 1))
	if _, _, err := f.Kubectl("", "debug", "-n", "shop", "old", "--profile=general", "--image", "example.test/debug:1"); err == nil || !strings.Contains(err.Error(), "no digest for example.test/debug:1:") {
		t.Errorf("an ephemeral container without a digest gives %v", err)
	}
}

func TestTwoPoliciesInOneCluster(t *testing.T) {
	chart := harness.Tree{"Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}", "templates/db.yaml": workload("StatefulSet", "db", "", running("example.test/db:1"))}
	files := harness.Tree{
		"berth.yaml":      policy("") + `  images: [{match: "*"}]` + "\n",
		"team/berth.yaml": "{apiVersion: berth.fn/v1, kind: WorkloadPolicy, metadata: {name: team}, spec: {extends: platform, admission: {path: ../platform/team.yaml, apiVersion: v1beta1, images: [example.test/probe:2]}}}",
		"argocd/all.yaml": application("platform", "default", "platform") + application("shop", "shop", "chart") + application("team", "default", "team/chart"),
	}
	for name, text := range chart {
		files["chart/"+name], files["team/chart/"+name] = text, text
	}
	f := newFixture(t, files)
	f.berth("compile")
	old := f.pin("db:1", 1)
	moved := f.pin("db:1", 2)
	f.berth("update", "-R", "team")
	f.berth("check", "-R")
	f.applyPolicy(1)
	f.must(f.ApplyPolicy(f.read("platform/team.yaml"), "example.test/probe:2", f.pin("probe:2", 1)))

	pod := ownedBy("apps/v1", "StatefulSet", "db", testcluster.PodWith("example.test/db:1"))
	f.same("the Pod under the first policy", old, f.imageOf("shop", pod))
	f.same("the Pod under the second", moved, f.imageOf("default", pod))
}

func TestLargestPolicy(t *testing.T) {
	f := newFixture(t, harness.Tree{"berth.yaml": policy("") + `  images: [{match: "*"}]` + "\n"})
	f.berth("compile")
	locked := f.read("berth.lock.yaml")
	withPins := func(count int) harness.Output {
		var entries strings.Builder
		for i := range count {
			fmt.Fprintf(&entries, "  - {image: 'example.test/team/service-%d:1.0', digest: 'sha256:%064x'}\n", i, i)
		}
		f.write(harness.Tree{"berth.lock.yaml": locked + entries.String()})
		return f.Try(t, "berth", "compile", "--offline")
	}
	f.same("the status for 8,000 pins", 0, withPins(8000).Status)
	largest := f.read(policyFile)
	f.same("the file is near the limit of 1 MiB", true, len(largest) > 980<<10)
	f.applyPolicy(1)
	for _, i := range []int{0, 3999, 7999} {
		image := fmt.Sprintf("example.test/team/service-%d:1.0", i)
		f.same(image, fmt.Sprintf("%s@sha256:%064x", image, i), f.imageOf("shop", testcluster.PodWith(image)))
	}

	if out := withPins(8500); out.Status != 1 || !strings.Contains(out.Stderr, "berth's limit is 1024") || f.read(policyFile) != largest {
		t.Errorf("past the limit the file should stay, and compile should fail:\n%s", out.Stderr)
	}
}
