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
spec:
  image: registry.example/app:1.0
  runAs: app
  workers:
  - runAs: worker
