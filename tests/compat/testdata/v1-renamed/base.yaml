apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata: {name: base}
spec:
  images:
  - {match: "*", newTag: "2.0", pin: false}
