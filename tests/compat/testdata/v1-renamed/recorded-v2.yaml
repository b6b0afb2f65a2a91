apiVersion: v1
kind: Pod
metadata:
  name: app
  annotations:
    berth.fn/applied: |
      v2 policy overlay
      spec.containers[name=main]
        changed image, name was registry.example/app, tag was 1.0, in mirror copy.example, source copy.example/app, renamed to registry.example/app:2.0 by base, crc 0493178-f570d16-0000000
spec:
  containers:
  - name: main
    image: copy.example/app:2.0
