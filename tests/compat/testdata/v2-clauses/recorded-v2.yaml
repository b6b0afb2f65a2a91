apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: app
  annotations:
    berth.fn/applied: |
      v2 policy clauses
      spec
        added post-renderer, crc 62fc16e-ae603c6
          with a pin of registry.example/app:1.0, adopted crc 46ca4ff, crc 36c0f2a-ba4a5cc
spec:
  chart:
    spec:
      chart: ./chart
      sourceRef: {kind: GitRepository, name: flux-system}
  postRenderers:
  - kustomize:
      images:
      - digest: sha256:cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc
        name: registry\.example/app:1\.0@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa$
        newTag: "1.0"
---
apiVersion: v1
kind: Pod
metadata:
  name: layered
  annotations:
    berth.fn/applied: |
      v2 policy clauses
      spec
        containers[name=adopted]
          pinned image, copy of far.example/app, digest was same, in mirror mirror.example, crc aecc328-f7366f3-c40a555
          added pull policy, policy base, crc a8a46dd
        containers[name=fixed]
          changed image, name was registry.example/fixed, digest was "", in mirror other.example, source other.example/fixed, renamed to registry.example/fixed:1.0@same by base, crc cab24b6-f7366f3-1afb664
          added pull policy, policy base, crc a8a46dd
        containers[name=latest]
          pinned image, crc 1fdab06-939d916-64bb6fd
          added pull policy, policy base, crc a8a46dd
        containers[name=twin]
          confirmed image, crc 1fdab06-f7366f3-64bb6fd
          added pull policy, policy base, crc a8a46dd
spec:
  containers:
  - name: fixed
    image: other.example/fixed:1.0@sha256:dddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddd
    imagePullPolicy: Always
  - name: latest
    image: registry.example/twin:latest@sha256:eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee
    imagePullPolicy: Always
  - name: twin
    image: registry.example/twin:1.0@sha256:eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee
    imagePullPolicy: Always
  - name: adopted
    image: mirror.example/app:1.0@sha256:bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb
    imagePullPolicy: Always
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: widget
  annotations:
    berth.fn/applied: |
      v2 policy clauses
      spec.placement.pods
        added toleration of any taint, new keys 3, crc 2c44ed2
spec:
  size: 1
  placement:
    pods:
      tolerations:
      - operator: Exists
