apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata:
  name: platform
spec:
  images:
    - match: "*"
  nodeSelector: {pool: shared, os: linux}
  tolerations:
    - {key: platform, operator: Exists}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    berth.fn/applied: |
      v2 policy production
      spec.template.spec
        containers[name=web]
          pinned image, crc a477be0-0ecdda4-eee2b54
        added node label os, crc 8809974
        added node label pool, crc 9251ed6
        added toleration production, crc c090e6f
        added toleration platform, crc ae3b924
spec:
  template:
    spec:
      containers:
        - name: web
          image: nginx:1.27@sha256:ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb
      nodeSelector:
        os: linux
        pool: production
      tolerations:
        - key: production
          operator: Exists
        - key: platform
          operator: Exists
