package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testcluster"
)

const (
	admissionFile = "platform/berth.admission.yaml"
	// podsInRound is how many Pods one measurement of the API server takes.
	podsInRound = 1000
)

func pinnedImage(i int) (tagged, digest string) {
	return fmt.Sprintf("registry.example/team/service-%d:1.0", i), fmt.Sprintf("sha256:%064x", i+1)
}

// admissionRepository returns the folder of one whose admission policy has so many pins.
func (b *bench) admissionRepository(pins int) (string, error) {
	var lock strings.Builder
	lock.WriteString("apiVersion: berth.fn/v1\nkind: ImageLock\nmetadata: {name: bench}\nspec:\n  images:\n")
	for i := range pins {
		tagged, digest := pinnedImage(i)
		fmt.Fprintf(&lock, "  - {image: %q, digest: %q}\n", tagged, digest)
	}
	return b.compiled(harness.Tree{
		"berth.lock.yaml":         lock.String(),
		"platform/namespace.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n",
		"berth.yaml": "apiVersion: berth.fn/v1\nkind: WorkloadPolicy\nmetadata: {name: bench}\n" +
			`spec: {images: [{match: "*"}], admission: {path: ` + admissionFile + ", apiVersion: v1beta1}}\n",
	})
}

// admission measures the processor time that the API server takes for a Pod, under policies of two sizes.
func (b *bench) admission() error {
	policies := []string{""}
	for _, pins := range []int{100, 2000} {
		dir, err := b.admissionRepository(pins)
		if err != nil {
			return err
		}
		text, err := os.ReadFile(filepath.Join(dir, admissionFile))
		if err != nil {
			return err
		}
		policies = append(policies, string(text))
	}
	dir, err := os.MkdirTemp(b.dir, "cluster-")
	if err != nil {
		return err
	}
	cluster, err := testcluster.Start(dir)
	if err != nil {
		return err
	}
	defer cluster.Close()

	// The policies take turns, so that a busy moment hits all alike.
	times := make([][]time.Duration, len(policies))
	for range b.runs {
		for i, lastPin := range []int{-1, 99, 1999} {
			if err := usePolicy(cluster, policies, i, lastPin); err != nil {
				return err
			}
			took, err := timeForPod(cluster)
			if err != nil {
				return err
			}
			times[i] = append(times[i], took)
		}
	}
	fmt.Println("\nThe API server's processor time for a Pod with two containers")
	var ms []float64
	for i, title := range []string{"without a policy", "with 100 pins", "with 2,000 pins"} {
		slices.Sort(times[i])
		ms = append(ms, times[i][b.runs/2].Seconds()*1000)
		fmt.Printf("  %-46s %.2f ms\n", title, ms[i])
	}
	b.atMost("2,000 pins against 100", ms[2]/ms[1], 1.2)
	b.atMost("ms above the time without a policy", ms[2]-ms[0], 5)
	return nil
}

// usePolicy returns once the cluster has the i-th policy, whose last image has a number. The first is none.
func usePolicy(cluster *testcluster.Cluster, policies []string, i, lastPin int) error {
	if i > 0 {
		tagged, digest := pinnedImage(lastPin)
		return cluster.ApplyPolicy(policies[i], tagged, tagged+"@"+digest)
	}
	if _, _, err := cluster.Kubectl(policies[1], "delete", "--ignore-not-found", "-f", "-"); err != nil {
		return err
	}
	tagged, _ := pinnedImage(0)
	return testcluster.Await("the policy to go", func() bool {
		pod, err := cluster.Admit("default", testcluster.PodWith(tagged))
		return err == nil && pod.Spec.Containers[0].Image == tagged
	})
}

func timeForPod(cluster *testcluster.Cluster) (time.Duration, error) {
	create := func(count int) error {
		for i := range count {
			first, _ := pinnedImage(i % 100)
			second, _ := pinnedImage((i + 50) % 100)
			pod := testcluster.PodWith(first, second)
			pod.Name, pod.GenerateName = "", "pod-"+strconv.Itoa(i)
			text, _ := json.Marshal(pod)
			if err := cluster.Post("/api/v1/namespaces/default/pods", string(text)); err != nil {
				return err
			}
		}
		return nil
	}
	// The server compiles the validating policy a moment after the mutating one.
	time.Sleep(2 * time.Second)
	warmUp := create(podsInRound / 10)
	before, first := processorTime(cluster)
	measured := create(podsInRound)
	after, second := processorTime(cluster)
	return (after - before) / podsInRound, errors.Join(warmUp, first, measured, second)
}

var processorSeconds = regexp.MustCompile(`(?m)^process_cpu_seconds_total (\S+)`)

func processorTime(cluster *testcluster.Cluster) (time.Duration, error) {
	metrics, _, err := cluster.Kubectl("", "get", "--raw", "/metrics")
	found := processorSeconds.FindStringSubmatch(metrics)
	if found == nil {
		return 0, errors.Join(err, errors.New("the API server does not tell its processor time"))
	}
	return time.ParseDuration(found[1] + "s")
}
