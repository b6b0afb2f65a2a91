//go:build e2e

// Package admission applies the admission policy that berth compiles to a real API server. A policy is
// for the whole cluster, so each test has a cluster of its own.
package admission

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testcluster"
	"berth.fn/berth/tests/testregistry"
)

func TestMain(m *testing.M) { harness.Main(m) }

const policyFile = "platform/berth.admission.yaml"

// policy takes the further fields of admission, and ends inside its spec. It lists probe, by which a test sees
// that the server has taken the file.
func policy(admission string) string {
	return `apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata: {name: platform, annotations: {config.kubernetes.io/local-config: "true"}}
spec:
  repository: {urls: ["https://example.test/fleet"]}
  charts: {render: true}
  admission: {path: ` + policyFile + `, apiVersion: v1beta1, images: [example.test/probe:1, example.test/proxy:1]` + admission + `}
  registries:
  - {host: example.test, resolveFrom: REGISTRY}
  - {host: docker.io, resolveFrom: REGISTRY}
  - {host: quay.io, resolveFrom: REGISTRY, pullFrom: mirror.test/quay}
`
}

func application(name, namespace, path string) string {
	return "---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: " + name + "}, spec: {destination: {namespace: " + namespace +
		"}, source: {repoURL: 'https://example.test/fleet', path: " + path + "}}}\n"
}

// fixture is a repository, a registry and a cluster.
type fixture struct {
	*testing.T
	harness.Command
	*testcluster.Cluster
	registry *testregistry.Registry
}

func newFixture(t *testing.T, files harness.Tree) *fixture {
	t.Parallel()
	harness.Need(t, append(testcluster.Programs, "kubectl", "helm")...)
	cluster, err := testcluster.Start(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	f := &fixture{T: t, Cluster: cluster, registry: harness.Registry(t, testregistry.Options{OnDemand: true})}
	f.Command = harness.Command{Dir: t.TempDir(), Env: harness.CacheEnv(t.TempDir())}
	f.write(harness.Tree{".git/HEAD": "ref: refs/heads/main\n", "platform/namespace.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n"})
	f.write(files)
	f.kubectl("", "create", "namespace", "shop")
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) same(what string, want, got any) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// write fills in REGISTRY.
func (f *fixture) write(files harness.Tree) {
	f.Helper()
	for name, text := range files {
		f.must(harness.Tree{name: strings.ReplaceAll(text, "REGISTRY", f.registry.Host())}.Write(f.Dir))
	}
}

func (f *fixture) read(name string) string { return harness.Read(f.T, filepath.Join(f.Dir, name)) }

func (f *fixture) berth(args ...string) harness.Output {
	f.Helper()
	return f.Command.Run(f.T, "berth", args...)
}

func (f *fixture) kubectl(stdin string, args ...string) string {
	f.Helper()
	out, _, err := f.Kubectl(stdin, args...)
	f.must(err)
	return out
}

// pin returns a reference of the host example.test with the digest of a build.
func (f *fixture) pin(repoTag string, build int) string {
	return "example.test/" + repoTag + "@" + f.registry.Push(repoTag, build)
}

// applyPolicy applies the file. probe is the build of that image in it.
func (f *fixture) applyPolicy(probe int) {
	f.Helper()
	f.must(f.ApplyPolicy(f.read(policyFile), "example.test/probe:1", f.pin("probe:1", probe)))
}

func (f *fixture) admit(namespace string, pod corev1.Pod) corev1.Pod {
	f.Helper()
	admitted, err := f.Admit(namespace, pod)
	f.must(err)
	return admitted
}

// pods returns those in the namespace shop by their label app, once there are so many.
func (f *fixture) pods(count int) map[string]corev1.Pod {
	f.Helper()
	byApp := map[string]corev1.Pod{}
	f.must(testcluster.Await("the Pods", func() bool {
		var list corev1.PodList
		f.must(f.Get("/api/v1/namespaces/shop/pods", &list))
		for _, pod := range list.Items {
			byApp[pod.Labels["app"]] = pod
		}
		return len(byApp) >= count
	}))
	return byApp
}

// create makes a Pod with kubectl in a dry run, and returns its warnings or its error.
func (f *fixture) create(namespace string, pod corev1.Pod) (warnings string, err error) {
	pod.APIVersion, pod.Kind = "v1", "Pod"
	text, _ := json.Marshal(pod)
	_, warnings, err = f.Kubectl(string(text), "create", "--dry-run=server", "-n", namespace, "-f", "-")
	return warnings, err
}
