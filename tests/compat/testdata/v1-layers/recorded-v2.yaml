apiVersion: v1
kind: Pod
metadata:
  name: app
  annotations:
    berth.fn/applied: |
      v2 policy base
      spec.containers[name=main]
        pinned image, copy of registry.example/app, in mirror second.example/cache, mirrored from first.example/app by overlay, crc 3f07da4-f7366f3-46ca4ff
spec:
  containers:
  - name: main
    image: second.example/cache/app:1.0@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
