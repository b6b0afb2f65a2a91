apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata: {name: accounts}
spec:
  images: [{match: "*"}]
  imagePullSecrets: [{name: new}]
  kinds:
  - group: example.com
    kind: Widget
    image: spec.image
    imagePullSecrets: spec.pullSecrets
    serviceAccountName: spec.runAs
    parts:
    - {name: worker, imagePullSecrets: "spec.workers[].pullSecrets", serviceAccountName: "spec.workers[].runAs"}
