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
      v1 {"formerNames":["web"],"formerNamespaces":["shop"]}
      {"policy":"frozen","setting":"images","path":"spec.template.spec.containers[name=proxy].args[0]","was":"registry.example/old:1.0","now":"registry.example/new:2.0@sha256:6666666666666666666666666666666666666666666666666666666666666666","pin":"registry.example/new:2.0","sum":"9c131b8d-f570d16c-253efd70"}
      {"policy":"frozen","setting":"images","path":"spec.template.spec.containers[name=proxy].env[name=HELPER_IMAGES].value","was":"registry.example/app:1.0","now":"registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333","pin":"registry.example/app:1.0","sum":"3e9e2f07-f7366f35-790fd4cc"}
      {"policy":"frozen","setting":"images","path":"spec.template.spec.containers[name=proxy].env[name=HELPER_IMAGES].value","was":"registry.example/app:1.0","now":"registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333","nth":1,"pin":"registry.example/app:1.0","sum":"3e9e2f07-f7366f35-790fd4cc"}
      {"policy":"frozen","setting":"images","path":"spec.template.spec.containers[name=proxy].image","was":"nginx:1.27","now":"mirror.example/hub/library/nginx:1.28@sha256:2222222222222222222222222222222222222222222222222222222222222222","pin":"docker.io/library/nginx:1.28","sum":"8bcd2691-9e72c7dd-074fdd55"}
      {"policy":"frozen","setting":"pullPolicy","path":"spec.template.spec.containers[name=proxy].imagePullPolicy","was":"Never","now":"Always","sum":"01019f19"}
      {"policy":"frozen","setting":"imagePullSecrets","path":"spec.template.spec.imagePullSecrets","now":{"name":"web"},"created":1,"sum":"bd61e61f"}
      {"policy":"frozen","setting":"imagePullSecrets","path":"spec.template.spec.imagePullSecrets","now":{"name":"mirror"},"created":1,"sum":"efd7da0a"}
      {"policy":"frozen","setting":"images","path":"spec.template.spec.initContainers[name=migrate].image","was":"busybox","now":"mirror.example/hub/library/busybox@sha256:1111111111111111111111111111111111111111111111111111111111111111","pin":"docker.io/library/busybox:latest","sum":"38a426b5-939d916f-858fc7fe"}
      {"policy":"frozen","setting":"pullPolicy","path":"spec.template.spec.initContainers[name=migrate].imagePullPolicy","was":"","now":"Always","sum":"01019f19"}
      {"policy":"frozen","setting":"images","path":"spec.template.spec.initContainers[name=setup].image","was":"busybox","now":"mirror.example/hub/library/busybox@sha256:1111111111111111111111111111111111111111111111111111111111111111","pin":"docker.io/library/busybox:latest","sum":"38a426b5-939d916f-858fc7fe"}
      {"policy":"frozen","setting":"pullPolicy","path":"spec.template.spec.initContainers[name=setup].imagePullPolicy","was":"","now":"IfNotPresent","sum":"114342eb"}
      {"policy":"frozen","setting":"images","path":"spec.template.spec.initContainers[name=warm].image","was":"busybox","now":"mirror.example/hub/library/busybox@sha256:1111111111111111111111111111111111111111111111111111111111111111","pin":"docker.io/library/busybox:latest","sum":"38a426b5-939d916f-858fc7fe"}
      {"policy":"frozen","setting":"pullPolicy","path":"spec.template.spec.initContainers[name=warm].imagePullPolicy","was":"","now":"Always","sum":"01019f19"}
      {"policy":"frozen","setting":"nodeSelector","path":"spec.template.spec.nodeSelector.pool","now":"1","created":1,"null":"~","sum":"d7b50dca"}
      {"policy":"frozen","setting":"nodeSelector","path":"spec.template.spec.nodeSelector[\"kubernetes.io/os\"]","now":"linux","created":1,"null":"~","sum":"951fb547"}
      {"policy":"frozen","setting":"tolerations","path":"spec.template.spec.tolerations","now":{"key":"dedicated","operator":"Equal","value":"web","effect":"NoExecute","tolerationSeconds":30},"sum":"518a051b"}
      {"policy":"frozen","setting":"tolerations","path":"spec.template.spec.tolerations","now":{"key":"shared","value":"true"},"sum":"1df495d1"}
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
      v1 {"annotations":"{}"}
      {"policy":"frozen","setting":"images","path":"spec.containers[name=first].image","was":"registry.example/arm:1.0","now":"registry.example/arm:1.0@sha256:4444444444444444444444444444444444444444444444444444444444444444","pin":"registry.example/arm:1.0","platform":"linux/arm64","update":"manual","sum":"6fae215c-f7366f35-d9beee42"}
      {"policy":"frozen","setting":"pullPolicy","path":"spec.containers[name=first].imagePullPolicy","now":"IfNotPresent","created":1,"sum":"114342eb"}
      {"policy":"frozen","setting":"pullPolicy","path":"spec.containers[name=fourth].imagePullPolicy","now":"IfNotPresent","created":1,"sum":"114342eb"}
      {"policy":"frozen","setting":"images","path":"spec.containers[name=second].image","was":"registry.example/signed:1.0","now":"registry.example/signed:1.0@sha256:5555555555555555555555555555555555555555555555555555555555555555","pin":"registry.example/signed:1.0","sum":"0199ac4b-f7366f35-a7fee7db"}
      {"policy":"frozen","setting":"pullPolicy","path":"spec.containers[name=second].imagePullPolicy","now":"IfNotPresent","created":1,"sum":"114342eb"}
      {"policy":"frozen","setting":"images","path":"spec.containers[name=third].image","was":"registry.example/fixed:1.0","now":"registry.example/fixed:1.0@sha256:ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff","sum":"663e28e1-f7366f35-e67b7577"}
      {"policy":"frozen","setting":"pullPolicy","path":"spec.containers[name=third].imagePullPolicy","now":"IfNotPresent","created":1,"sum":"114342eb"}
      {"policy":"frozen","setting":"imagePullSecrets","path":"spec.imagePullSecrets","now":{"name":"mirror"},"created":1,"sum":"efd7da0a"}
      {"policy":"frozen","setting":"nodeSelector","path":"spec.nodeSelector[\"kubernetes.io/os\"]","now":"linux","created":2,"sum":"951fb547"}
      {"policy":"frozen","setting":"tolerations","path":"spec.tolerations","now":{"key":"shared","value":"true"},"created":1,"sum":"1df495d1"}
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
      v1
      {"policy":"frozen","setting":"images","path":"data[\"pod.yaml\"][doc=0].spec.containers[name=app].image","was":"registry.example/app:1.0","now":"registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333","pin":"registry.example/app:1.0","sum":"3e9e2f07-f7366f35-790fd4cc"}
      {"policy":"frozen","setting":"pullPolicy","path":"data[\"pod.yaml\"][doc=0].spec.containers[name=app].imagePullPolicy","now":"IfNotPresent","created":1,"sum":"114342eb"}
      {"policy":"frozen","setting":"imagePullSecrets","path":"data[\"pod.yaml\"][doc=0].spec.imagePullSecrets","now":{"name":"mirror"},"created":1,"sum":"efd7da0a"}
      {"policy":"frozen","setting":"nodeSelector","path":"data[\"pod.yaml\"][doc=0].spec.nodeSelector[\"kubernetes.io/os\"]","now":"linux","created":2,"sum":"951fb547"}
      {"policy":"frozen","setting":"tolerations","path":"data[\"pod.yaml\"][doc=0].spec.tolerations","now":{"key":"shared","value":"true"},"created":1,"sum":"1df495d1"}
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
      v1
      {"policy":"frozen","setting":"images","path":"spec.api.image","was":"registry.example/app:1.0","now":"registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333","pin":"registry.example/app:1.0","sum":"3e9e2f07-f7366f35-790fd4cc"}
      {"policy":"frozen","setting":"imagePullSecrets","path":"spec.api.imagePullSecrets","now":{"name":"mirror"},"created":1,"sum":"efd7da0a"}
      {"policy":"frozen","setting":"nodeSelector","path":"spec.api.nodeSelector[\"kubernetes.io/os\"]","now":"linux","created":2,"sum":"951fb547"}
      {"policy":"frozen","setting":"pullPolicy","path":"spec.api.pullPolicy","now":"IfNotPresent","created":1,"sum":"114342eb"}
      {"policy":"frozen","setting":"tolerations","path":"spec.api.tolerations","now":{"key":"shared","value":"true"},"created":1,"sum":"1df495d1"}
      {"policy":"frozen","setting":"images","path":"spec.base.image","was":"registry.example/app:1.0","now":"registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333","pin":"registry.example/app:1.0","sum":"3e9e2f07-f7366f35-790fd4cc"}
      {"policy":"frozen","setting":"pullPolicy","path":"spec.base.imagePullPolicy","now":"IfNotPresent","created":1,"sum":"114342eb"}
      {"policy":"frozen","setting":"imagePullSecrets","path":"spec.imagePullSecrets","now":{"name":"mirror"},"created":1,"sum":"efd7da0a"}
      {"policy":"frozen","setting":"nodeSelector","path":"spec.nodeSelector[\"kubernetes.io/os\"]","now":"linux","created":2,"sum":"951fb547"}
      {"policy":"frozen","setting":"images","path":"spec.pods[0].containers[name=fresh].image","was":"registry.example/app:1.0","now":"registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333","pin":"registry.example/app:1.0","sum":"3e9e2f07-f7366f35-790fd4cc"}
      {"policy":"frozen","setting":"imagePullSecrets","path":"spec.pods[0].imagePullSecrets","now":{"name":"mirror"},"created":1,"sum":"efd7da0a"}
      {"policy":"frozen","setting":"nodeSelector","path":"spec.pods[0].nodeSelector[\"kubernetes.io/os\"]","now":"linux","created":2,"sum":"951fb547"}
      {"policy":"frozen","setting":"tolerations","path":"spec.pods[0].tolerations","now":{"key":"shared","value":"true"},"created":1,"sum":"1df495d1"}
      {"policy":"frozen","setting":"tolerations","path":"spec.tolerations","now":{"key":"inherited","operator":"Exists"},"created":1,"sum":"3f97803f"}
      {"policy":"frozen","setting":"tolerations","path":"spec.tolerations","now":{"key":"shared","value":"true"},"created":1,"sum":"1df495d1"}
      {"policy":"frozen","setting":"images","path":"spec.workers[name=first].container.image","was":"registry.example/app:1.0","now":"registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333","pin":"registry.example/app:1.0","sum":"3e9e2f07-f7366f35-790fd4cc"}
      {"policy":"frozen","setting":"pullPolicy","path":"spec.workers[name=first].container.imagePullPolicy","now":"IfNotPresent","created":1,"sum":"114342eb"}
      {"policy":"frozen","setting":"images","path":"spec.workers[name=second].container.image","was":"registry.example/app:1.0","now":"registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333","pin":"registry.example/app:1.0","sum":"3e9e2f07-f7366f35-790fd4cc"}
      {"policy":"frozen","setting":"pullPolicy","path":"spec.workers[name=second].container.imagePullPolicy","now":"IfNotPresent","created":1,"sum":"114342eb"}
      {"policy":"frozen","setting":"tolerations","path":"spec.workers[name=second].tolerations","now":{"key":"inherited","operator":"Exists"},"created":1,"sum":"3f97803f"}
      {"policy":"frozen","setting":"tolerations","path":"spec.workers[name=second].tolerations","now":{"key":"batch","operator":"Exists"},"created":1,"sum":"6c26d7ea"}
      {"policy":"frozen","setting":"tolerations","path":"spec.workers[name=second].tolerations","now":{"key":"shared","value":"true"},"created":1,"sum":"1df495d1"}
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
      v1
      {"policy":"frozen","setting":"images","path":"spec.command","was":"registry.example/app:1.0","now":"registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333","pin":"registry.example/app:1.0","sum":"3e9e2f07-f7366f35-790fd4cc"}
      {"policy":"frozen","setting":"images","path":"spec.image","was":"registry.example/app:1.0","now":"registry.example/app:1.0@sha256:3333333333333333333333333333333333333333333333333333333333333333","pin":"registry.example/app:1.0","sum":"3e9e2f07-f7366f35-790fd4cc"}
      {"policy":"frozen","setting":"pullPolicy","path":"spec.pullPolicy","now":"IfNotPresent","created":1,"sum":"114342eb"}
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
