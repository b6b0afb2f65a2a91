apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata:
  name: prod
spec:
  extends: platform
