apiVersion: berth.fn/v1
kind: ImageLock
metadata: {name: any-lock}
spec:
  images:
  - image: registry.example/app:1.0
    digest: sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
