# A policy with verify needs this component: see docs/reference/controller.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: MutatingWebhookConfiguration, name: berth-controller}
    path: webhook.yaml
