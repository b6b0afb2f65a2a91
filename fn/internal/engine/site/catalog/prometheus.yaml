kinds:
- &prometheus
  group: monitoring.coreos.com
  kind: Prometheus
  image: spec.image
  defaultImage: quay.io/prometheus/prometheus
  pullPolicy: spec.imagePullPolicy # also that of the reloaders and the Thanos sidecar
  containers: ["spec.{containers,initContainers}[]"]
  tolerations: spec.tolerations
  nodeSelector: spec.nodeSelector
  imagePullSecrets: spec.imagePullSecrets
  serviceAccountName: spec.serviceAccountName
  replicas: spec.replicas
  lookAlikes: [spec.baseImage, spec.thanos.baseImage]
  parts:
  - {name: thanos, at: [spec.thanos], image: image, defaultImage: quay.io/thanos/thanos}
  - &volume {name: volume, at: ["spec.volumes[].image"], image: reference, pullPolicy: pullPolicy}
- {<<: *prometheus, kind: PrometheusAgent, parts: [*volume]}
- {<<: *prometheus, kind: Alertmanager, defaultImage: quay.io/prometheus/alertmanager, parts: [*volume]}
- {<<: *prometheus, kind: ThanosRuler, defaultImage: quay.io/thanos/thanos, parts: [*volume]}

embedded:
- arg: --prometheus-config-reloader
