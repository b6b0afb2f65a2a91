apiVersion: v1
kind: Pod
metadata:
  name: shop
  annotations:
    berth.fn/applied: |
      v2 policy frozen
      spec.containers[name=shop]
        pinned image, crc 3922f67-f7366f3-5b7ef4e
spec:
  containers:
  - name: shop
    image: registry.example/shop:1.0@sha256:7777777777777777777777777777777777777777777777777777777777777777
