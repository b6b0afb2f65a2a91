//go:build e2e

package controller

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testcluster"
	"berth.fn/berth/tests/testregistry"
)

const marked = `labels: {berth.fn/enabled: "true"}`

// shippedPolicy returns the one in deploy/, narrowed to the tests' registries so that it dials no other.
func shippedPolicy(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(harness.Root(), "deploy", "policy.yaml"))
	must(t, err)
	return strings.ReplaceAll(string(text), `match: "*`, `match: "127.0.0.1:*/*`) + registriesField()
}

// ownInstallation stops the shared controller, and replaces the shared installation for
// the length of a test. That test is not parallel.
func ownInstallation(t *testing.T, in testcluster.Installation, flags ...string) *space {
	t.Helper()
	needCluster(t)
	remove := func() {
		webhook.Kill()
		must(t, cluster.Call(http.MethodDelete, testcluster.WebhookPath, nil, nil))
	}
	remove()
	t.Cleanup(func() {
		remove()
		must(t, installEverything())
	})
	must(t, cluster.Apply(in, flags...))
	return newSerialSpace(t)
}

// startWebhook starts the controller of an own installation, and returns the path of its policy.
func (s *space) startWebhook(policy string) string {
	s.t.Helper()
	config := write(s.t, s.t.TempDir(), "policy.yaml", policy+"  components: [{name: probe, select: {name: probe}, nodeSelector: {a: b}}]\n")
	started, err := cluster.StartController(program, "--config", config, "--update-every", "0")
	must(s.t, err)
	webhook = started
	must(s.t, awaitWebhook())
	return config
}

// refusedStart returns what a controller says as it refuses to start.
func refusedStart(t *testing.T, policy string, flags ...string) string {
	t.Helper()
	before := cluster.MutatePath()
	replica, err := cluster.StartReplica(program, append([]string{"--config", write(t, t.TempDir(), "policy.yaml", policy)}, flags...)...)
	if err == nil {
		replica.Kill()
		t.Fatal("the controller has started")
	}
	want(t, "the path that running replicas are called at", cluster.MutatePath(), before)
	return err.Error()
}

func TestAnOutageUnpinsNothing(t *testing.T) {
	s := ownInstallation(t, testcluster.Installation{})
	s.startWebhook(shippedPolicy(t))
	pinned, images := s.push("shop/a:1", 1), []string{s.image("shop/a:1")}
	m := manifest{images: images, metadata: marked}
	s.apply(m)
	s.wantImages(pinned)
	webhook.Kill()

	t.Log("A marker or a record is enough to be refused.")
	for _, metadata := range []string{marked, ""} {
		m.metadata = metadata
		for _, args := range [][]string{{"apply"}, {"replace"}, {"apply", "--server-side", "--force-conflicts", "--field-manager=kustomize-controller"}} {
			wantText(t, s.try(m.String(), append(args, "-f-")...).Stderr, `failed calling webhook "pinned.berth.fn"`)
		}
	}
	wantText(t, fmt.Sprint(s.create(manifest{name: "new", images: images, metadata: `annotations: {berth.fn/enabled: "true"}`})), "failed calling webhook")
	s.wantImages(pinned)
	s.wantRollouts(1)

	t.Log("All else goes on.")
	s.kubectl("", "label", "deployment/app", "team=a")
	s.kubectl("", "scale", "deployment/app", "--replicas=3")
	await(t, "three pods", func() bool { return len(s.list("Pod")) == 3 })
	s.kubectl("", "rollout", "restart", "deployment/app")
	s.wantRollouts(2)
	s.apply(manifest{name: "other", images: images})
	s.apply(manifest{name: "other", images: []string{s.image("shop/a:2")}})
	for _, namespace := range []string{"kube-system", testcluster.Namespace} {
		must(t, (&space{namespace: namespace}).dryRun(manifest{images: images, metadata: marked}))
	}

	t.Log("Somebody who has to deploy can opt out.")
	m.metadata = `labels: {berth.fn/enabled: "false"}`
	s.apply(m)
	s.wantImages(images...)
}

func TestAPassPinsWhatItFindsBare(t *testing.T) {
	s := ownInstallation(t, testcluster.Installation{})
	policy := strings.ReplaceAll(shippedPolicy(t), "127.0.0.1:*", s.registry.Host())
	s.startWebhook(policy)
	s.runPods()
	pinned, snapshot := s.push("shop/a:1", 1), s.push("shop/a:2-SNAPSHOT", 1)
	system := &space{t: t, namespace: "kube-system"}
	must(t, system.create(manifest{name: s.namespace, images: []string{s.image("shop/a:1")}, metadata: marked}))
	for name, image := range map[string]string{"app": "shop/a:1", "snapshot": "shop/a:2-SNAPSHOT", "missing": "shop/a:3", "unmarked": "shop/a:1"} {
		must(t, s.create(manifest{name: name, images: []string{s.image(image)}}))
	}
	s.kubectl("", "label", "deployment", "app", "snapshot", "missing", "berth.fn/enabled=true")

	replica, _ := startReplica(t, policy, "--update-every", "1s")
	awaitMetric(t, replica, "berth_unpinned_workloads 1\n")
	s.wantImages(pinned)
	want(t, "the snapshot", s.get("Deployment", "snapshot").images(), snapshot)
	want(t, "the unmarked image", s.get("Deployment", "unmarked").images(), s.image("shop/a:1"))
	want(t, "the refresh annotation in kube-system", system.get("Deployment", s.namespace).Annotations[refreshKey], "")
	wantText(t, s.awaitEvent("app", "Updated"), "had no digest")
	wantText(t, s.awaitEvent("missing", "UpdateFailed"), "NotFound")

	s.push("shop/a:3", 1)
	awaitMetric(t, replica, "berth_unpinned_workloads 0\n")
}

func TestPodsAreSentOnlyWithTheComponent(t *testing.T) {
	ownInstallation(t, testcluster.Installation{})
	for _, w := range cluster.Webhooks() {
		if w.Name == "pods.berth.fn" {
			t.Error("deploy/ alone has that webhook")
		}
	}
	wantText(t, refusedStart(t, shippedPolicy(t), "--pods"), "add deploy/pods to the `components`")
}

// TestUpgrade starts from manifests that had a path, and then applies the current ones twice.
func TestUpgrade(t *testing.T) {
	for name, flags := range map[string][]string{"client-side": nil, "server-side": {"--server-side", "--field-manager=kustomize-controller"}} {
		t.Run(name, func(t *testing.T) {
			if flags != nil {
				// The other objects have been applied client-side by the other tests.
				flags = append(flags, "--force-conflicts")
			}
			s := ownInstallation(t, testcluster.Installation{Replace: "testdata/earlier"}, flags...)
			await(t, "the advice to upgrade the manifests", func() bool { return strings.Contains(refusedStart(t, shippedPolicy(t)), "this version's deploy/") })

			must(t, cluster.Apply(testcluster.Installation{}, flags...))
			must(t, (&space{namespace: testcluster.Namespace}).dryRun(manifest{images: []string{"a"}, metadata: marked}))
			s.startWebhook(shippedPolicy(t))
			pinned := s.push("shop/a:1", 1)
			s.apply(manifest{images: []string{s.image("shop/a:1")}, metadata: marked})
			s.wantImages(pinned)

			// With the controller gone, nothing could mend what an apply wipes.
			webhook.Kill()
			before := cluster.Webhooks()
			must(t, cluster.Apply(testcluster.Installation{}, flags[:min(len(flags), 2)]...))
			after := cluster.Webhooks()
			if !reflect.DeepEqual(after, before) {
				t.Errorf("applying again has made %v of %v", after, before)
			}
		})
	}
}

// post sends a review as a client in the cluster could, and returns the status and the body.
func post(t *testing.T, c *testcluster.Controller, path string, review []byte) string {
	t.Helper()
	response, err := c.Client.Post(c.URL+path, "application/json", bytes.NewReader(review))
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return response.Status + " " + string(body)
}

const notFound = "404 Not Found 404 page not found\n"

func TestOnlyTheAPIServerGetsAnAnswer(t *testing.T) {
	s := newSpace(t, testregistry.Options{Username: "ci", Password: password})
	s.push("shop/private:1", 1)
	s.createLogin(password)
	m := manifest{images: []string{s.image("shop/private:1")}, pod: "imagePullSecrets: [{name: login}]"}
	for _, guess := range []string{"/", "/mutate", "/mutate/", "/mutate/" + strings.Repeat("a", 26), "/verify", "/verify/a"} {
		want(t, "the answer at "+guess, post(t, webhook, guess, s.review(m)), notFound)
	}
	want(t, "the number of requests to the registry", s.registry.Counts().Requests(), 0)

	t.Log("A second replica brings a new token, which both accept and neither shows.")
	replica, _ := startReplica(t, policy, "--update-every", "0")
	for _, c := range []*testcluster.Controller{webhook, replica} {
		wantText(t, s.patchFrom(c, m), "@sha256:")
		metrics, err := c.Get("/metrics")
		must(t, err)
		if strings.Contains(metrics+c.Log(), path.Base(cluster.MutatePath())) {
			t.Error("the token is in the metrics or the log")
		}
	}
}

// The API server would quote the path if the controller hung up on it.
func TestATooLargeWorkloadDoesNotShowThePath(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	// The API server writes each of these characters as six.
	object := `{"metadata":{"name":"large","labels":{"berth.fn/enabled":"true"}},"spec":{"containers":[{"name":"a","image":"a","args":["` + strings.Repeat("<", 3_000_000) + `"]}]}}`
	for range 5 {
		err := cluster.Post(s.path("Pod")+"?dryRun=All", object)
		if err == nil || strings.Contains(err.Error(), "/mutate") {
			t.Fatalf("got %.400v", err)
		}
	}
}

func TestAPathThatAnOutageHasShownIsWorthless(t *testing.T) {
	s := ownInstallation(t, testcluster.Installation{})
	s.startWebhook(shippedPolicy(t))
	s.push("shop/a:1", 1)
	m := manifest{images: []string{s.image("shop/a:1")}, metadata: marked}
	webhook.Kill()
	shown := cluster.MutatePath()
	wantText(t, fmt.Sprint(s.create(m)), shown)

	s.startWebhook(shippedPolicy(t))
	want(t, "the answer", post(t, webhook, shown, s.review(m)), notFound)
}
