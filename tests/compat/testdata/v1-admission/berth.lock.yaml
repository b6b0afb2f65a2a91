apiVersion: berth.fn/v1
kind: ImageLock
metadata:
  name: platform-lock
  annotations: {config.kubernetes.io/local-config: "true"}
spec:
  policy: platform
  images:
  - {image: "docker.io/library/busybox:1", digest: "sha256:0000000000000000000000000000000000000000000000000000000000000001"}
  - {image: "quay.io/acme/proxy:1", digest: "sha256:0000000000000000000000000000000000000000000000000000000000000002"}
