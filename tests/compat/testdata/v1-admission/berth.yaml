apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata:
  name: platform
  annotations: {config.kubernetes.io/local-config: "true"}
spec:
  images: [{match: "*"}]
  registries: [{host: quay.io, pullFrom: mirror.example/quay}]
  tolerations: [{key: dedicated, operator: Exists, effect: NoExecute, tolerationSeconds: 60}]
  admission:
    path: platform/berth.admission.yaml
    apiVersion: v1beta1
    enforce: Deny
    images: [quay.io/acme/proxy:1]
