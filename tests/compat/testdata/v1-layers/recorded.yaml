apiVersion: v1
kind: Pod
metadata:
  name: app
  annotations:
    berth.fn/applied: |
      v1
      {"policy":"base","setting":"images","path":"spec.containers[name=main].image","was":"registry.example/app:1.0","now":"second.example/cache/app:1.0@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","pin":"registry.example/app:1.0","mirror":{"policy":"overlay","was":"first.example/app"},"sum":"3f07da4f-f7366f35-46ca4ff9"}
spec:
  containers:
  - name: main
    image: second.example/cache/app:1.0@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
