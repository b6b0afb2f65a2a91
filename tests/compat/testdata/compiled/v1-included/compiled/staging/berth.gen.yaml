# Written by `berth compile`. Do not edit it: change the policy, and compile again.
# If a test below fails the build, the manifests have changed. Compile again.
apiVersion: builtin
kind: PatchTransformer
metadata:
  name: berth-web-tolerations
target:
  group: apps
  kind: Deployment
  name: web
patch: |
  - {op: test, path: /spec/template/spec/tolerations, value: null}
  - {op: add, path: /spec/template/spec/tolerations, value: [{key: dedicated, operator: Exists}]}
---
apiVersion: builtin
kind: ImageTagTransformer
metadata:
  name: berth-web-1
imageTag:
  name: registry\.example\.com/web:1$
  newTag: "1"
  digest: sha256:4b5e57f6eb2f42b9039b3d1e13929295f231749c510cbe341cd68036d9af97e2
