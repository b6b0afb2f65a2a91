apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    berth.fn/applied: |
      v2 policy production
      spec.template.spec.containers[name=web]
        pinned image, crc a477be0-0ecdda4-eee2b54
spec:
  template:
    spec:
      containers:
        - name: web
          image: nginx:1.27@sha256:ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb
        - name: preview
          image: ${PREVIEW_IMAGE}
