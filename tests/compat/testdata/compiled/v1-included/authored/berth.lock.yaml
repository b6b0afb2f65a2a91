apiVersion: berth.fn/v1
kind: ImageLock
metadata:
  name: platform
spec:
  images:
    - image: registry.example.com/web:1
      digest: sha256:4b5e57f6eb2f42b9039b3d1e13929295f231749c510cbe341cd68036d9af97e2
