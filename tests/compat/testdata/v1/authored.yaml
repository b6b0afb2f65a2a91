apiVersion: apps/v1
kind: Deployment
metadata:
  name: prod-web
  namespace: prod
  labels: {berth.fn/enabled: "true", tier: front}
  annotations:
    internal.config.kubernetes.io/previousNames: web
    internal.config.kubernetes.io/previousNamespaces: shop
spec:
  template:
    spec:
      initContainers:
      - &setup
        name: setup
        image: busybox
        imagePullPolicy: ""
      - <<: *setup
        name: migrate
      - {<<: *setup, name: warm}
      containers:
      - name: proxy
        image: nginx:1.27 # in front of the shop
        imagePullPolicy: Never
        args: [--engine-image=registry.example/old:1.0]
        env:
        - name: HELPER_IMAGES
          value: |
            first=registry.example/app:1.0
            second=registry.example/app:1.0
      tolerations:
      - {key: authored, operator: Exists}
      nodeSelector: ~
---
apiVersion: v1
kind: Pod
metadata:
  name: anchors
  labels: {berth.fn/enabled: "true"}
  annotations: {}
spec:
  containers:
  - &first
    name: first
    image: &image registry.example/arm:1.0
  - <<: *first
    name: second
    image: registry.example/signed:1.0
  - {name: third, image: "registry.example/fixed:1.0"}
  - {name: fourth, image: "registry.example/dev/tool:1.0"}
  hostname: *image
  overhead: {note: *image}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: embedded
  labels: {berth.fn/enabled: "true"}
data:
  pod.yaml: |
    apiVersion: v1
    kind: Pod
    metadata: {name: inner}
    spec:
      containers:
      - name: app
        image: registry.example/app:1.0
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: widget
  labels: {berth.fn/enabled: "true"}
spec:
  gadget: gadget
  sealed: true
  replicas: 2
  banner: {image: "registry.example/picture:1.0"}
  fresh: [fresh]
  base:
    image: registry.example/app:1.0
  steps:
  - name: build
  pods:
  - containers:
    - name: fresh
      image: registry.example/app:1.0
  api:
    image: registry.example/app:1.0
  proxy:
    image: registry.example/app:1.0
  workers:
  - name: first
    container:
      image: registry.example/app:1.0
    next: [second]
  - name: second
    container:
      image: registry.example/app:1.0
---
apiVersion: example.com/v1
kind: Gadget
metadata:
  name: gadget
  labels: {berth.fn/enabled: "true"}
spec:
  image: registry.example/app:1.0
  command: run --with registry.example/app:1.0
  defaults:
    tolerations:
    - {key: inherited, operator: Exists}
---
apiVersion: example.com/v1
kind: Poster
metadata:
  name: poster
  labels: {berth.fn/enabled: "true"}
spec:
  image: registry.example/picture:1.0
---
apiVersion: v1
kind: Pod
metadata:
  name: not-opted-in
spec:
  containers:
  - name: app
    image: registry.example/app:1.0
