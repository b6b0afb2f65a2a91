apiVersion: v1
kind: Pod
metadata:
  name: shell
  annotations:
    berth.fn/applied: |
      v1
      {"policy":"platform","setting":"images","path":"spec.containers[name=main].image","was":"busybox:1","now":"busybox:1@sha256:0000000000000000000000000000000000000000000000000000000000000001","pin":"docker.io/library/busybox:1","sum":"8507fae1-83dcefb7-8cc8fef1"}
      {"policy":"platform","setting":"tolerations","path":"spec.tolerations","now":{"key":"dedicated","operator":"Exists","effect":"NoExecute","tolerationSeconds":60},"created":1,"sum":"2bc308f9"}
spec:
  containers:
  - name: main
    image: busybox:1@sha256:0000000000000000000000000000000000000000000000000000000000000001
  tolerations:
  - key: dedicated
    operator: Exists
    effect: NoExecute
    tolerationSeconds: 60
