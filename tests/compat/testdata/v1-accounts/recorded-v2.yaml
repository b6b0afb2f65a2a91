apiVersion: v1
kind: ServiceAccount
metadata:
  name: app
imagePullSecrets: [{name: app}]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: worker
imagePullSecrets: [{name: worker}]
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: app
  annotations:
    berth.fn/applied: |
      v2 policy accounts
      spec
        pinned image, crc 3e9e2f0-f7366f3-46ca4ff
        added pull secret new, at pullSecrets, crc 9a1cd8d
        added pull secret app, at pullSecrets, crc 348fe6d
        workers[0]
          added pull secret new, at pullSecrets, crc 9a1cd8d
          added pull secret worker, at pullSecrets, crc 4d845a2
spec:
  image: registry.example/app:1.0@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
  runAs: app
  workers:
  - runAs: worker
    pullSecrets:
    - name: new
    - name: worker
  pullSecrets:
  - name: new
  - name: app
