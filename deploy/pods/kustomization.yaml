# Has berth edit the new Pods of workloads that operators own: see docs/reference/controller.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: berth-controller}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --pods}
  - target: {kind: MutatingWebhookConfiguration, name: berth-controller}
    path: webhook.yaml
