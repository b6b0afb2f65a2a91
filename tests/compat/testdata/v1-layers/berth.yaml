apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata: {name: overlay}
spec:
  registries:
  - {host: registry.example, pullFrom: second.example/cache}
