apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  annotations:
    berth.fn/applied: |
      v2 policy platform
      spec.template.spec
        added pull secret mirror, crc ebcc24e
        added pull secret team, from account default, crc 4fece41
spec:
  template:
    spec:
      containers:
      - name: main
        image: registry.example/app:1.0
      imagePullSecrets:
      - name: mirror
      - name: team
