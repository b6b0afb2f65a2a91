package properties

import (
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

var authoredDigest = "sha256:" + strings.Repeat("a", 64)

// manifests generates a stream of resources.
func (c *trial) manifests() string {
	stream := strings.Join(c.documents(), "---\n")
	if c.oneIn(8) {
		stream = strings.ReplaceAll(stream, "\n", "\r\n")
	}
	return c.note("manifests", stream)
}

func (c *trial) documents() []string {
	a := &author{trial: c}
	return several(c.dice, 1, 3, func(int) string {
		a.anchors = nil
		if !c.oneIn(8) {
			return c.write(a.resource())
		}
		items := several(c.dice, 1, 2, func(int) *node { return a.resource() })
		return c.write(fields{{"apiVersion", str("v1")}, {"kind", str("List")}, {"items", list(items...)}}.node())
	})
}

// author writes resources. Its methods are called in the order of the text, so
// that an anchor comes before its aliases.
type author struct {
	*trial
	count   int
	anchors map[string]*node
}

func (a *author) resource() *node {
	defer a.enter()()
	return pick(a.dice, a.workload, a.workload, a.workload, a.kubeArmor, a.workflow, a.pipelineRun, a.configMap, a.widget)()
}

func (a *author) object(apiVersion, kind, key string, body func() *node) *node {
	a.count++
	metadata := fields{
		{"name", str(fmt.Sprintf("r%d", a.count))},
		{"labels", a.maybe("labels", func() *node { return literal(pick(a.dice, "tier: web", "tier: db", "berth.fn/enabled: 'true'")) }, "{}")},
		{"annotations", a.maybe("annotations", func() *node {
			return literal(pick(a.dice, "note: kept", "note: kept", "berth.fn/update: manual", "berth.fn/enabled: 'false'"))
		}, "{}")},
	}
	return fields{{"apiVersion", str(apiVersion)}, {"kind", str(kind)}, {"metadata", metadata.node()}, {key, body()}}.node()
}

// maybe leaves a field out, leaves it empty in one of the possible ways, or fills it.
func (a *author) maybe(role string, build func() *node, empty string) *node {
	defer a.enter()()
	switch a.roll(8) {
	case 5, 6:
		return a.shared(role, build)
	case 7:
		if a.oneIn(2) {
			return literal(empty)
		}
		return bare(pick(a.dice, "null", "~", ""))
	}
	return nil
}

// shared builds a value, perhaps with an anchor, or refers to an earlier one of
// the same role.
func (a *author) shared(role string, build func() *node) *node {
	defer a.enter()()
	if anchor := a.anchors[role]; anchor != nil && !a.oneIn(3) {
		return &node{Kind: yaml.AliasNode, Value: anchor.Anchor, Alias: anchor}
	}
	n := build()
	if a.oneIn(4) {
		if a.count++; a.anchors == nil {
			a.anchors = map[string]*node{}
		}
		n.Anchor, a.anchors[role] = fmt.Sprintf("%s%d", role, a.count), n
	}
	return n
}

func (a *author) reference() string {
	return pick(a.dice, "nginx:1.0", "nginx", "ghcr.io/org/app:1.0", "ghcr.io/org/app:2.0", "docker.io/library/nginx:1.0", "bitnami/redis:latest",
		"quay.io/org/tool:2.0", "quay.io/org/tool:3.0@"+authoredDigest, "nginx@"+authoredDigest)
}

func (a *author) image() *node {
	return a.shared("image", func() *node {
		if a.oneIn(15) {
			return str(pick(a.dice, "auto", "$(IMAGE)"))
		}
		return str(a.reference())
	})
}

func (a *author) pullPolicy() *node {
	return a.maybe("pull", func() *node { return str(pick(a.dice, pullPolicies...)) }, `""`)
}

func (a *author) tolerations() *node {
	return a.maybe("tolerations", func() *node {
		return list(several(a.dice, 1, 2, func(int) *node {
			return literal(pick(a.dice, append(tolerations[:2:2], "{key: authored, operator: Exists}")...))
		})...)
	}, "[]")
}

// scheduling returns the three pod settings.
func (a *author) scheduling() fields {
	return fields{
		{"tolerations", a.tolerations()},
		{"nodeSelector", a.maybe("nodes", func() *node { return literal(pick(a.dice, "disk: hdd", "zone: a")) }, "{}")},
		{"imagePullSecrets", a.maybe("secrets", func() *node { return literal(pick(a.dice, "[{name: own}]", "[{name: pull}]")) }, "[]")},
	}
}

// container is named unless name is "".
func (a *author) container(name string) *node {
	defer a.enter()()
	var fs fields
	if name != "" {
		fs = fields{{"name", str(name)}}
	}
	if base := a.anchors["container"]; base != nil && a.oneIn(2) {
		fs = append(fs, field{"<<", &node{Kind: yaml.AliasNode, Value: base.Anchor, Alias: base}})
		return fs.node()
	}
	return a.shared("container", func() *node {
		fs = append(fs, field{"image", a.image()}, field{"imagePullPolicy", a.pullPolicy()})
		if a.oneIn(4) {
			variable, value := pick(a.dice, "RELATED_IMAGE_A", "HELPER_IMAGE", "OTHER"), a.reference()
			if variable == "HELPER_IMAGE" && a.oneIn(2) {
				value = fmt.Sprintf("a=%s\nb=%s\n", value, a.reference())
			}
			fs = append(fs, field{"env", list(fields{{"name", str(variable)}, {"value", str(value)}}.node())})
		}
		if a.oneIn(5) {
			args := list(str("--verbose"), str("--engine-image="+a.reference()), str("--engine-image"), str(a.reference()))
			fs = append(fs, field{"args", args})
		}
		return fs.node()
	})
}

func (a *author) containers(prefix string, least int) *node {
	items := several(a.dice, least, 2, func(i int) *node {
		if prefix == "" {
			return a.container("")
		}
		return a.container(fmt.Sprintf("%s%d", prefix, i))
	})
	if items == nil {
		return nil
	}
	return list(items...)
}

func (a *author) podSpec() *node {
	return a.shared("pod", func() *node {
		var fs fields
		early := a.oneIn(3)
		if early {
			fs = a.scheduling()
		}
		if fs = append(fs, field{"containers", a.containers("c", 1)}); a.oneIn(4) {
			fs = append(fs, field{"initContainers", a.containers("init", 1)})
		}
		if a.oneIn(8) {
			volume := fields{{"reference", a.image()}, {"pullPolicy", a.pullPolicy()}}
			fs = append(fs, field{"volumes", list(fields{{"name", str("data")}, {"image", volume.node()}}.node())})
		}
		if !early {
			fs = append(fs, a.scheduling()...)
		}
		return fs.node()
	})
}

func (a *author) workload() *node {
	kind := pick(a.dice, "v1 Pod", "apps/v1 Deployment template.spec", "apps/v1 DaemonSet template.spec", "apps/v1 StatefulSet template.spec",
		"batch/v1 Job template.spec", "batch/v1 CronJob jobTemplate.spec.template.spec", "other.example/v1 Runner podTemplate.spec")
	words := strings.Fields(kind)
	return a.object(words[0], words[1], "spec", func() *node {
		if len(words) == 2 {
			return a.podSpec()
		}
		return nest(words[2], a.podSpec())
	})
}

func (a *author) kubeArmor() *node {
	return a.object("operator.kubearmor.com/v1", "KubeArmorConfig", "spec", func() *node {
		fs := fields{{"globalTolerations", a.tolerations()}}
		for _, part := range []string{"kubearmorImage", "kubearmorInitImage", "kubearmorRelayImage"} {
			fs = append(fs, field{part, a.maybe("part", func() *node {
				return append(fields{{"image", a.image()}, {"imagePullPolicy", a.pullPolicy()}}, a.scheduling()...).node()
			}, "{}")})
		}
		return fs.node()
	})
}

func (a *author) workflow() *node {
	return a.object("argoproj.io/v1alpha1", "WorkflowTemplate", "spec", func() *node {
		fs := a.scheduling()
		if a.oneIn(4) {
			fs = append(fs, field{"templateDefaults", nest("container", a.container(""))})
		}
		templates := several(a.dice, 1, 3, func(i int) *node {
			body := field{"steps", literal("[[{name: s, template: t0}]]")}
			if i == 0 || a.oneIn(2) {
				body = field{pick(a.dice, "container", "script"), a.container("")}
			}
			return fields{{"name", str(fmt.Sprintf("t%d", i))}, body, {"tolerations", a.tolerations()}}.node()
		})
		return append(fs, field{"templates", list(templates...)}).node()
	})
}

func (a *author) pipelineRun() *node {
	return a.object("tekton.dev/v1", "PipelineRun", "spec", func() *node {
		pod := func() *node { return a.scheduling().node() }
		task := fields{
			{"stepTemplate", a.maybe("step", func() *node { return fields{{"image", a.image()}, {"imagePullPolicy", a.pullPolicy()}}.node() }, "{}")},
			{"steps", a.containers(pick(a.dice, "c", ""), 1)},
		}
		return fields{
			{"pipelineSpec", nest("tasks", list(fields{{"name", str("build")}, {"taskSpec", task.node()}}.node()))},
			{"taskRunTemplate", a.maybe("template", func() *node { return nest("podTemplate", pod()) }, "{}")},
			{"taskRunSpecs", a.maybe("runs", func() *node {
				return list(fields{{"pipelineTaskName", str("build")}, {"podTemplate", a.maybe("run", pod, "{}")}}.node())
			}, "[]")},
		}.node()
	})
}

// configMap holds a PolicyServer as text, as Kubewarden's chart does.
func (a *author) configMap() *node {
	return a.object("v1", "ConfigMap", "data", func() *node {
		inner := &author{trial: a.trial}
		server := inner.object("policies.kubewarden.io/v1", "PolicyServer", "spec", func() *node {
			return fields{{"image", inner.image()}, {"tolerations", inner.tolerations()}}.node()
		})
		return fields{{"policyserver-default.yaml", str(a.write(server))}, {"engine", str(a.reference())}}.node()
	})
}

// widget is of a kind that some policies describe.
func (a *author) widget() *node {
	return a.object("example.com/v1", "Widget", "spec", func() *node {
		return fields{
			{"workers", list(several(a.dice, 1, 2, func(int) *node { return nest("pod", a.podSpec()) })...)},
			{"api", a.maybe("api", func() *node { return fields{{"image", a.image()}, {"tolerations", a.tolerations()}}.node() }, "{}")},
		}.node()
	})
}
