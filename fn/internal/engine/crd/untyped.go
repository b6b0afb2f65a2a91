package crd

import (
	"strings"
	"sync"

	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// To keep their CRDs small, operators often leave a Kubernetes type untyped:
//
//	podTemplate: {type: object, x-kubernetes-preserve-unknown-fields: true}
//
// This file recognises such a type by its path, and supplies the schema that was left out.

// kubernetesPath matches the end of a path that leads to a Kubernetes type. It has a group for
// each of kubernetesTypes.
var kubernetesPath = memo.Regexp(`(?i)\.(?:` +
	// A workload's spec: .deployment.spec
	`((?:deployment|statefulset|daemonset)\.spec)|` +
	// A pod template: .deployment.spec.template, .podTemplate
	`((?:deployment|statefulset|daemonset)\.spec\.template|podtemplate(?:spec)?)|` +
	// A pod spec: .deployment.spec.template.spec, .podTemplate.spec, .podTemplates.[].spec, .podSpec
	`((?:deployment|statefulset|daemonset)\.spec\.template\.spec|podtemplate(?:spec|s\.\[\])?\.spec|podspec))$`)

// kubernetesTypes returns the schemas of a workload's spec, a pod template and a pod spec, in that
// order. They have only the fields that the rules read.
var kubernetesTypes = sync.OnceValue(func() []*yamledit.Node {
	stream, err := yamledit.Parse(`
- properties:
    template: &template
      properties:
        spec: &spec
          properties:
            initContainers: &list {type: array, items: {x-kubernetes-preserve-unknown-fields: true}}
            containers: *list
            tolerations: *list
            nodeSelector: {additionalProperties: {type: string}}
            imagePullSecrets: *list
- *template
- *spec
`)
	if err != nil {
		panic(err) // The text is constant, so the tests notice.
	}
	return stream.Docs()[0].Items()
})

// withKubernetesType returns the schema of the Kubernetes type that an untyped schema at a place
// stands for. It returns any other schema as it is.
func withKubernetesType(s schema, at place) schema {
	if !s.isUntyped() {
		return s
	}
	match := kubernetesPath().FindStringSubmatch("." + strings.Join(at.steps, "."))
	if match == nil {
		return s
	}
	return schema{Node: kubernetesTypes()[firstMatched(match[1:])]}
}
