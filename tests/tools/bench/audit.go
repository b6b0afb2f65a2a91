package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"sigs.k8s.io/yaml"
)

// runningPod is what a cluster adds to the embedded Deployment's pod spec.
const runningPod = `apiVersion: v1
kind: Pod
metadata:
  name: $NAME-5d8f-x7k2p
  namespace: shop
  labels: {pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: $NAME-5d8f, controller: true}]
status:
  phase: Running
  conditions: [{type: Ready, status: "True"}, {type: PodScheduled, status: "True"}]
  containerStatuses: [{name: server, image: $SERVER, ready: true}, {name: agent, image: $AGENT, ready: true}]
`

// audit measures `berth audit` on the Pods of a large cluster, five to a Deployment.
func (b *bench) audit() error {
	const pins = 2000
	dir, err := b.admissionRepository(pins)
	if err != nil {
		return err
	}
	for _, format := range []string{"json", "yaml"} {
		var processes []process
		for _, count := range []int{5000, 50000} {
			path, err := b.writePods(format, count, pins)
			if err != nil {
				return err
			}
			processes = append(processes, process{program: "berth", dir: dir, stdin: path, args: []string{"audit"}})
		}
		costs, err := b.measure(min(b.runs, 3), processes...)
		if err != nil {
			return err
		}
		fmt.Printf("\nberth audit, on %s\n", format)
		show("5,000 Pods", costs[0])
		show("50,000 Pods", costs[1])
		b.atMost("time of 50,000 against 5,000", costs[1].time.Seconds()/costs[0].time.Seconds(), 12)
	}
	return nil
}

// writePods writes a list as kubectl prints it, and returns its path.
func (b *bench) writePods(format string, count, pins int) (string, error) {
	var workloads []struct {
		Spec struct{ Template struct{ Spec map[string]any } }
	}
	pod := map[string]any{}
	if err := errors.Join(yaml.Unmarshal([]byte(deployment), &workloads), yaml.Unmarshal([]byte(runningPod), &pod)); err != nil {
		return "", err
	}
	pod["spec"] = workloads[0].Spec.Template.Spec
	start, between, end := "apiVersion: v1\nitems:\n", "", "kind: List\n"
	item, err := yaml.Marshal([]any{pod})
	if format == "json" {
		start, between, end = `{"apiVersion": "v1", "items": [`, ",\n", `], "kind": "List"}`
		item, err = json.MarshalIndent(pod, "        ", "    ")
	}
	file, created := os.CreateTemp(b.dir, "pods-")
	if err := errors.Join(err, created); err != nil {
		return "", err
	}

	pinned := func(i int) string {
		tagged, digest := pinnedImage(i % pins)
		return tagged + "@" + digest
	}
	out := bufio.NewWriter(file)
	for i := range count {
		filled := strings.NewReplacer("$NAME", fmt.Sprint("service-", i/5), "$SERVER", pinned(i/5), "$AGENT", pinned(i/5+1)).Replace(string(item))
		fmt.Fprint(out, start, filled)
		start = between
	}
	fmt.Fprint(out, end)
	return file.Name(), errors.Join(out.Flush(), file.Close())
}
