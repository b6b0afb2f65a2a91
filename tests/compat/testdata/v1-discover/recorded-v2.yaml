apiVersion: example.com/v1
kind: Widget
metadata:
  name: by-crd
  annotations:
    berth.fn/applied: |
      v2 policy discover
      spec
        pinned image, at imageName, crc 3e9e2f0-f7366f3-46ca4ff
        added pull policy, crc 500aa46
        added toleration dedicated, crc c4b51a2
spec:
  imageName: registry.example/app:1.0@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
  imagePullPolicy: IfNotPresent
  tolerations:
  - key: dedicated
    operator: Exists
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: by-name
  annotations:
    berth.fn/applied: |
      v2 policy discover
      data["agent.json"][doc=0]
        pinned image, crc 3e9e2f0-f7366f3-46ca4ff
data:
  agent.json: '{"image": "registry.example/app:1.0@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"}'
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  names: {kind: Widget}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
          spec:
            properties:
              imageName: {type: string}
              imagePullPolicy: {type: string}
              tolerations: {type: array, items: {x-kubernetes-preserve-unknown-fields: true}}
