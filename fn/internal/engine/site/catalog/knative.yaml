kinds:
- &service
  group: serving.knative.dev
  kind: Service
  podSpecs: [spec.template.spec]
  withhold:
  - setting: tolerations
    why: "Knative rejects tolerations unless its flag kubernetes.podspec-tolerations is on: if it is, describe the kind in the policy's kinds"
  - setting: nodeSelector
    why: "Knative rejects a node selector unless its flag kubernetes.podspec-nodeselector is on: if it is, describe the kind in the policy's kinds"
  immutable:
    when: spec.template.metadata.name
    why: "Knative rejects a changed template that keeps its name: rename the template or remove its name"
- {<<: *service, kind: Configuration}
- <<: *service
  kind: Revision
  podSpecs: [spec]
  immutable: {why: "a live Revision cannot be changed: create a new one"}

embedded:
- {configMapKey: queue-sidecar-image, select: {name: config-deployment}}
