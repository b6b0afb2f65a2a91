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
        tag: "7.4"
  destination:
    server: https://kubernetes.default.svc
    namespace: cache
