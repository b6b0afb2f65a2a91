apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: platform
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/acme/fleet
    targetRevision: main
    path: platform
  destination:
    server: https://kubernetes.default.svc
