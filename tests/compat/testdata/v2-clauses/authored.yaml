apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: app
spec:
  chart:
    spec:
      chart: ./chart
      sourceRef: {kind: GitRepository, name: flux-system}
---
apiVersion: v1
kind: Pod
metadata:
  name: layered
spec:
  containers:
  - name: fixed
    image: registry.example/fixed:1.0
  - name: latest
    image: registry.example/twin:latest
  - name: twin
    image: registry.example/twin:1.0@sha256:eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee
  - name: adopted
    image: far.example/app:1.0@sha256:bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: widget
spec:
  size: 1
