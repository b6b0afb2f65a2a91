apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: app
  annotations:
    berth.fn/applied: |
      v2 policy charts
      spec
        added post-renderer, crc fc5776e-7b5c8bd
          with a pin of registry.example/app:v1, crc fee2f78-858fc7f
spec:
  chart:
    spec:
      chart: ./chart
      sourceRef: {kind: GitRepository, name: flux-system}
  values:
    tag: v1
  postRenderers:
  - kustomize:
      images:
      - digest: sha256:1111111111111111111111111111111111111111111111111111111111111111
        name: registry\.example/app:v1$
        newTag: v1
      patches:
      - patch: |
          # Copies fields into annotations, by which the patches below select. An absent field gives null.
          - {op: copy, from: /spec/tolerations, path: /metadata/annotations/berth.tolerations}
        target:
          group: ()
          kind: Pod
          name: app-34
      - patch: |
          - {op: add, path: /spec/tolerations, value: []}
          - {op: add, path: /metadata/annotations/berth.tolerations, value: ""}
        target:
          annotationSelector: berth.tolerations=null
          group: ()
          kind: Pod
          name: app-34
      - patch: |
          - {op: add, path: /spec/tolerations/-, value: {key: dedicated, operator: Exists}}
        target:
          annotationSelector: berth.tolerations=
          group: ()
          kind: Pod
          name: app-34
      - patch: |
          # Removes those annotations, whether or not they were set.
          - {op: add, path: /metadata/annotations/berth.tolerations, value: ""}
          - {op: remove, path: /metadata/annotations/berth.tolerations}
        target:
          group: ()
          kind: Pod
          name: app-34
