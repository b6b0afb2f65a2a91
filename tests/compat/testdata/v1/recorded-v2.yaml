apiVersion: apps/v1
kind: Deployment
metadata:
  name: prod-web
  namespace: prod
  labels: {berth.fn/enabled: "true", tier: front}
  annotations:
    internal.config.kubernetes.io/previousNames: web
    internal.config.kubernetes.io/previousNamespaces: shop
    berth.fn/applied: |
      v2 policy frozen, former name web, former namespace shop
      spec.template.spec
        containers[name=proxy]
          pinned image, at args[0], name was registry.example/old, tag was 1.0, crc 9c131b8-f570d16-253efd7
          env[name=HELPER_IMAGES]
            pinned image, at value, crc 3e9e2f0-f7366f3-790fd4c
            pinned image, at value, occurrence 2, crc 3e9e2f0-f7366f3-790fd4c
          pinned image, copy of nginx, tag was 1.27, in mirror mirror.example/hub, crc 8bcd269-9e72c7d-074fdd5
          replaced pull policy, was Never, crc a8a46dd
        added pull secret web, crc 87e5454
        added pull secret mirror, crc ebcc24e
        initContainers[name=migrate]
          pinned image, copy of busybox, for tag latest, tag was "", in mirror mirror.example/hub, crc 38a426b-939d916-858fc7f
          replaced pull policy, was "", crc a8a46dd
        initContainers[name=setup]
          pinned image, copy of busybox, for tag latest, tag was "", in mirror mirror.example/hub, crc 38a426b-939d916-858fc7f
          replaced pull policy, was "", crc 500aa46
        initContainers[name=warm]
          pinned image, copy of busybox, for tag latest, tag was "", in mirror mirror.example/hub, crc 38a426b-939d916-858fc7f
          replaced pull policy, was "", crc a8a46dd
        appended node label pool, null was ~, crc acd7998
        appended node label, at nodeSelector["kubernetes.io/os"], null was ~, crc 8809974
        appended toleration dedicated, crc 17fe903
        appended toleration shared, crc fd281de
spec:
  template:
    spec:
      initContainers:
      - &setup
        name: setup
        image: mirror.example/hub/library/busybox@sha256:1111111111111111111111111111111111111111111111111111111111111111
        imagePullPolicy: "IfNotPresent"
      - <<: *setup
        name: migrate
        imagePullPolicy: Always # berth: overrides <<
      - {<<: *setup, name: warm, imagePullPolicy: &berth-1-override Always}
      containers:
      - name: proxy
        image: mirror.example/hub/library/nginx:1.28@sha256:2222222222222222222222222222222222222222222222222222222222222222 # in front of the shop
        imagePullPolicy: Always
        args: [--engine-image=registry.example/new:2.0@sha256:6666666666666666666666666666666666666666666666666666666666666666]
        env:
        - name: HELPER_IMAGES
          value: |
            first=registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333
            second=registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333
      tolerations:
      - {key: authored, operator: Exists}
      - key: dedicated
        operator: Equal
        value: web
        effect: NoExecute
        tolerationSeconds: 30
      - key: shared
        value: "true"
      nodeSelector:
        pool: "1"
        kubernetes.io/os: linux
      imagePullSecrets:
      - name: web
      - name: mirror
---
apiVersion: v1
kind: Pod
metadata:
  name: anchors
  labels: {berth.fn/enabled: "true"}
  annotations:
    berth.fn/applied: |
      v2 policy frozen, annotations were {}
      spec
        containers[name=first]
          pinned image, platform linux/arm64, update manual, crc 6fae215-f7366f3-d9beee4
          added pull policy, crc 500aa46
        containers[name=fourth]
          added pull policy, crc 500aa46
        containers[name=second]
          pinned image, crc 0199ac4-f7366f3-a7fee7d
          added pull policy, crc 500aa46
        containers[name=third]
          changed image, digest was "", crc 663e28e-f7366f3-e67b757
          added pull policy, crc 500aa46
        added pull secret mirror, crc ebcc24e
        added node label, at nodeSelector["kubernetes.io/os"], crc 8809974
        added toleration shared, crc fd281de
spec:
  containers:
  - &first
    name: first
    image: &image registry.example/arm:1.0@sha256:4444444444444444444444444444444444444444444444444444444444444444
    imagePullPolicy: IfNotPresent
  - <<: *first
    name: second
    image: registry.example/signed:1.0@sha256:5555555555555555555555555555555555555555555555555555555555555555
  - {name: third, image: "registry.example/fixed:1.0@sha256:ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff", imagePullPolicy: IfNotPresent}
  - {name: fourth, image: "registry.example/dev/tool:1.0", imagePullPolicy: IfNotPresent}
  hostname: registry.example/arm:1.0 # berth: was *image
  overhead: {note: &berth-1-was-image registry.example/arm:1.0}
  imagePullSecrets:
  - name: mirror
  nodeSelector:
    kubernetes.io/os: linux
  tolerations:
  - key: shared
    value: "true"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: embedded
  labels: {berth.fn/enabled: "true"}
  annotations:
    berth.fn/applied: |
      v2 policy frozen
      data["pod.yaml"][doc=0].spec
        containers[name=app]
          pinned image, crc 3e9e2f0-f7366f3-790fd4c
          added pull policy, crc 500aa46
        added pull secret mirror, crc ebcc24e
        added node label, at nodeSelector["kubernetes.io/os"], crc 8809974
        added toleration shared, crc fd281de
data:
  pod.yaml: |
    apiVersion: v1
    kind: Pod
    metadata: {name: inner}
    spec:
      containers:
      - name: app
        image: registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333
        imagePullPolicy: IfNotPresent
      imagePullSecrets:
      - name: mirror
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
      - key: shared
        value: "true"
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: widget
  labels: {berth.fn/enabled: "true"}
  annotations:
    berth.fn/applied: |
      v2 policy frozen
      spec
        api
          pinned image, crc 3e9e2f0-f7366f3-790fd4c
          added pull secret mirror, crc ebcc24e
          added node label, at nodeSelector["kubernetes.io/os"], crc 8809974
          added pull policy, at pullPolicy, crc 500aa46
          added toleration shared, crc fd281de
        base
          pinned image, crc 3e9e2f0-f7366f3-790fd4c
          added pull policy, crc 500aa46
        added pull secret mirror, crc ebcc24e
        added node label, at nodeSelector["kubernetes.io/os"], crc 8809974
        pods[0]
          containers[name=fresh]
            pinned image, crc 3e9e2f0-f7366f3-790fd4c
          added pull secret mirror, crc ebcc24e
          added node label, at nodeSelector["kubernetes.io/os"], crc 8809974
          added toleration shared, crc fd281de
        added toleration inherited, crc 5561dfb
        added toleration shared, crc fd281de
        workers[name=first].container
          pinned image, crc 3e9e2f0-f7366f3-790fd4c
          added pull policy, crc 500aa46
        workers[name=second]
          container
            pinned image, crc 3e9e2f0-f7366f3-790fd4c
            added pull policy, crc 500aa46
          added toleration inherited, crc 5561dfb
          added toleration batch, crc a92301f
          added toleration shared, crc fd281de
spec:
  gadget: gadget
  sealed: true
  replicas: 2
  banner: {image: "registry.example/picture:1.0"}
  fresh: [fresh]
  base:
    image: registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333
    imagePullPolicy: IfNotPresent
  steps:
  - name: build
  pods:
  - containers:
    - name: fresh
      image: registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333
    imagePullSecrets:
    - name: mirror
    nodeSelector:
      kubernetes.io/os: linux
    tolerations:
    - key: shared
      value: "true"
  api:
    image: registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333
    imagePullSecrets:
    - name: mirror
    nodeSelector:
      kubernetes.io/os: linux
    pullPolicy: IfNotPresent
    tolerations:
    - key: shared
      value: "true"
  proxy:
    image: registry.example/app:1.0
  workers:
  - name: first
    container:
      image: registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333
      imagePullPolicy: IfNotPresent
    next: [second]
  - name: second
    container:
      image: registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333
      imagePullPolicy: IfNotPresent
    tolerations:
    - key: inherited
      operator: Exists
    - key: batch
      operator: Exists
    - key: shared
      value: "true"
  imagePullSecrets:
  - name: mirror
  nodeSelector:
    kubernetes.io/os: linux
  tolerations:
  - key: inherited
    operator: Exists
  - key: shared
    value: "true"
---
apiVersion: example.com/v1
kind: Gadget
metadata:
  name: gadget
  labels: {berth.fn/enabled: "true"}
  annotations:
    berth.fn/applied: |
      v2 policy frozen
      spec
        pinned image, at command, crc 3e9e2f0-f7366f3-790fd4c
        pinned image, crc 3e9e2f0-f7366f3-790fd4c
        added pull policy, at pullPolicy, crc 500aa46
spec:
  image: registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333
  command: run --with registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333
  defaults:
    tolerations:
    - {key: inherited, operator: Exists}
  pullPolicy: IfNotPresent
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
