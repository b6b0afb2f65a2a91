apiVersion: v1
kind: Pod
metadata:
  name: shell
  annotations:
    berth.fn/applied: |
      v2 policy platform
      spec
        containers[name=main]
          pinned image, crc 8507fae-83dcefb-8cc8fef
        added toleration dedicated, crc 8c31c7b
spec:
  containers:
  - name: main
    image: busybox:1@sha256:0000000000000000000000000000000000000000000000000000000000000001
  tolerations:
  - key: dedicated
    operator: Exists
    effect: NoExecute
    tolerationSeconds: 60
