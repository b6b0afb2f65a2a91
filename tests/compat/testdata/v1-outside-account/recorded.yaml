apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  annotations:
    berth.fn/applied: |
      v1
      {"policy":"platform","setting":"imagePullSecrets","path":"spec.template.spec.imagePullSecrets","now":{"name":"mirror"},"created":1,"sum":"efd7da0a"}
      {"policy":"platform","setting":"imagePullSecrets","path":"spec.template.spec.imagePullSecrets","now":{"name":"team"},"created":1,"account":"default","sum":"a3c7d839"}
spec:
  template:
    spec:
      containers:
      - name: main
        image: registry.example/app:1.0
      imagePullSecrets:
      - name: mirror
      - name: team
