apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata:
  name: shop
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  images:
    - match: "*"
  tolerations:
    - {key: dedicated, value: shop, effect: NoSchedule}
  registries: # the examples' test registry; leave this out for real images
    - host: ghcr.io
      resolveFrom: 127.0.0.1:5055
