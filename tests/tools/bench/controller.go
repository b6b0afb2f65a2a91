package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testcluster"
	"berth.fn/berth/tests/testregistry"
)

const (
	clusterSize = 5000
	perSecond   = 200
	loadSeconds = 30

	controllerPolicy = `apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata: {name: bench}
spec:
  registries: [{host: %q}]
  images: [{match: "*"}]
  pullPolicy: IfNotPresent
  tolerations: [{key: dedicated, operator: Equal, value: store, effect: NoSchedule}]
`
)

// controller fills a cluster through one berth-controller, and then puts a second
// under load and lets it run a pass of the schedule.
func (b *bench) controller() error {
	fmt.Printf("\nThe controller, with 5,000 Deployments in the cluster and %d requests a second\n", perSecond)
	program, config := filepath.Join(b.dir, testcluster.Name), filepath.Join(b.dir, "policy.yaml")
	registry, err := testregistry.Start(testregistry.Options{OnDemand: true, Tokens: testregistry.MultiScope})
	if err != nil {
		return err
	}
	defer registry.Close()
	err = errors.Join(harness.Build("./fn/cmd/berth-controller", program), os.WriteFile(config, fmt.Appendf(nil, controllerPolicy, registry.Host()), 0o600))
	if err != nil {
		return err
	}
	cluster, err := testcluster.Start(b.dir)
	if err != nil {
		return err
	}
	defer cluster.Close()
	// No Deployment may get in without the controller.
	err = cluster.Apply(testcluster.Installation{WebhookPatch: "- {op: replace, path: /webhooks/0/failurePolicy, value: Fail}"})
	if err != nil {
		return err
	}
	first, err := cluster.StartController(program, "--config", config, "--update-every", "0")
	if err != nil {
		return err
	}
	reviews, err := fill(cluster, input{host: registry.Host(), deployments: clusterSize, images: 200})
	if err != nil {
		return err
	}
	filling := peakMiB(first.Terminate())

	// Its first pass begins after a minute, when the load has ended.
	second, err := cluster.StartReplica(program, "--config", config)
	if err != nil {
		return err
	}
	path := cluster.MutatePath()
	if _, err := load(second, path, reviews, len(reviews)); err != nil {
		return err
	}
	registry.ResetCounts()
	times, err := load(second, path, reviews, loadSeconds*perSecond)
	if err != nil {
		return err
	}
	milliseconds := func(percentile int) float64 { return times[len(times)*percentile/100].Seconds() * 1000 }
	fmt.Printf("  %-46s %8.3g\n", "median, ms", milliseconds(50))
	b.atMost("99th percentile, ms", milliseconds(99), 10)
	b.atMost("registry requests", float64(registry.Counts().Requests()), 0)

	registry.ResetCounts()
	finished := fmt.Sprintf(`"finished a pass","workloads":%d`, clusterSize+1) // with its own
	if err := second.Await("a pass of the schedule", func() bool { return strings.Contains(second.Log(), finished) }); err != nil {
		return err
	}
	b.atMost("look-ups in a pass, for 200 images", float64(registry.Counts().Head), 200)
	b.atMost("MiB, admitting the 5,000", filling, 150)
	b.atMost("MiB, under load and in a pass", peakMiB(second.Terminate()), 150)
	return nil
}

// fill creates the Deployments. It returns admission requests that create some of
// them and apply them again, as the API server would send them.
func fill(cluster *testcluster.Cluster, in input) ([][]byte, error) {
	const namespace = "store"
	path := func(namespace string) string { return "/apis/apps/v1/namespaces/" + namespace + "/deployments" }
	manifest := func(i int) []byte {
		// The file is an entry of a list, and kube-system will serve as a second namespace.
		return []byte(strings.NewReplacer("- apiVersion", "  apiVersion", "namespace: "+namespace, "").Replace(in.deployment(i)))
	}
	if err := cluster.Post("/api/v1/namespaces", "metadata: {name: "+namespace+"}"); err != nil {
		return nil, err
	}
	if err := testcluster.Await("the API server to call the webhook", func() bool {
		var answer json.RawMessage
		return cluster.Call(http.MethodPost, path(namespace)+"?dryRun=All", manifest(0), &answer) == nil && bytes.Contains(answer, []byte("@sha256:"))
	}); err != nil {
		return nil, err
	}

	reviews := make([][]byte, in.images)
	var group errgroup.Group
	group.SetLimit(4)
	for i := range in.deployments {
		group.Go(func() error {
			var stored, bare json.RawMessage
			if err := cluster.Call(http.MethodPost, path(namespace), manifest(i), &stored); err != nil || i >= len(reviews) {
				return err
			}
			// The webhook is not called there, so this has only the API server's defaults.
			err := cluster.Call(http.MethodPost, path("kube-system")+"?dryRun=All", manifest(i), &bare)
			operation := `"CREATE"`
			if i%2 == 1 {
				operation = `"UPDATE","oldObject":` + string(stored)
			}
			reviews[i] = fmt.Appendf(nil, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"%d","namespace":%q,"operation":%s,"object":%s}}`,
				i, namespace, operation, bare)
			return err
		})
	}
	return reviews, group.Wait()
}

// load sends requests at a steady rate, however slow the answers are. It returns
// the sorted times from when each was due until its answer was read.
func load(c *testcluster.Controller, path string, reviews [][]byte, n int) ([]time.Duration, error) {
	times := make([]time.Duration, n)
	var group errgroup.Group
	start := time.Now()
	for i := range n {
		due := start.Add(time.Duration(i) * time.Second / perSecond)
		time.Sleep(time.Until(due))
		group.Go(func() error {
			response, err := c.Client.Post(c.URL+path+"?timeout=10s", "application/json", bytes.NewReader(reviews[i%len(reviews)]))
			if err != nil {
				return err
			}
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			times[i] = time.Since(due)
			var review struct{ Response struct{ Patch []byte } }
			if err := errors.Join(err, json.Unmarshal(body, &review)); err != nil || !bytes.Contains(review.Response.Patch, []byte("@sha256:")) {
				return errors.Join(fmt.Errorf("the controller pinned nothing: %.500s", body), err)
			}
			return nil
		})
	}
	err := group.Wait()
	slices.Sort(times)
	return times, err
}
