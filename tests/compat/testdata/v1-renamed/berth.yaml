apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata: {name: overlay}
spec:
  images:
  - {match: "*:2.0", newName: copy.example/app, pin: false}
