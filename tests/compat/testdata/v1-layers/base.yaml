apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata: {name: base}
spec:
  images:
  - match: "*"
  registries:
  - {host: registry.example, pullFrom: first.example}
