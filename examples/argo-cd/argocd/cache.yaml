apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: cache
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/acme/fleet
    targetRevision: main
    path: charts/cache
    helm:
      valuesObject:
        tag: "7.4@sha256:81d8d08a8bec959a32a183994a563dff4d9a2140a5ec0f4785181f6f2682b7e6"
  destination:
    server: https://kubernetes.default.svc
    namespace: cache
