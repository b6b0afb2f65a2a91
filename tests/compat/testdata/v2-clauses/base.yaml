apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata: {name: base}
spec:
  images:
  - {match: registry.example/fixed, digest: "sha256:dddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddd"}
  components:
  - name: layered
    select: {name: layered}
    pullPolicy: Always
