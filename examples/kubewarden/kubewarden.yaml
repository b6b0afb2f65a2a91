apiVersion: policies.kubewarden.io/v1
kind: PolicyServer
metadata:
  name: tenants
spec:
  image: ghcr.io/kubewarden/policy-server:v1.29.0
  replicas: 2
---
# Newer charts ship the default server as text.
apiVersion: v1
kind: ConfigMap
metadata:
  name: kubewarden-defaults
data:
  policyserver-default.yaml: |
    apiVersion: policies.kubewarden.io/v1
    kind: PolicyServer
    metadata:
      name: default
    spec:
      image: ghcr.io/kubewarden/policy-server:v1.29.0
      replicas: 1
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: no-privileged-pods
spec:
  module: ghcr.io/kubewarden/policies/pod-privileged:v1.0.0 # Wasm, not an image
  mutating: false
  rules:
    - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
