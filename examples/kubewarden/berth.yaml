apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata:
  name: kubewarden
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  images:
    - match: ghcr.io/kubewarden/policy-server
      newTag: v1.30.0
    - match: "*"
  registries: # the examples' test registry; leave this out for real images
    - host: ghcr.io
      resolveFrom: 127.0.0.1:5055
