apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata:
  name: sidecars
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  images:
    - match: "*"
  pullPolicy: IfNotPresent
  registries: # the examples' test registry; leave this out for real images
    - host: docker.io
      resolveFrom: 127.0.0.1:5055
