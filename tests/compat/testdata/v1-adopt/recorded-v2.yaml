apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    berth.fn/applied: |
      v2 policy platform
      spec.template.spec.containers[name=moved]
        pinned image, digest was sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa, crc 3e9e2f0-f7366f3-ba4a5cc
spec:
  template:
    spec:
      containers:
      - name: moved
        image: registry.example/app:1.0@sha256:cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc
      - name: locked
        image: registry.example/app:1.0@sha256:bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb
      - name: new
        image: registry.example/app:2.0@sha256:dddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddd
