kinds:
- group: policies.kubewarden.io
  kind: PolicyServer
  versions: [v1]
  image: spec.image
  tolerations: spec.tolerations
- group: policies.kubewarden.io
  kind: PolicyServer
  versions: [v1alpha2]
  image: spec.image

embedded:
- configMapKey: policyserver-*.yaml
