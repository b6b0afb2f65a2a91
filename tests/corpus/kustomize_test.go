//go:build e2e

package corpus

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"berth.fn/berth/tests/harness"
)

func TestFluxThroughKustomize(t *testing.T) {
	c := open(t)
	harness.Need(t, "kustomize")
	dir := t.TempDir()
	build := func(kustomization string) []*yaml.Node {
		write(t, dir, "kustomization.yaml", kustomization)
		return documents(t, harness.Command{Dir: dir, Env: c.env}.Run(t, "kustomize", "build", "--enable-alpha-plugins", "--enable-exec").Stdout)
	}
	write(t, dir, "flux.yaml", c.text["flux.yaml"])
	write(t, dir, "berth.yaml", c.policy(
		"tolerations: [{key: platform, operator: Exists}]",
		"components:",
		"- name: source",
		"  select: {kind: Deployment, name: source-controller}",
		"  tolerations: [{key: storage, operator: Exists}]",
		"- name: controllers",
		"  select: {kind: Deployment, labelSelector: app.kubernetes.io/part-of=flux}",
		"  pullPolicy: Always",
		"  forcePullPolicy: true",
	))
	plain, got := build("resources: [flux.yaml]\n"), build("resources: [flux.yaml]\ntransformers: [berth.yaml]\n")

	for _, ref := range references(plain) {
		ref.node.Value = c.pin(ref)
	}
	want, controllers := withoutRecords(t, plain), 0
	for i, resource := range want {
		if resource["kind"] != "Deployment" && resource["kind"] != "Job" {
			continue
		}
		pod, name := podSpec(resource), field(plain[i], "metadata", "name").Value
		var tolerations []any
		if name == "source-controller" {
			tolerations = append(tolerations, object{"key": "storage", "operator": "Exists"})
		}
		pod["tolerations"] = append(tolerations, object{"key": "platform", "operator": "Exists"})
		if container := pod["containers"].([]any)[0].(object); resource["kind"] == "Deployment" {
			container["imagePullPolicy"] = "Always"
			if strings.Contains(container["image"].(string), "@sha256:") {
				controllers++
			}
		}
	}
	if diff := cmp.Diff(want, withoutRecords(t, got)); diff != "" || controllers != 6 {
		t.Errorf("with %d of 6 controllers (-want +got):\n%s", controllers, diff)
	}
}

func podSpec(workload object) object {
	return workload["spec"].(object)["template"].(object)["spec"].(object)
}
