apiVersion: berth.fn/v1
kind: ImageLock
metadata:
  name: shop-lock
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  policy: shop
  images:
  - image: docker.io/library/nginx:1.27
    digest: sha256:b01eb4d0300b7ae9234c971a66cd4472a1c3b3d619ab2d17d182ed574c7380be
  - image: docker.io/library/redis:latest
    digest: sha256:7db4eaa37f0c297e483687c2bd0a01e46d16879e759ee5df98cff6066d1a7114
