apiVersion: v1
kind: Pod
metadata:
  name: app
  annotations:
    berth.fn/applied: |
      v1
      {"policy":"overlay","setting":"images","path":"spec.containers[name=main].image","was":"registry.example/app:1.0","now":"copy.example/app:2.0","source":"copy.example/app","under":[{"policy":"base","image":"registry.example/app:2.0"}],"sum":"04931788-f570d16c-00000000"}
spec:
  containers:
  - name: main
    image: copy.example/app:2.0
