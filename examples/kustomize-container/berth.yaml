apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata:
  name: shop
  annotations:
    config.kubernetes.io/local-config: "true"
    config.kubernetes.io/function: |
      container:
        image: localhost/berth:dev
spec:
  images:
    - match: "*"
  pullPolicy: IfNotPresent
  components:
    - name: web
      select: {kind: Deployment, name: web}
      tolerations:
        - {key: dedicated, value: web, effect: NoSchedule}
  registries: # the examples' test registry; leave this out for real images
    - host: docker.io
      resolveFrom: 127.0.0.1:5055
