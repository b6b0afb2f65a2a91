//go:build e2e

// Package controller tests the built berth-controller against a real API server
// and controller manager. All tests share one cluster, in which deploy/ is
// installed, and each has a namespace and a registry of its own.
package controller

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testcluster"
	"berth.fn/berth/tests/testregistry"
	"berth.fn/berth/tests/testsigner"
)

var (
	dir, program string
	cluster      *testcluster.Cluster
	// webhook is the controller that the API server calls. It runs no schedule.
	webhook *testcluster.Controller
	signer  = testsigner.NewKey("release")
)

const policyHeader = "apiVersion: berth.fn/v1\nkind: WorkloadPolicy\nmetadata: {name: cluster}\n"

// The policy has to name each registry, since they are on loopback. Their ports are
// therefore taken from a range, which is below those that the system hands out.
const registryPorts = 200

var (
	firstPort = 20000 + rand.IntN(10000)
	usedPorts atomic.Int32
)

func registriesField() string {
	var hosts []string
	for port := range registryPorts {
		hosts = append(hosts, fmt.Sprintf("{host: '127.0.0.1:%d'}", firstPort+port))
	}
	return "  registries: [" + strings.Join(hosts, ", ") + "]\n"
}

// namedRegistry starts a registry that the policy names.
func namedRegistry(t *testing.T, options testregistry.Options) *testregistry.Registry {
	t.Helper()
	for usedPorts.Load() < registryPorts {
		options.Port = firstPort + int(usedPorts.Add(1)) - 1
		registry, err := testregistry.Start(options)
		if err == nil {
			t.Cleanup(registry.Close)
			return registry
		}
	}
	t.Fatal("no port is left for a registry: raise registryPorts")
	return nil
}

// everything is the installation that the tests share.
var everything = testcluster.Installation{Components: []string{"verify", "pods"}}

// policy matches by repository and by label, and so serves every test.
var policy = policyHeader + "spec:\n" + registriesField() + fmt.Sprintf(`  images:
    - {match: "127.0.0.1:*/shop/*:*-SNAPSHOT", update: everyRun}
    - {match: "127.0.0.1:*/shop/*"}
    - {match: "127.0.0.1:*/optional/*", onError: warn}
    - {match: "127.0.0.1:*/signed/*"}
    - {match: "127.0.0.1:*/adopted/*", adopt: true}
  verify:
    - {match: "127.0.0.1:*/signed/*", publicKey: %q}
  components:
    - name: edge
      select: {labelSelector: tier=edge}
      pullPolicy: Always
      tolerations: [{key: dedicated, value: edge, effect: NoSchedule}]
    - name: forced
      select: {labelSelector: tier=forced}
      pullPolicy: Always
      forcePullPolicy: true
    - name: vendor
      select: {labelSelector: tier=vendor}
      imagePullSecrets: [{name: login}]
    - name: placed
      select: {labelSelector: tier=placed}
      nodeSelector: {pool: other}
`, signer.PublicKey())

func TestMain(m *testing.M) {
	var err error
	if dir, err = os.MkdirTemp("", "berth-controller-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	failed := m.Run() != 0
	if cluster != nil {
		if cluster.Close(); failed {
			fmt.Println(cluster.Logs())
		}
	}
}

var build = sync.OnceValue(func() error {
	program = filepath.Join(dir, testcluster.Name)
	return harness.Build("./fn/cmd/berth-controller", program)
})

var install = sync.OnceValue(func() (err error) {
	if cluster, err = testcluster.Start(dir); err != nil {
		return err
	}
	if err := cluster.StartControllerManager(); err != nil {
		return err
	}
	return installEverything()
})

func installEverything() error {
	config := filepath.Join(dir, "policy.yaml")
	err := errors.Join(os.WriteFile(config, []byte(policy), 0o600), cluster.Apply(everything))
	if err != nil {
		return err
	}
	webhook, err = cluster.StartController(program, "--config", config, "--update-every", "0", "--pods")
	if err != nil {
		return err
	}
	return awaitWebhook()
}

// awaitWebhook waits until the API server calls the controller with success.
func awaitWebhook() error {
	const pod = `{metadata: {name: probe, labels: {tier: edge, berth.fn/enabled: "true"}}, spec: {containers: [{name: app, image: unmatched}]}}`
	return webhook.Await("the API server to call the webhook", func() bool {
		var answer struct {
			Metadata struct{ Annotations map[string]string }
		}
		err := cluster.Call("POST", "/api/v1/namespaces/default/pods?dryRun=All", []byte(pod), &answer)
		return err == nil && answer.Metadata.Annotations[recordKey] != ""
	})
}

func needCluster(t *testing.T) {
	t.Helper()
	harness.Need(t, testcluster.Programs...)
	harness.Need(t, "kube-controller-manager", "kubectl")
	must(t, build())
	must(t, install())
}

// startReplica runs a further controller for the length of a test, and returns
// it with the path of its policy.
func startReplica(t *testing.T, policy string, flags ...string) (*testcluster.Controller, string) {
	t.Helper()
	config := write(t, t.TempDir(), "policy.yaml", policy)
	replica, err := cluster.StartReplica(program, append([]string{"--config", config}, flags...)...)
	must(t, err)
	t.Cleanup(replica.Kill)
	return replica, config
}

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	must(t, testcluster.Await(what, done))
}

func awaitMetric(t *testing.T, c *testcluster.Controller, line string) {
	t.Helper()
	must(t, c.Await(line, func() bool {
		metrics, _ := c.Get("/metrics")
		return strings.Contains(metrics, line)
	}))
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}
