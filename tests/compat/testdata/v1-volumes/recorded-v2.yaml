apiVersion: example.com/v1
kind: Widget
metadata:
  name: app
  annotations:
    berth.fn/applied: |
      v2 policy volumes
      spec
        appended pull secret new, at pullSecrets, crc b86df7f
        volumes[name=model].image
          pinned image, at reference, crc 3e9e2f0-f7366f3-46ca4ff
        workers[0]
          added pull secret new, at pullSecrets, crc b86df7f
          volumes[name=model].image
            pinned image, at reference, crc 3e9e2f0-f7366f3-46ca4ff
spec:
  pullSecrets: [own, new]
  volumes:
  - name: model
    image: {reference: registry.example/app:1.0@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
  workers:
  - volumes:
    - name: model
      image: {reference: registry.example/app:1.0@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
    pullSecrets:
    - new
