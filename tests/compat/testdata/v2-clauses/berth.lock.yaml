apiVersion: berth.fn/v1
kind: ImageLock
metadata: {name: clauses-lock}
spec:
  images:
  - image: registry.example/app:1.0
    adopted: sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
    digest: sha256:cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc
  - image: registry.example/twin:latest
    digest: sha256:eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee
