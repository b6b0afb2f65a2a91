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
      v1
      {"policy":"accounts","setting":"images","path":"spec.image","was":"registry.example/app:1.0","now":"registry.example/app:1.0@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","pin":"registry.example/app:1.0","sum":"3e9e2f07-f7366f35-46ca4ff9"}
      {"policy":"accounts","setting":"imagePullSecrets","path":"spec.pullSecrets","now":{"name":"new"},"created":1,"sum":"ca7c7277"}
      {"policy":"accounts","setting":"imagePullSecrets","path":"spec.pullSecrets","now":{"name":"app"},"created":1,"sum":"2aa4548e"}
      {"policy":"accounts","setting":"imagePullSecrets","path":"spec.workers[0].pullSecrets","now":{"name":"new"},"created":1,"sum":"ca7c7277"}
      {"policy":"accounts","setting":"imagePullSecrets","path":"spec.workers[0].pullSecrets","now":{"name":"worker"},"created":1,"sum":"6331d744"}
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
