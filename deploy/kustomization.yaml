# Installs berth-controller: see docs/reference/controller.md. Build on this folder with a
# kustomization of your own, which names your image and your policy.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: berth-system
labels:
  - pairs: {app.kubernetes.io/name: berth-controller}
resources:
  - namespace.yaml
  - rbac.yaml
  - deployment.yaml
  - webhook.yaml
configMapGenerator:
  - name: berth-policy
    files: [policy.yaml]
    options:
      disableNameSuffixHash: true # The controller reloads the file, so it needs no restart.
