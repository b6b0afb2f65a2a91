apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namePrefix: prod-
resources:
  - app.yaml
  - berth.lock.yaml
transformers:
  - berth.yaml
